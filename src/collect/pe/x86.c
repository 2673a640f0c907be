// 32-bit code has no unwind tables. Its PDB may have frame data; frame pointers are what is left.
#include "collect/pe/step.h"

enum {
    LONGEST_EPILOGUE = 10,
    MOST_PUSHED = 32 // Words of arguments for a call that is yet to be made.
};

static bool read_stack(void *walker, uint32_t address, uint32_t *out)
{
    uint64_t word = 0;
    bool is_read = tine_pe_read_word(walker, address, &word);
    *out = (uint32_t)word;
    return is_read;
}

static bool step_by_frame_data(tine_pe_walker *w, uint32_t rva)
{
    for (uint32_t pushed = 0; pushed <= MOST_PUSHED; pushed++) {
        tine_x86_frame frame = {(uint32_t)w->site.address, (uint32_t)w->registers[TINE_PE_SP],
                                (uint32_t)w->registers[TINE_PE_BP],
                                (uint32_t)w->registers[TINE_PE_BX], w->callee_params + 4 * pushed};
        if (!tine_pe_frames_step(w->site.place.image->frames, rva, &frame, read_stack, w))
            return false;
        if (!tine_pe_follows_call(w, frame.eip))
            continue;
        w->site.address = frame.eip;
        w->registers[TINE_PE_SP] = frame.esp;
        w->registers[TINE_PE_BP] = frame.ebp;
        w->registers[TINE_PE_BX] = frame.ebx;
        w->callee_params = frame.callee_params;
        return true;
    }
    return false;
}

// Frame data describes no epilogue. This carries out one that is down to its pops and its return.
static bool finish_epilogue(tine_pe_walker *w, uint32_t rva)
{
    tine_pe_walker after = *w;
    uint64_t *sp = &after.registers[TINE_PE_SP];
    tine_cursor code = tine_image_at(&w->site.place, rva, LONGEST_EPILOGUE);
    uint8_t opcode;
    for (; ((opcode = tine_cursor_u8(&code)) & 0xf8) == 0x58; *sp += 4)
        tine_pe_read_word(&after, *sp, &after.registers[opcode & 7]);
    bool jumps = opcode == 0xe9 || (opcode == 0xff && (tine_cursor_u8(&code) & 0x38) == 0x20);
    bool has_popped = *sp != w->registers[TINE_PE_SP];
    if (!(opcode == 0xc3 || opcode == 0xc2 || (jumps && has_popped)) ||
        !tine_pe_read_word(&after, *sp, &after.site.address) ||
        !tine_pe_follows_call(w, after.site.address))
        return false;
    *sp += 4;
    *w = after;
    return true;
}

// Where the return address is in a function that has yet to make its frame; else 0.
static uint64_t slot_before_frame(const tine_pe_walker *w, uint32_t rva)
{
    static const struct {
        const char *code;
        uint32_t pushed;
    } places[] = {
        {"\x8b\xff\x55\x8b\xec", 0}, // mov edi, edi; push ebp; mov ebp, esp
        {"\x55\x8b\xec", 0},         {"\x55\x89\xe5", 0}, {"\x8b\xec", 4}, {"\x89\xe5", 4},
    };
    for (size_t i = 0; i < TINE_COUNT(places); i++) {
        size_t size = strlen(places[i].code);
        tine_cursor code = tine_image_at(&w->site.place, rva, size);
        if (tine_cursor_left(&code) == size && memcmp(code.data, places[i].code, size) == 0)
            return w->registers[TINE_PE_SP] + places[i].pushed;
    }
    return 0;
}

bool tine_pe_step_x86(tine_pe_walker *w)
{
    uint32_t rva = (uint32_t)(w->site.address - w->site.place.base);
    bool was_return = w->site.is_return;
    w->site.is_return = true;
    if (!was_return && finish_epilogue(w, rva))
        return true;
    if (w->site.place.image->frames && step_by_frame_data(w, rva - was_return))
        return true;
    if (w->has_run_out && w->capture->is_partial)
        return false;
    uint64_t *sp = &w->registers[TINE_PE_SP], *bp = &w->registers[TINE_PE_BP];
    uint64_t slot = was_return ? 0 : slot_before_frame(w, rva);
    if (!slot && !*bp) { // The start of a thread clears it.
        w->site.address = 0;
        return true;
    }
    if (!slot) {
        slot = *bp + 4;
        if (*bp < *sp || !tine_pe_read_word(w, *bp, bp))
            return false;
    }
    *sp = slot + 4;
    w->callee_params = 0;
    return tine_pe_read_word(w, slot, &w->site.address) &&
           (!w->site.address || tine_pe_follows_call(w, w->site.address));
}
