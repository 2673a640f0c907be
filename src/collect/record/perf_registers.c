#include "collect/record/perf_registers.h"

#include <linux/perf_event.h>

enum {
    NONE = TINE_REGISTERS,
    X86_REGISTERS = 24
};

// By perf's numbers: ax, bx, cx, dx, si, di, bp, sp, ip; flags and six segments; r8 to r15.
static const uint8_t x86_64_numbers[X86_REGISTERS] = {0,  3,    2,    1,    4,    5,    6,    7,
                                                      16, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
                                                      8,  9,    10,   11,   12,   13,   14,   15};
static const uint8_t x86_numbers[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};

uint64_t tine_perf_register_mask(enum tine_arch machine)
{
    return machine == TINE_ARCH_AARCH64 ? ((uint64_t)1 << TINE_REGISTERS) - 1
           : machine == TINE_ARCH_X86   ? 0x1ff
                                        : 0xff01ff;
}

static unsigned dwarf_number(const tine_isa *isa, unsigned bit)
{
    if (isa->arch == TINE_ARCH_AARCH64)
        return bit;
    if (isa->arch == TINE_ARCH_X86)
        return bit < TINE_COUNT(x86_numbers) ? x86_numbers[bit] : NONE;
    return bit < X86_REGISTERS ? x86_64_numbers[bit] : NONE;
}

void tine_perf_read_registers(tine_cursor *c, enum tine_arch machine, uint64_t mask,
                              tine_capture *capture)
{
    uint64_t abi = tine_cursor_le64(c);
    const tine_isa *isa = abi == PERF_SAMPLE_REGS_ABI_32 ? &tine_isa_x86 : &tine_isa_x86_64;
    if (machine == TINE_ARCH_AARCH64)
        isa = &tine_isa_aarch64;
    capture->registers.known = 0;
    for (uint64_t rest = abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : mask; rest; rest &= rest - 1) {
        uint64_t value = tine_cursor_le64(c);
        unsigned reg = dwarf_number(isa, (unsigned)__builtin_ctzll(rest));
        if (reg < TINE_REGISTERS)
            tine_registers_set(&capture->registers, reg,
                               isa->word_size == 4 ? (uint32_t)value : value);
    }
    bool is_usable = machine != TINE_ARCH_UNKNOWN &&
                     tine_registers_have(&capture->registers, isa->pc) &&
                     tine_registers_have(&capture->registers, isa->sp);
    capture->isa = is_usable ? isa : NULL;
}

void tine_perf_read_stack(tine_cursor *c, tine_capture *capture)
{
    uint64_t room = tine_cursor_le64(c);
    const uint8_t *bytes = tine_cursor_take(c, room);
    uint64_t used = room ? tine_cursor_le64(c) : 0;
    if (bytes && capture->isa)
        capture->stack = (tine_window){capture->registers.value[capture->isa->sp],
                                       {bytes, TINE_MIN(used, room)}};
}
