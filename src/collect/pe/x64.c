// The unwind procedure of Microsoft's "x64 exception handling", for the general registers.
#include "collect/pe/step.h"

enum operation {
    PUSH_NONVOLATILE,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_NONVOLATILE,
    SAVE_NONVOLATILE_FAR,
    EPILOG, // Version 1 once saved half of an XMM register with this and the next.
    SPARE,
    SAVE_XMM,
    SAVE_XMM_FAR,
    PUSH_MACHINE_FRAME,
};

enum {
    IS_CHAINED = 4,
    ENTRY_SIZE = 12,
    LONGEST_INFO = 4 + 256 * 2 + ENTRY_SIZE,
    LONGEST_EPILOG = 64,
    CHAIN_LIMIT = 32,
    LEAF_SLOTS = 4,
};

typedef struct {
    uint8_t version, prolog_size, frame_register;
    uint32_t frame_offset;
    tine_cursor codes;
    uint32_t parent; // The RVA of the information that goes on from this; 0 if none does.
} unwind_info;

static uint32_t info_of_entry(tine_cursor entry)
{
    tine_cursor_take(&entry, 8);
    return tine_cursor_le32(&entry);
}

static bool read_info(const tine_pe_place *place, uint32_t rva, unwind_info *out)
{
    if (rva & 1) { // It points at another function's entry.
        uint32_t parent = info_of_entry(tine_image_at(place, rva - 1, ENTRY_SIZE));
        *out = (unwind_info){.parent = parent};
        return parent;
    }
    tine_cursor c = tine_image_at(place, rva, LONGEST_INFO);
    uint8_t first = tine_cursor_u8(&c);
    *out = (unwind_info){.version = first & 7, .prolog_size = tine_cursor_u8(&c)};
    uint8_t count = tine_cursor_u8(&c), frame = tine_cursor_u8(&c);
    out->frame_register = frame & 15;
    out->frame_offset = frame & 0xf0;
    out->codes = tine_cursor_slice(&c, count * 2u);
    if (first >> 3 & IS_CHAINED) {
        tine_cursor_take(&c, count % 2 * 2u);
        out->parent = info_of_entry(tine_cursor_slice(&c, ENTRY_SIZE));
    }
    return !c.failed && (out->version == 1 || out->version == 2);
}

typedef struct {
    uint8_t done_at; // In the prolog.
    enum operation operation;
    uint8_t info;
    uint32_t operand;
} unwind_code;

static bool next_code(tine_cursor *codes, uint8_t version, unwind_code *out)
{
    static const uint8_t operand_sizes[16] = {
        [ALLOCATE_LARGE] = 2, [SAVE_NONVOLATILE] = 2, [SAVE_NONVOLATILE_FAR] = 4, [EPILOG] = 2,
        [SPARE] = 4,          [SAVE_XMM] = 2,         [SAVE_XMM_FAR] = 4};
    if (!tine_cursor_left(codes))
        return false;
    uint16_t slot = tine_cursor_le16(codes);
    *out = (unwind_code){(uint8_t)slot, slot >> 8 & 15, slot >> 12, 0};
    size_t size = out->operation == ALLOCATE_LARGE && out->info ? 4
                  : out->operation == EPILOG && version == 2    ? 0
                                                                : operand_sizes[out->operation];
    out->operand = (uint32_t)tine_cursor_le(codes, size) * (size == 2 ? 8 : 1);
    return !codes->failed;
}

static bool pop(tine_pe_walker *w, uint64_t *to)
{
    w->registers[TINE_PE_SP] += 8;
    return tine_pe_read_word(w, w->registers[TINE_PE_SP] - 8, to);
}

static bool pop_return(tine_pe_walker *w)
{
    w->site.is_return = true;
    return pop(w, &w->site.address);
}

// What saved registers are counted from. The function may have moved the stack pointer since.
static uint64_t frame_base(const tine_pe_walker *w, const unwind_info *info, uint32_t progress)
{
    bool has_frame = info->frame_register;
    tine_cursor codes = info->codes;
    for (unwind_code code; next_code(&codes, info->version, &code);)
        has_frame &= code.operation != SET_FRAME_REGISTER || code.done_at <= progress;
    return has_frame ? w->registers[info->frame_register] - info->frame_offset
                     : w->registers[TINE_PE_SP];
}

// Undoes what the prolog has done within `progress` bytes.
static bool undo_prolog(tine_pe_walker *w, unwind_info *info, uint32_t progress,
                        bool *was_interrupted)
{
    uint64_t base = frame_base(w, info, progress), *sp = &w->registers[TINE_PE_SP];
    bool is_read = true;
    for (unwind_code code; is_read && next_code(&info->codes, info->version, &code);) {
        if (code.done_at > progress)
            continue;
        switch (code.operation) {
        case PUSH_NONVOLATILE:
            is_read = pop(w, &w->registers[code.info]);
            break;
        case ALLOCATE_LARGE:
            *sp += code.operand;
            break;
        case ALLOCATE_SMALL:
            *sp += code.info * 8u + 8;
            break;
        case SET_FRAME_REGISTER:
            *sp = base;
            break;
        case SAVE_NONVOLATILE:
        case SAVE_NONVOLATILE_FAR:
            is_read = tine_pe_read_word(w, base + code.operand, &w->registers[code.info]);
            break;
        case PUSH_MACHINE_FRAME:
            *sp += code.info ? 8 : 0;
            is_read =
                tine_pe_read_word(w, *sp, &w->site.address) && tine_pe_read_word(w, *sp + 24, sp);
            *was_interrupted = true;
            break;
        default:
            is_read = code.operation < PUSH_MACHINE_FRAME;
        }
    }
    return is_read && !info->codes.failed;
}

