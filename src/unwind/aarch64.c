#include "unwind/isa.h"

enum {
    FP = 29,
    LINK = 30,
    SP = 31,
    PC = 32,
    INSTRUCTION_SIZE = 4
};

static uint32_t field(uint32_t word, unsigned low, unsigned bits)
{
    return word >> low & ((1u << bits) - 1);
}

static int64_t signed_field(uint32_t word, unsigned low, unsigned bits)
{
    int64_t sign = (int64_t)1 << (bits - 1);
    return (field(word, low, bits) ^ sign) - sign;
}

// For the fields in which 31 means the stack pointer.
static bool role_of(uint32_t reg, enum tine_role *out)
{
    *out = reg == SP ? TINE_SP : reg == FP ? TINE_FP : TINE_LINK;
    return reg >= FP;
}

static bool describe_flow(uint32_t word, uint64_t address, tine_instruction *out)
{
    int64_t distance = 0;
    if ((word & 0x7c000000) == 0x14000000) { // b, bl
        out->flow = word >> 31 ? TINE_FLOW_CALL : TINE_FLOW_JUMP;
        distance = signed_field(word, 0, 26);
    } else if ((word & 0xff000000) == 0x54000000 ||
               (word & 0x7e000000) == 0x34000000) { // b.cond, cbz
        out->flow = TINE_FLOW_BRANCH;
        distance = signed_field(word, 5, 19);
    } else if ((word & 0x7e000000) == 0x36000000) { // tbz
        out->flow = TINE_FLOW_BRANCH;
        distance = signed_field(word, 5, 14);
    } else if ((word & 0xfe1f0000) == 0xd61f0000) { // br, blr, ret, and their signed forms
        uint32_t operation = field(word, 21, 3), reg = field(word, 5, 5);
        enum tine_flow jump =
            reg == 16 || reg == 17 ? TINE_FLOW_STUB_JUMP : TINE_FLOW_COMPUTED_JUMP;
        out->flow = operation == 0 ? jump : operation == 1 ? TINE_FLOW_CALL : TINE_FLOW_RETURN;
        return true;
    } else {
        bool is_trap = (word & 0xffe0001f) == 0xd4200000 || word >> 16 == 0; // brk, udf
        out->flow = is_trap ? TINE_FLOW_TRAP : TINE_FLOW_NEXT;
        return is_trap;
    }
    out->target = address + (uint64_t)(distance * INSTRUCTION_SIZE);
    return true;
}

typedef struct {
    uint32_t registers[2]; // 0 for none: only x29 and x30 matter.
    int64_t offset;
    bool is_load, writes_back, is_post_indexed;
} transfer;

static bool read_transfer(uint32_t word, transfer *out)
{
    bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
    uint32_t first = field(word, 0, 5), size = word >> 30;
    if ((word & 0x3a000000) == 0x28000000) { // ldp, stp
        int scale = is_vector ? 4 << size : 4 << size / 2;
        uint32_t mode = field(word, 23, 2);
        *out = (transfer){{first, field(word, 10, 5)},
                          signed_field(word, 15, 7) * scale,
                          is_load,
                          mode & 1,
                          mode == 1};
    } else if ((word & 0x3b200000) == 0x38000000) { // ldr, str with a signed offset
        uint32_t mode = field(word, 10, 2);
        *out = (transfer){{first, 0}, signed_field(word, 12, 9), is_load, mode & 1, mode == 1};
    } else if ((word & 0x3b000000) == 0x39000000) { // ldr, str with a scaled offset
        *out = (transfer){{first, 0}, (int64_t)field(word, 10, 12) << size, is_load, false, false};
    } else {
        return false;
    }
    if (is_vector)
        out->registers[0] = out->registers[1] = 0;
    return true;
}

