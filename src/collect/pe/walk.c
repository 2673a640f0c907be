#include "unwind/walk.h"
#include "collect/pe/step.h"

bool tine_pe_read_word(tine_pe_walker *w, uint64_t address, uint64_t *out)
{
    uint64_t start = w->capture->registers[TINE_PE_SP];
    tine_cursor c = tine_cursor_over(w->capture->stack);
    tine_cursor_seek(&c, address - start);
    uint64_t word = tine_cursor_le(&c, w->capture->is_x86 ? 4 : 8);
    w->has_run_out |= c.failed && address >= start;
    if (!c.failed)
        *out = word;
    return !c.failed;
}

// Of an instruction with the opcode ff, from that byte on.
static size_t indirect_length(const uint8_t *code)
{
    unsigned mode = code[1] >> 6, base = code[1] & 7;
    bool has_index = mode != 3 && base == 4;
    bool is_absolute = mode == 0 && (has_index ? code[2] & 7 : base) == 5;
    return 2 + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

bool tine_pe_follows_call(const tine_pe_walker *w, uint64_t address)
{
    enum {
        LONGEST = 7
    };
    tine_pe_space *space = w->site.place.space;
    tine_pe_place place;
    if (!space->find(space, address, &place) || !place.image)
        return false;
    tine_cursor c = tine_image_at(&place, address - place.base - LONGEST, LONGEST + 1);
    const uint8_t *code = tine_cursor_take(&c, LONGEST + 1);
    if (!code)
        return false;
    for (size_t length = 2; length <= LONGEST; length++) {
        const uint8_t *at = code + LONGEST - length;
        if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 && indirect_length(at) == length)
            return true;
    }
    return code[LONGEST - 5] == 0xe8;
}

static bool find_code(tine_pe_space *space, tine_pe_site *site)
{
    uint64_t address = site->address - site->is_return;
    tine_pe_place place;
    if (!site->address || !space->find(space, address, &place))
        return false;
    const tine_pe_section *section =
        place.image ? tine_pe_section_at(place.image->pe, (uint32_t)(address - place.base)) : NULL;
    site->place = place;
    return !place.image || (section && section->is_code);
}

// Every thread runs the loader's routine first, and then the other.
static bool is_entry(const tine_pe_site *site)
{
    const char *name = tine_image_export(
        &site->place, (uint32_t)(site->address - site->place.base) - site->is_return);
    return name &&
           (strcmp(name, "RtlUserThreadStart") == 0 || strcmp(name, "LdrInitializeThunk") == 0);
}

// A fiber's first function has no caller, and no room above it for one.
static bool is_at_top(const tine_pe_walker *w)
{
    enum {
        SMALLEST_FRAME = 48 // On x64: four homes for arguments, padding and a return address.
    };
    const tine_pe_capture *capture = w->capture;
    uint64_t used = w->registers[TINE_PE_SP] - capture->registers[TINE_PE_SP];
    return !capture->is_x86 && !capture->is_partial && capture->stack.size - used < SMALLEST_FRAME;
}

enum tine_stack_quality tine_pe_walk(tine_pe_space *space, const tine_pe_capture *capture,
                                     tine_pe_sites *sites)
{
    tine_pe_walker w = {capture, .site.address = capture->pc};
    memcpy(w.registers, capture->registers, sizeof w.registers);
    bool is_code = find_code(space, &w.site);
    sites->count = 0;
    TINE_PUSH(sites, w.site);
    while (is_code && w.site.place.image) {
        if (is_entry(&w.site))
            return TINE_STACK_EXACT;
        if (sites->count == TINE_MOST_FRAMES)
            return TINE_STACK_TOO_DEEP;
        bool is_in_system = w.site.place.image->has_system_calls;
        uint64_t stack_pointer = w.registers[TINE_PE_SP];
        w.has_run_out = false;
        if (!(capture->is_x86 ? tine_pe_step_x86 : tine_pe_step_x64)(&w))
            return w.has_run_out && capture->is_partial ? TINE_STACK_TOO_LARGE : TINE_STACK_NO_RULE;
        if (!w.site.address && is_in_system)
            return TINE_STACK_EXACT;
        if (w.registers[TINE_PE_SP] <= stack_pointer)
            return TINE_STACK_BAD_FRAME;
        if (!find_code(space, &w.site))
            return is_at_top(&w) ? TINE_STACK_EXACT : TINE_STACK_BAD_FRAME;
        TINE_PUSH(sites, w.site);
    }
    return TINE_STACK_NO_RULE;
}