// A jump to another part of the same function leaves the frame standing. GCC does not chain its
// cold parts: they have codes and no prolog.
static bool starts_function(const tine_pe_place *place, uint32_t rva)
{
    tine_pe_function function;
    unwind_info info;
    if (!tine_pe_find_function(place->image->pe, rva, &function))
        return true;
    return rva == function.start && read_info(place, function.unwind_info, &info) && !info.parent &&
           (info.prolog_size || !info.codes.size);
}

static int64_t read_signed(tine_cursor *c, bool is_long)
{
    return is_long ? (int32_t)tine_cursor_le32(c) : (int8_t)tine_cursor_u8(c);
}

// Carries out `add rsp, N` or `lea rsp, [frame + N]`, if that comes next.
static void free_frame(tine_pe_walker *w, const unwind_info *info, tine_cursor *code)
{
    tine_cursor c = *code;
    uint8_t prefix = tine_cursor_u8(&c), opcode = tine_cursor_u8(&c), modes = tine_cursor_u8(&c);
    unsigned base = (modes & 7u) | (prefix & 1u) << 3;
    if (prefix == 0x48 && (opcode == 0x83 || opcode == 0x81) && modes == 0xc4) {
        w->registers[TINE_PE_SP] += (uint64_t)read_signed(&c, opcode == 0x81);
    } else if ((prefix & 0xfe) == 0x48 && opcode == 0x8d && base == info->frame_register && base &&
               ((modes & 0xf8) == 0x60 || (modes & 0xf8) == 0xa0)) {
        tine_cursor_take(&c, (modes & 7) == 4);
        w->registers[TINE_PE_SP] = w->registers[base] + (uint64_t)read_signed(&c, modes >= 0x80);
    } else {
        return;
    }
    *code = c;
}

// If the code at `rva` is the rest of an epilog, carries it out up to the return.
static bool finish_epilog(tine_pe_walker *w, const unwind_info *info, uint32_t rva, bool *is_read)
{
    tine_pe_walker after = *w;
    tine_cursor c = tine_image_at(&w->site.place, rva, LONGEST_EPILOG);
    free_frame(&after, info, &c);
    uint8_t prefix, opcode;
    bool has_all = true;
    for (;;) {
        opcode = tine_cursor_u8(&c);
        prefix = (opcode & 0xf0) == 0x40 || opcode == 0xf2 || opcode == 0xf3 ? opcode : 0;
        opcode = prefix ? tine_cursor_u8(&c) : opcode;
        if ((opcode & 0xf8) != 0x58)
            break;
        has_all &= pop(&after, &after.registers[(opcode & 7) | (prefix & 1) << 3]);
    }
    bool leaves = opcode == 0xc3 || opcode == 0xc2;
    if (opcode == 0xe9 || opcode == 0xeb) {
        int64_t distance = read_signed(&c, opcode == 0xe9);
        leaves = starts_function(&w->site.place, rva + (uint32_t)c.pos + (uint32_t)distance);
    } else if (opcode == 0xff) { // Compilers mark a tail call with REX.W, and a switch without.
        uint8_t modes = tine_cursor_u8(&c);
        leaves = modes == 0x25 || ((modes & 0x38) == 0x20 && (prefix & 0xf8) == 0x48);
    }
    if (!leaves || c.failed)
        return false;
    *w = after;
    *is_read = has_all;
    return true;
}

// A function without an entry leaves the stack pointer alone. MinGW's stack probe pushes a little.
static bool leave_leaf(tine_pe_walker *w)
{
    for (size_t i = 0; i < LEAF_SLOTS && pop_return(w); i++)
        if (tine_pe_follows_call(w, w->site.address))
            return true;
    return false;
}

bool tine_pe_step_x64(tine_pe_walker *w)
{
    const tine_pe_place *place = &w->site.place;
    uint32_t rva = (uint32_t)(w->site.address - place->base);
    tine_pe_function function;
    unwind_info info;
    if (!tine_pe_find_function(place->image->pe, rva - w->site.is_return, &function))
        return !w->site.is_return && leave_leaf(w);
    if (!read_info(place, function.unwind_info, &info))
        return false;
    uint32_t progress = rva - function.start;
    bool is_read, was_interrupted = false;
    // A function may return early from within its prolog, so an epilog is looked for first.
    if (!w->site.is_return && finish_epilog(w, &info, rva, &is_read))
        return is_read && pop_return(w);
    if (progress >= info.prolog_size)
        progress = UINT32_MAX;
    for (size_t i = 0; undo_prolog(w, &info, progress, &was_interrupted); i++) {
        if (!info.parent) {
            w->site.is_return = false;
            return was_interrupted || pop_return(w);
        }
        if (i == CHAIN_LIMIT || !read_info(place, info.parent, &info))
            break;
        progress = UINT32_MAX;
    }
    return false;
}
