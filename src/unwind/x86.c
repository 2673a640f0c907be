#include "unwind/isa.h"

#include "base/memory.h"

#include <Zydis/Zydis.h>

static bool role_of(ZydisRegister reg, enum tine_role *out)
{
    reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
    *out = reg == ZYDIS_REGISTER_RSP ? TINE_SP : TINE_FP;
    return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_RBP;
}

static bool is_frame_register(const ZydisDecodedOperand *operand, enum tine_role *out)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && role_of(operand->reg.value, out);
}

static bool is_frame_slot(const ZydisDecodedOperand *operand, enum tine_role *base)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->mem.index == ZYDIS_REGISTER_NONE && role_of(operand->mem.base, base);
}

// False if the instruction is none of those that build and remove frames.
static bool describe_frame_work(const tine_isa *isa, ZydisMnemonic mnemonic,
                                const ZydisDecodedOperand operands[2], tine_instruction *out)
{
    const ZydisDecodedOperand *source = &operands[1];
    enum tine_role to = TINE_SP, from = TINE_SP;
    bool to_frame = is_frame_register(&operands[0], &to);
    int word = isa->word_size;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        tine_instruction_does(out, TINE_EFFECT_COPY, TINE_SP, TINE_SP, -word);
        if (to_frame && to == TINE_FP)
            tine_instruction_does(out, TINE_EFFECT_STORE, TINE_FP, TINE_SP, 0);
        return true;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        if (to_frame && mnemonic == ZYDIS_MNEMONIC_POP)
            tine_instruction_does(out, TINE_EFFECT_LOAD, to, TINE_SP, 0);
        tine_instruction_does(out, TINE_EFFECT_COPY, TINE_SP, TINE_SP, word);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        tine_instruction_does(out, TINE_EFFECT_COPY, TINE_SP, TINE_FP, word);
        tine_instruction_does(out, TINE_EFFECT_LOAD, TINE_FP, TINE_FP, 0);
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (to_frame && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            tine_instruction_does(out, TINE_EFFECT_COPY, to, to,
                                  mnemonic == ZYDIS_MNEMONIC_ADD ? source->imm.value.s
                                                                 : -source->imm.value.s);
        return out->count;
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOV:
        if (to_frame && is_frame_register(source, &from))
            tine_instruction_does(out, TINE_EFFECT_COPY, to, from, 0);
        else if (to_frame && is_frame_slot(source, &from))
            tine_instruction_does(
                out, mnemonic == ZYDIS_MNEMONIC_LEA ? TINE_EFFECT_COPY : TINE_EFFECT_LOAD, to, from,
                source->mem.disp.value);
        else if (is_frame_slot(&operands[0], &to) && is_frame_register(source, &from))
            tine_instruction_does(out, TINE_EFFECT_STORE, from, to, operands[0].mem.disp.value);
        return out->count;
    default:
        return false;
    }
}

static enum tine_flow flow_of(const ZydisDecodedInstruction *decoded,
                              const ZydisDecodedOperand *first)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return TINE_FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return TINE_FLOW_RETURN;
    case ZYDIS_CATEGORY_COND_BR:
        return TINE_FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return TINE_FLOW_JUMP;
        // The tables of a switch have an index; a slot of the GOT has none.
        return first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.index == ZYDIS_REGISTER_NONE
                   ? TINE_FLOW_STUB_JUMP
                   : TINE_FLOW_COMPUTED_JUMP;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
                       decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
                       decoded->mnemonic == ZYDIS_MNEMONIC_HLT
                   ? TINE_FLOW_TRAP
                   : TINE_FLOW_NEXT;
    }
}

