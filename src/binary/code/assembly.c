#include "binary/code/aarch64.h"
#include "binary/code/slots.h"
#include "binary/code/x86.h"

#include <inttypes.h>

struct tine_disassembler {
    enum tine_syntax syntax;
    tine_aarch64 *aarch64;
    tine_slots *slots;
    const tine_binary *slots_of;
};

tine_error *tine_disassembler_open(enum tine_arch arch, enum tine_syntax syntax,
                                   tine_disassembler **out)
{
    if (arch == TINE_ARCH_UNKNOWN)
        return tine_error_new(TINE_UNSUPPORTED, "the code is not x86-64, i386 or AArch64");
    TINE_AUTO(tine_disassembler) disassembler = TINE_NEW(tine_disassembler);
    disassembler->syntax = syntax;
    tine_error *err = arch == TINE_ARCH_AARCH64 ? tine_aarch64_open(&disassembler->aarch64) : NULL;
    if (!err)
        *out = TINE_TAKE(disassembler);
    return err;
}

void tine_disassembler_free(tine_disassembler *disassembler)
{
    if (!disassembler)
        return;
    tine_aarch64_free(disassembler->aarch64);
    tine_slots_free(disassembler->slots);
    free(disassembler);
}

static void print_raw(const tine_routine *routine, tine_bytes bytes, tine_buffer *to)
{
    tine_cursor c = tine_cursor_over(bytes);
    if (routine->arch == TINE_ARCH_AARCH64 && bytes.size == 4)
        tine_buffer_printf(to, ".inst 0x%08" PRIx32, tine_cursor_le32(&c));
    for (const char *lead = ".byte"; tine_cursor_left(&c); lead = ",")
        tine_buffer_printf(to, "%s 0x%02x", lead, tine_cursor_u8(&c));
}

static void name_code(tine_binary *binary, uint64_t address, tine_buffer *to)
{
    const tine_binary_frame *chain;
    tine_extent extent;
    size_t depth = tine_binary_lookup(binary, address, &chain);
    if (!depth || !tine_binary_bounds(binary, address, &extent))
        return;
    const char *name = chain[depth - 1].function->name;
    if (address == extent.start)
        tine_buffer_printf(to, " <%s>", name);
    else
        tine_buffer_printf(to, " <%s+0x%" PRIx64 ">", name, address - extent.start);
}

// Rust, and C built with -fno-plt, call through a slot that the loader fills.
static void name_slot(tine_disassembler *disassembler, tine_binary *binary, uint64_t slot,
                      tine_buffer *to)
{
    if (disassembler->slots_of != binary) {
        tine_slots_free(disassembler->slots);
        disassembler->slots = tine_slots_read(binary);
        disassembler->slots_of = binary;
    }
    tine_slot_target target = tine_slots_find(disassembler->slots, slot);
    if (target.name)
        tine_buffer_printf(to, " <%s>", target.name);
    else if (target.address)
        name_code(binary, target.address, to);
}

void tine_disassemble(tine_disassembler *disassembler, const tine_routine *routine,
                      const tine_step *step, tine_buffer *to)
{
    tine_bytes bytes = {tine_window_at(&routine->bytes, step->address, step->size), step->size};
    size_t before = to->count;
    if (disassembler->aarch64)
        tine_aarch64_print(disassembler->aarch64, (tine_window){step->address, bytes}, to);
    else
        tine_x86_print(routine, step, disassembler->syntax, to);
    if (to->count == before)
        print_raw(routine, bytes, to);
    if (!routine->binary)
        return;
    if (step->target)
        name_code(routine->binary, step->target, to);
    else if (!disassembler->aarch64 &&
             (step->flow == TINE_FLOW_CALL || step->flow == TINE_FLOW_STUB_JUMP))
        name_slot(disassembler, routine->binary, tine_x86_reference(routine, step), to);
}
