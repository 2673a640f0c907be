#include "binary/code/slots.h"

#include "binary/demangle.h"
#include "binary/linux/module.h"

typedef struct {
    uint64_t info, addend;
    tine_elf_section *symbols;
} relocation;

struct tine_slots {
    tine_elf *elf;
    TINE_VEC(relocation) relocations;
    tine_map by_address;
    tine_arena arena;
};

// Only the GOT counts: the program may change any other pointer.
static void read_relocations(tine_slots *slots, tine_elf_section *section)
{
    tine_elf *elf = slots->elf;
    const tine_elf_section *tables[] = {tine_elf_find(elf, ".got"), tine_elf_find(elf, ".got.plt")};
    tine_cursor c = tine_cursor_over(tine_elf_read(elf, section));
    while (tine_cursor_left(&c) >= sizeof(Elf64_Rela)) {
        uint64_t address = tine_cursor_le64(&c), info = tine_cursor_le64(&c);
        relocation found = {info, tine_cursor_le64(&c),
                            &elf->sections.items[section->header.sh_link]};
        for (size_t i = 0; i < TINE_COUNT(tables); i++) {
            if (tables[i] && address - tables[i]->header.sh_addr < tables[i]->header.sh_size) {
                TINE_PUSH(&slots->relocations, found);
                tine_map_set(&slots->by_address, address, 0, (uint32_t)slots->relocations.count);
            }
        }
    }
}

tine_slots *tine_slots_read(tine_binary *binary)
{
    tine_slots *slots = TINE_NEW(tine_slots);
    tine_elf *elf = slots->elf = binary->elf;
    if (!elf || elf->header.e_machine != EM_X86_64)
        return slots;
    TINE_EACH (section, &elf->sections)
        if (section->header.sh_type == SHT_RELA && section->header.sh_flags & SHF_ALLOC &&
            section->header.sh_link < elf->sections.count)
            read_relocations(slots, section);
    return slots;
}

void tine_slots_free(tine_slots *slots)
{
    if (!slots)
        return;
    TINE_RELEASE(&slots->relocations);
    tine_map_release(&slots->by_address);
    tine_arena_release(&slots->arena);
    free(slots);
}

tine_slot_target tine_slots_find(tine_slots *slots, uint64_t address)
{
    uint32_t number = tine_map_get(&slots->by_address, address, 0);
    if (!number)
        return (tine_slot_target){0};
    const relocation *found = &slots->relocations.items[number - 1];
    if (ELF64_R_TYPE(found->info) == R_X86_64_RELATIVE)
        return (tine_slot_target){.address = found->addend};
    const char *name = tine_elf_symbol_name(slots->elf, found->symbols, ELF64_R_SYM(found->info));
    return (tine_slot_target){.name = name ? tine_demangle(name, &slots->arena).name : NULL};
}
