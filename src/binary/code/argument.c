#include "binary/code/argument.h"

#include <Zydis/Zydis.h>

// In instructions. A compiler moves the load of a constant out of a loop.
enum {
    FARTHEST = 2048
};

// The value sought is `offset` more than what `holder` has at the present step.
typedef struct {
    unsigned holder;
    uint64_t offset;
    enum {
        GOES_ON,
        FOUND,
        LOST
    } state;
} trail;

static unsigned widest(ZydisRegister reg)
{
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

static void follow_x86_64(const tine_step *step, const uint8_t *bytes, trail *t)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    // A pop belongs to a way out of the function, which does not lead to the call.
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes, step->size, &instruction, operands)) ||
        !instruction.operand_count_visible || instruction.mnemonic == ZYDIS_MNEMONIC_POP ||
        operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
        widest(operands[0].reg.value) != t->holder)
        return;
    const ZydisDecodedOperand *from = &operands[1];
    bool moves = instruction.mnemonic == ZYDIS_MNEMONIC_MOV;
    if (moves && from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        t->holder = widest(from->reg.value);
    else if (moves && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        *t = (trail){.offset = from->imm.value.u, .state = FOUND};
    else if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RIP)
        *t = (trail){.offset = step->address + step->size + (uint64_t)from->mem.disp.value,
                     .state = FOUND};
    else
        t->state = LOST;
}

static void follow_aarch64(const tine_step *step, const uint8_t *bytes, trail *t)
{
    tine_cursor c = tine_cursor_over((tine_bytes){bytes, step->size});
    uint32_t word = tine_cursor_le32(&c);
    if (c.failed || (word & 31) != t->holder)
        return;
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
        t->holder = word >> 16 & 31;
    } else if ((word & 0xffc00000) == 0x91000000) { // add
        t->holder = word >> 5 & 31;
        t->offset += word >> 10 & 0xfff;
    } else if ((word & 0x9f000000) == 0x90000000) { // adrp
        uint64_t pages = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);
        t->offset += (step->address & ~(uint64_t)0xfff) + (((pages ^ 0x100000) - 0x100000) << 12);
        t->state = FOUND;
    }
}

uint64_t tine_first_argument(const tine_routine *routine, const tine_flow_graph *graph,
                             const tine_step *call)
{
    bool is_x86 = routine->arch == TINE_ARCH_X86_64;
    trail t = {.holder = is_x86 ? ZYDIS_REGISTER_RDI : 0,
               .state = is_x86 || routine->arch == TINE_ARCH_AARCH64 ? GOES_ON : LOST};
    for (const tine_step *step = call;
         t.state == GOES_ON && step > graph->steps.items && call - step < FARTHEST;) {
        step--;
        const uint8_t *bytes = tine_window_at(&routine->bytes, step->address, step->size);
        (is_x86 ? follow_x86_64 : follow_aarch64)(step, bytes, &t);
    }
    return t.state == FOUND ? t.offset : 0;
}
