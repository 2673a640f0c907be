#include "collect/windows/data.h"

#include "base/os/clock.h"
#include "trace/memory.h"

#define TRUST (100 * TINE_MILLISECOND)
#define LONGEST_LOOK (10 * TINE_MILLISECOND)

enum {
    LEAD_IN = 256,
    MOST_PARTS = 1024, // Of one reservation, with different protections.
};

static tine_registers registers_of(const tine_pe_capture *capture, const tine_isa *isa)
{
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    tine_registers registers = {0};
    for (unsigned i = 0; i < (capture->is_x86 ? 8 : TINE_PE_REGISTERS); i++)
        tine_registers_set(&registers, capture->is_x86 || i >= 8 ? i : dwarf_numbers[i],
                           capture->registers[i]);
    tine_registers_set(&registers, isa->pc, capture->pc);
    return registers;
}

// No table lists leaf functions, or any of x86. Decoding that starts amid an instruction falls into
// step within a few, so there it starts well before the sample.
static tine_access estimate(tine_data_finder *finder, const tine_pe_capture *capture,
                            const tine_pe_place *place)
{
    const tine_isa *isa = capture->is_x86 ? &tine_isa_x86 : &tine_isa_x86_64;
    uint32_t rva = (uint32_t)(capture->pc - place->base);
    tine_pe_function function;
    if (!tine_pe_find_function(place->image->pe, rva, &function)) {
        const tine_pe_section *section = tine_pe_section_at(place->image->pe, rva);
        if (!section || rva < LEAD_IN)
            return (tine_access){.kind = TINE_ACCESS_UNPLACED};
        function.start = TINE_MAX(rva / LEAD_IN * LEAD_IN - LEAD_IN, section->rva);
        function.end = function.start + 4 * LEAD_IN;
    }
    tine_cursor text = tine_image_at(place, function.start, function.end - function.start);
    tine_access_code code = {
        isa, {function.start, {text.data, text.size}}, place->module.index, place->base};
    tine_registers registers = registers_of(capture, isa);
    return tine_access_estimate(&finder->estimator, &code, &registers);
}

static uint64_t end_of_reservation(HANDLE process, MEMORY_BASIC_INFORMATION part)
{
    const void *base = part.AllocationBase;
    uint64_t end = 0;
    for (size_t i = 0; i < MOST_PARTS && part.AllocationBase == base; i++) {
        end = (uint64_t)part.BaseAddress + part.RegionSize;
        if (!VirtualQueryEx(process, (void *)end, &part, sizeof part))
            break;
    }
    return end;
}

static bool place_in_image(const tine_space *space, tine_access *access)
{
    TINE_EACH (mapping, &space->mappings) {
        const tine_pe *pe = mapping->place.image->pe;
        if (access->address - mapping->place.base < pe->bytes.size) {
            access->module = mapping->place.module;
            access->module_base = mapping->place.base - pe->image_base;
            return true;
        }
    }
    return false;
}

static void record_region(tine_data_finder *finder, const tine_member *member, uint64_t address)
{
    const tine_space *space = &member->space;
    tine_data_region *known = NULL;
    for (size_t i = 0; !known && i < TINE_COUNT(finder->regions); i++) {
        tine_data_region *each = &finder->regions[i];
        if (each->process.index == member->id.index && address >= each->start &&
            address < each->end)
            known = each;
    }
    MEMORY_BASIC_INFORMATION part;
    if ((known && space->now < known->checked + TRUST) ||
        !VirtualQueryEx(space->process, (void *)address, &part, sizeof part) ||
        part.State != MEM_COMMIT)
        return;
    tine_data_region found = {(uint64_t)part.AllocationBase,
                              end_of_reservation(space->process, part), space->now, member->id};
    // A sample has the time of its look, which began just before.
    if (!known || known->start != found.start || known->end != found.end)
        tine_writer_area(space->images->writer,
                         &(tine_area){space->now - TINE_MIN(space->now, LONGEST_LOOK), found.start,
                                      found.end - found.start, member->id, TINE_AREA_MAPPING,
                                      .name = part.Type == MEM_PRIVATE ? "" : "[mapped file]"});
    *(known ? known : &finder->regions[finder->turn++ % TINE_COUNT(finder->regions)]) = found;
}

tine_access tine_data_find(tine_data_finder *finder, tine_watched *thread,
                           const tine_pe_capture *capture, const tine_pe_site *leaf)
{
    if (!leaf->place.image)
        return (tine_access){.kind = TINE_ACCESS_UNPLACED};
    tine_access access = estimate(finder, capture, &leaf->place);
    access.is_on_stack =
        access.address >= thread->stack_start && access.address < thread->stack_end;
    if (access.address && !access.is_on_stack && !place_in_image(&thread->member->space, &access))
        record_region(finder, thread->member, access.address);
    return access;
}

void tine_data_finder_release(tine_data_finder *finder)
{
    tine_access_estimator_release(&finder->estimator);
}
