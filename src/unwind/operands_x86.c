#include "unwind/operands.h"

#include <Zydis/Zydis.h>

// TINE_REGISTERS unless it is a part of a general register.
static uint8_t number_of(const tine_isa *isa, ZydisRegister reg)
{
    static const uint8_t wide[] = {0, 2, 1, 3, 7, 6, 4, 5};
    reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
        return TINE_REGISTERS;
    uint8_t encoded = (uint8_t)(reg - ZYDIS_REGISTER_RAX);
    return isa->word_size == 8 && encoded < sizeof wide ? wide[encoded] : encoded;
}

// The same for a whole one.
static uint8_t whole_number_of(const tine_isa *isa, ZydisRegister reg)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) == isa->word_size * 8
               ? number_of(isa, reg)
               : TINE_REGISTERS;
}

static tine_linear address_of(const tine_isa *isa, const ZydisDecodedOperandMem *memory,
                              uint64_t next)
{
    if (memory->base == ZYDIS_REGISTER_RIP)
        return (tine_linear){.constant = next + (uint64_t)memory->disp.value, .is_link_time = true};
    return (tine_linear){
        .constant = (uint64_t)memory->disp.value,
        .terms = {{memory->base != ZYDIS_REGISTER_NONE, whole_number_of(isa, memory->base)},
                  {memory->index != ZYDIS_REGISTER_NONE ? memory->scale : 0,
                   whole_number_of(isa, memory->index)}}};
}

static bool define(const tine_isa *isa, ZydisMnemonic mnemonic, const ZydisDecodedOperand *source,
                   uint8_t self, uint64_t next, tine_linear *out)
{
    bool is_register = source->type == ZYDIS_OPERAND_TYPE_REGISTER;
    bool is_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    uint8_t other = is_register ? whole_number_of(isa, source->reg.value) : TINE_REGISTERS;
    uint64_t constant = is_constant ? source->imm.value.u : 0;
    uint64_t sign = mnemonic == ZYDIS_MNEMONIC_SUB ? UINT64_MAX : 1;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        *out = address_of(isa, &source->mem, next);
        return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        *out = (tine_linear){
            .constant = sign * constant,
            .terms = {{is_constant ? 0 : sign, other}, {mnemonic != ZYDIS_MNEMONIC_MOV, self}}};
        return true;
    case ZYDIS_MNEMONIC_SHL:
        *out = (tine_linear){.terms = {{(uint64_t)1 << (constant & 63), self}}};
        return is_constant;
    default:
        return false;
    }
}

static void describe_memory(const tine_isa *isa, const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operand, uint64_t next, tine_operands *out)
{
    if (out->touches_memory || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
        decoded->meta.category == ZYDIS_CATEGORY_WIDENOP || decoded->mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    out->touches_memory = true;
    // Pushes, pops and string instructions step their register past the place.
    out->is_address_after = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    bool is_thread_local =
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
    out->address = is_thread_local ? (tine_linear){.terms = {{1, TINE_REGISTERS}}}
                                   : address_of(isa, &operand->mem, next);
}

bool tine_operands_x86(const tine_isa *isa, const tine_window *code, uint64_t address,
                       tine_operands *out)
{
    const uint8_t *bytes = tine_window_at(code, address, 1);
    bool is_wide = isa->word_size == 8;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!bytes ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(
            &decoder, bytes, code->bytes.size - (address - code->address), &decoded, operands)))
        return false;

    uint64_t next = address + decoded.length;
    *out = (tine_operands){
        .repeats = decoded.meta.category == ZYDIS_CATEGORY_STRINGOP &&
                   decoded.attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE),
        .compares =
            decoded.mnemonic == ZYDIS_MNEMONIC_CMP || decoded.mnemonic == ZYDIS_MNEMONIC_TEST,
        .enters_kernel = decoded.meta.category == ZYDIS_CATEGORY_SYSCALL ||
                         decoded.mnemonic == ZYDIS_MNEMONIC_INT,
        .defined = TINE_REGISTERS,
    };
    for (const ZydisDecodedOperand *each = operands; each < operands + decoded.operand_count;
         each++) {
        if (each->type == ZYDIS_OPERAND_TYPE_MEMORY)
            describe_memory(isa, &decoded, each, next, out);
        else if (each->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 each->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            out->written |= (uint64_t)1 << number_of(isa, each->reg.value);
    }
    uint8_t self =
        decoded.operand_count_visible == 2 && operands->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? whole_number_of(isa, operands->reg.value)
            : TINE_REGISTERS;
    if (self < TINE_REGISTERS &&
        define(isa, decoded.mnemonic, &operands[1], self, next, &out->definition))
        out->defined = self;
    return true;
}