static bool decode(const tine_isa *isa, const tine_window *code, uint64_t address,
                   tine_instruction *out)
{
    const uint8_t *bytes = tine_window_at(code, address, 1);
    bool wide = isa->word_size == 8;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    if (!bytes ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(
            &decoder, bytes, code->bytes.size - (address - code->address), &decoded, operands)))
        return false;

    *out = (tine_instruction){.size = decoded.length, .flow = flow_of(&decoded, operands)};
    if (out->flow != TINE_FLOW_NEXT) {
        if (out->flow != TINE_FLOW_RETURN && decoded.raw.imm[0].is_relative)
            out->target = (address + out->size + decoded.raw.imm[0].value.u) & isa->address_mask;
        // 32-bit code calls the next instruction to learn its own address.
        if (out->flow == TINE_FLOW_CALL && out->target == address + out->size) {
            out->flow = TINE_FLOW_NEXT;
            tine_instruction_does(out, TINE_EFFECT_COPY, TINE_SP, TINE_SP, -isa->word_size);
        }
    } else if (!describe_frame_work(isa, decoded.mnemonic, operands, out)) {
        for (size_t i = 0; i < decoded.operand_count && out->count < TINE_COUNT(out->effects);
             i++) {
            enum tine_role role;
            if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                is_frame_register(&operands[i], &role))
                tine_instruction_does(out, TINE_EFFECT_CLOBBER, role, role, 0);
        }
    }
    return true;
}

static bool follows_call(const tine_isa *isa, const tine_window *code, uint64_t address,
                         uint64_t *target)
{
    // Without prefixes a call has one of these sizes, and opens with one of two bytes.
    static const uint8_t sizes[] = {5, 2, 3, 6, 4, 7};
    for (size_t i = 0; i < TINE_COUNT(sizes); i++) {
        const uint8_t *bytes = tine_window_at(code, address - sizes[i], sizes[i]);
        tine_instruction call;
        if (bytes && (*bytes == 0xe8 || *bytes == 0xff) &&
            decode(isa, code, address - sizes[i], &call) && call.flow == TINE_FLOW_CALL &&
            call.size == sizes[i]) {
            *target = call.target;
            return true;
        }
    }
    return false;
}

enum {
    SKIP = TINE_REGISTERS
};

// The code that calls sigreturn, and the registers in the frame that it returns through.
static const struct {
    uint8_t word_size, size, code[9];
    uint8_t first_register, count, order[17];
} trampolines[] = {
    // r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip
    {8,
     9,
     {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05},
     40,
     17,
     {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16}},
    // edi, esi, ebp, esp, ebx, edx, ecx, eax, the trap and its code, eip; without and with siginfo
    {4,
     8,
     {0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80},
     20,
     11,
     {7, 6, 5, 4, 3, 2, 1, 0, SKIP, SKIP, 8}},
    {4, 7, {0xb8, 0xad, 0, 0, 0, 0xcd, 0x80}, 176, 11, {7, 6, 5, 4, 3, 2, 1, 0, SKIP, SKIP, 8}},
};

static bool signal_rule(const tine_isa *isa, const tine_window *code, uint64_t address,
                        tine_rule *out)
{
    for (size_t i = 0; i < TINE_COUNT(trampolines); i++) {
        const uint8_t *bytes = tine_window_at(code, address, trampolines[i].size);
        if (trampolines[i].word_size != isa->word_size || !bytes ||
            memcmp(bytes, trampolines[i].code, trampolines[i].size) != 0)
            continue;
        *out = (tine_rule){
            .kind = TINE_RULE_SIGNAL, .cfa_register = isa->sp, .return_column = isa->pc};
        for (int32_t slot = 0; slot < trampolines[i].count; slot++)
            if (trampolines[i].order[slot] != SKIP)
                tine_rule_save(out, trampolines[i].order[slot], TINE_RECOVER_AT_CFA,
                               trampolines[i].first_register + slot * isa->word_size);
        return true;
    }
    return false;
}

const tine_isa tine_isa_x86_64 = {
    .arch = TINE_ARCH_X86_64,
    .word_size = 8,
    .sp = 7,
    .fp = 6,
    .pc = 16,
    .return_column = 16,
    .address_mask = UINT64_MAX,
    .decode = decode,
    .follows_call = follows_call,
    .signal_rule = signal_rule,
};

const tine_isa tine_isa_x86 = {
    .arch = TINE_ARCH_X86,
    .word_size = 4,
    .sp = 4,
    .fp = 5,
    .pc = 8,
    .return_column = 8,
    .address_mask = UINT32_MAX,
    .decode = decode,
    .follows_call = follows_call,
    .signal_rule = signal_rule,
};
