#include "binary/code/slots.h"

#include "base/map.h"
#include "binary/demangle.h"
#include "binary/format.h"

struct tine_slots {
    TINE_VEC(tine_slot_target) targets; // Their names are still mangled.
    tine_map by_address;
    tine_arena arena;
};

void tine_slots_add(tine_slots *slots, uint64_t address, const char *symbol, uint64_t target)
{
    TINE_PUSH(&slots->targets, (tine_slot_target){symbol, target});
    tine_map_set(&slots->by_address, address, 0, (uint32_t)slots->targets.count);
}

tine_slots *tine_slots_read(tine_binary *binary)
{
    tine_slots *slots = TINE_NEW(tine_slots);
    if (binary->format->add_slots)
        binary->format->add_slots(binary, slots);
    return slots;
}

void tine_slots_free(tine_slots *slots)
{
    if (!slots)
        return;
    TINE_RELEASE(&slots->targets);
    tine_map_release(&slots->by_address);
    tine_arena_release(&slots->arena);
    free(slots);
}

tine_slot_target tine_slots_find(tine_slots *slots, uint64_t address)
{
    uint32_t number = tine_map_get(&slots->by_address, address, 0);
    tine_slot_target target = number ? slots->targets.items[number - 1] : (tine_slot_target){0};
    if (target.name)
        target.name = tine_demangle(target.name, &slots->arena).name;
    return target;
}