static void describe_transfer(uint32_t word, const transfer *moved, tine_instruction *out)
{
    enum tine_role base, subject;
    bool on_frame = role_of(field(word, 5, 5), &base);
    // The second goes first: the first may be x29, and the base as well.
    for (int i = 1; i >= 0; i--) {
        if (moved->registers[i] == SP || !role_of(moved->registers[i], &subject))
            continue;
        int64_t offset = (moved->is_post_indexed ? 0 : moved->offset) + 8 * i;
        if (on_frame)
            tine_instruction_does(out, moved->is_load ? TINE_EFFECT_LOAD : TINE_EFFECT_STORE,
                                  subject, base, offset);
        else if (moved->is_load)
            tine_instruction_does(out, TINE_EFFECT_CLOBBER, subject, subject, 0);
    }
    if (on_frame && moved->writes_back)
        tine_instruction_does(out, TINE_EFFECT_COPY, base, base, moved->offset);
}

static void describe_arithmetic(uint32_t word, tine_instruction *out)
{
    enum tine_role to, from;
    if (!role_of(field(word, 0, 5), &to))
        return;
    bool adds_immediate = (word & 0xbf800000) == 0x91000000; // add, sub; also mov to or from sp
    bool may_write_sp =
        adds_immediate || (word & 0x3fe00000) == 0x0b200000 || (word & 0x7f800000) == 0x12000000;
    bool is_integer_work = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
    if (adds_immediate && role_of(field(word, 5, 5), &from)) {
        int64_t amount = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        tine_instruction_does(out, TINE_EFFECT_COPY, to, from,
                              field(word, 30, 1) ? -amount : amount);
    } else if (to == TINE_SP ? may_write_sp : is_integer_work) {
        tine_instruction_does(out, TINE_EFFECT_CLOBBER, to, to, 0);
    }
}

static bool decode(const tine_isa *isa, const tine_window *code, uint64_t address,
                   tine_instruction *out)
{
    (void)isa;
    uint64_t fetched;
    if (address % INSTRUCTION_SIZE || !tine_window_word(code, address, INSTRUCTION_SIZE, &fetched))
        return false;
    uint32_t word = (uint32_t)fetched;
    *out = (tine_instruction){.size = INSTRUCTION_SIZE};
    transfer moved;
    if (describe_flow(word, address, out)) {
        if (out->flow == TINE_FLOW_CALL)
            tine_instruction_does(out, TINE_EFFECT_CLOBBER, TINE_LINK, TINE_LINK, 0);
    } else if (read_transfer(word, &moved)) {
        describe_transfer(word, &moved, out);
    } else {
        describe_arithmetic(word, out);
    }
    return true;
}

static bool follows_call(const tine_isa *isa, const tine_window *code, uint64_t address,
                         uint64_t *target)
{
    tine_instruction call;
    if (!decode(isa, code, address - INSTRUCTION_SIZE, &call) || call.flow != TINE_FLOW_CALL)
        return false;
    *target = call.target;
    return true;
}

static bool signal_rule(const tine_isa *isa, const tine_window *code, uint64_t address,
                        tine_rule *out)
{
    static const uint64_t rt_sigreturn = 0xd4000001d2801168; // mov x8, #139; svc #0
    // Past the siginfo, the start of the ucontext, and the fault address, come x0 to x30, sp, pc.
    enum {
        FIRST_REGISTER = 128 + 176 + 8
    };
    uint64_t words;
    if (!tine_window_word(code, address, sizeof words, &words) || words != rt_sigreturn)
        return false;
    *out = (tine_rule){.kind = TINE_RULE_SIGNAL, .cfa_register = isa->sp, .return_column = PC};
    for (int32_t reg = 0; reg <= PC; reg++)
        tine_rule_save(out, (unsigned)reg, TINE_RECOVER_AT_CFA, FIRST_REGISTER + 8 * reg);
    return true;
}

const tine_isa tine_isa_aarch64 = {
    .arch = TINE_ARCH_AARCH64,
    .word_size = 8,
    .sp = SP,
    .fp = FP,
    .pc = PC,
    .return_column = LINK,
    .has_link_register = true,
    // Linux gives out addresses of over 48 bits only to programs that ask for them.
    .address_mask = ((uint64_t)1 << 48) - 1,
    .decode = decode,
    .follows_call = follows_call,
    .signal_rule = signal_rule,
};
