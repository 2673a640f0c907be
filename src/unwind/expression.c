#include "unwind/expression.h"

#include <dwarf.h>

enum {
    STACK_SIZE = 32,
    MOST_STEPS = 256
};

typedef struct {
    tine_cursor code; // Fails on any fault.
    uint64_t stack[STACK_SIZE];
    size_t depth;
} machine;

static void push(machine *m, uint64_t value)
{
    if (m->depth < STACK_SIZE)
        m->stack[m->depth++] = value;
    else
        m->code.failed = true;
}

static uint64_t peek(machine *m, size_t from_top)
{
    if (from_top < m->depth)
        return m->stack[m->depth - 1 - from_top];
    m->code.failed = true;
    return 0;
}

static uint64_t pop(machine *m)
{
    uint64_t top = peek(m, 0);
    m->depth -= m->depth > 0;
    return top;
}

static void run_binary(machine *m, uint8_t op)
{
    uint64_t b = pop(m), a = pop(m);
    switch (op) {
    case DW_OP_and:
        push(m, a & b);
        break;
    case DW_OP_or:
        push(m, a | b);
        break;
    case DW_OP_xor:
        push(m, a ^ b);
        break;
    case DW_OP_plus:
        push(m, a + b);
        break;
    case DW_OP_minus:
        push(m, a - b);
        break;
    case DW_OP_mul:
        push(m, a * b);
        break;
    case DW_OP_shl:
        push(m, b < 64 ? a << b : 0);
        break;
    case DW_OP_shr:
        push(m, b < 64 ? a >> b : 0);
        break;
    case DW_OP_shra:
        push(m, (uint64_t)((int64_t)a >> (b < 64 ? b : 63)));
        break;
    case DW_OP_eq:
        push(m, a == b);
        break;
    case DW_OP_ne:
        push(m, a != b);
        break;
    case DW_OP_ge:
        push(m, (int64_t)a >= (int64_t)b);
        break;
    case DW_OP_gt:
        push(m, (int64_t)a > (int64_t)b);
        break;
    case DW_OP_le:
        push(m, (int64_t)a <= (int64_t)b);
        break;
    case DW_OP_lt:
        push(m, (int64_t)a < (int64_t)b);
        break;
    case DW_OP_swap:
        push(m, b);
        push(m, a);
        break;
    default:
        m->code.failed = true;
    }
}

// DW_OP_const1u to DW_OP_const8s alternate between unsigned and signed, and double in size.
static uint64_t read_constant(tine_cursor *c, uint8_t op)
{
    unsigned rank = op - DW_OP_const1u, bits = 8u << rank / 2;
    uint64_t value = tine_cursor_le(c, bits / 8), sign = (uint64_t)1 << (bits - 1);
    return rank % 2 ? (value ^ sign) - sign : value;
}

static void push_register(machine *m, const tine_registers *registers, uint64_t reg)
{
    uint64_t offset = (uint64_t)tine_cursor_sleb(&m->code);
    if (tine_registers_have(registers, reg))
        push(m, registers->value[reg] + offset);
    else
        m->code.failed = true;
}

static void jump_if(machine *m, bool taken)
{
    int16_t distance = (int16_t)tine_cursor_le16(&m->code);
    if (taken)
        tine_cursor_seek(&m->code, m->code.pos + (uint64_t)distance);
}

static void run(machine *m, uint8_t op, const tine_registers *registers)
{
    tine_cursor *c = &m->code;
    switch (op) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(m, op - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_const8s:
        push(m, read_constant(c, op));
        break;
    case DW_OP_constu:
        push(m, tine_cursor_varint(c));
        break;
    case DW_OP_consts:
        push(m, (uint64_t)tine_cursor_sleb(c));
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(m, registers, op - DW_OP_breg0);
        break;
    case DW_OP_bregx:
        push_register(m, registers, tine_cursor_varint(c));
        break;
    case DW_OP_plus_uconst:
        push(m, pop(m) + tine_cursor_varint(c));
        break;
    case DW_OP_neg:
        push(m, 0 - pop(m));
        break;
    case DW_OP_not:
        push(m, ~pop(m));
        break;
    case DW_OP_dup:
        push(m, peek(m, 0));
        break;
    case DW_OP_over:
        push(m, peek(m, 1));
        break;
    case DW_OP_pick:
        push(m, peek(m, tine_cursor_u8(c)));
        break;
    case DW_OP_drop:
        pop(m);
        break;
    case DW_OP_skip:
        jump_if(m, true);
        break;
    case DW_OP_bra:
        jump_if(m, pop(m) != 0);
        break;
    case DW_OP_nop:
        break;
    default:
        run_binary(m, op);
    }
}

enum tine_evaluation tine_expression_evaluate(tine_bytes expressions, uint32_t position,
                                              const tine_expression_context *context, uint64_t *out)
{
    tine_cursor section = tine_cursor_over(expressions);
    tine_cursor_seek(&section, position);
    machine m = {.code = tine_cursor_slice(&section, tine_cursor_varint(&section))};
    uint64_t word_mask = UINT64_MAX >> (64 - 8 * context->word_size);
    if (context->cfa)
        push(&m, *context->cfa);
    for (size_t steps = 0; tine_cursor_left(&m.code); steps++) {
        uint8_t op = tine_cursor_u8(&m.code);
        if (op == DW_OP_deref) {
            uint64_t value;
            *out = pop(&m) & word_mask;
            if (!tine_window_word(context->memory, *out, context->word_size, &value))
                return m.code.failed ? TINE_EVALUATION_FAILED : TINE_EVALUATION_NEEDS_MEMORY;
            push(&m, value);
        } else {
            run(&m, op, context->registers);
        }
        m.code.failed |= steps == MOST_STEPS;
    }
    *out = pop(&m) & word_mask;
    return m.code.failed ? TINE_EVALUATION_FAILED : TINE_EVALUATED;
}
