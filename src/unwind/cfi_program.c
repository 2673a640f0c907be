// Runs the DW_CFA instructions that describe a function.
#include "unwind/cfi.h"

#include <dwarf.h>

typedef tine_cfi_machine machine;

static unsigned column(uint64_t reg)
{
    return reg < TINE_REGISTERS ? (unsigned)reg : TINE_REGISTERS;
}

static void set(machine *m, uint64_t reg, enum tine_recovery_kind kind, uint64_t offset)
{
    m->now.of[column(reg)] = (tine_recovery){(int32_t)offset, (uint8_t)kind, (uint8_t)column(reg)};
}

static uint64_t scaled(const machine *m, tine_cursor *c, bool is_signed)
{
    uint64_t factor = is_signed ? (uint64_t)tine_cursor_sleb(c) : tine_cursor_varint(c);
    return factor * (uint64_t)m->fde->data_alignment;
}

static uint64_t skip_expression(tine_cursor *c)
{
    size_t position = c->pos;
    tine_cursor_blob(c);
    return position;
}

// The instructions that name a register and then say where it is.
static bool run_register_instruction(machine *m, tine_cursor *c, uint8_t op)
{
    uint64_t reg = tine_cursor_varint(c);
    switch (op) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set(m, reg, TINE_RECOVER_AT_CFA, scaled(m, c, op == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_GNU_negative_offset_extended:
        set(m, reg, TINE_RECOVER_AT_CFA, 0 - scaled(m, c, false));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set(m, reg, TINE_RECOVER_CFA, scaled(m, c, op == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_restore_extended:
        m->now.of[column(reg)] = m->initial.of[column(reg)];
        return true;
    case DW_CFA_undefined:
        set(m, reg, TINE_RECOVER_UNDEFINED, 0);
        return true;
    case DW_CFA_same_value:
        set(m, reg, TINE_RECOVER_SAME, 0);
        return true;
    case DW_CFA_register:
        set(m, reg, TINE_RECOVER_REGISTER, column(tine_cursor_varint(c)));
        return true;
    case DW_CFA_expression:
        set(m, reg, TINE_RECOVER_AT_EXPRESSION, skip_expression(c));
        return true;
    case DW_CFA_val_expression:
        set(m, reg, TINE_RECOVER_EXPRESSION, skip_expression(c));
        return true;
    default:
        return false;
    }
}

static bool run_instruction(machine *m, tine_cursor *c, uint8_t op)
{
    switch (op) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: // Signatures are stripped from every return address.
        return true;
    case DW_CFA_GNU_args_size:
        tine_cursor_varint(c);
        return true;
    case DW_CFA_set_loc:
        m->location = tine_cfi_pointer(m->cfi, c, m->fde->address_encoding);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        m->location +=
            tine_cursor_le(c, (size_t)1 << (op - DW_CFA_advance_loc1)) * m->fde->code_alignment;
        return true;
    case DW_CFA_remember_state:
        if (m->depth == TINE_COUNT(m->remembered))
            return false;
        m->remembered[m->depth++] = m->now;
        return true;
    case DW_CFA_restore_state:
        if (!m->depth)
            return false;
        m->now = m->remembered[--m->depth];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        m->now.cfa_register = (uint8_t)tine_cursor_below(c, TINE_REGISTERS);
        m->now.cfa_offset =
            (int32_t)(op == DW_CFA_def_cfa ? tine_cursor_varint(c) : scaled(m, c, true));
        return true;
    case DW_CFA_def_cfa_register:
        m->now.cfa_register = (uint8_t)tine_cursor_below(c, TINE_REGISTERS);
        return true;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        m->now.cfa_offset =
            (int32_t)(op == DW_CFA_def_cfa_offset ? tine_cursor_varint(c) : scaled(m, c, true));
        return true;
    case DW_CFA_def_cfa_expression:
        m->now.cfa_register = TINE_REGISTERS;
        m->now.cfa_offset = (int32_t)skip_expression(c);
        return true;
    default:
        return run_register_instruction(m, c, op);
    }
}

static bool run(machine *m, tine_cursor c, uint64_t address)
{
    while (tine_cursor_left(&c) && m->location <= address) {
        uint8_t op = tine_cursor_u8(&c), operand = op & 0x3f;
        if ((op & 0xc0) == DW_CFA_advance_loc)
            m->location += operand * m->fde->code_alignment;
        else if ((op & 0xc0) == DW_CFA_offset)
            set(m, operand, TINE_RECOVER_AT_CFA, scaled(m, &c, false));
        else if ((op & 0xc0) == DW_CFA_restore)
            m->now.of[column(operand)] = m->initial.of[column(operand)];
        else if (!run_instruction(m, &c, op))
            return false;
    }
    return !c.failed;
}

static void note_if_plain(tine_rule *rule, int32_t word_size)
{
    int32_t size = 0, return_depth = 0;
    for (size_t i = 0; i < rule->count; i++) {
        const tine_recovery *saved = &rule->saved[i];
        if (saved->kind != TINE_RECOVER_AT_CFA || saved->offset > -word_size ||
            saved->offset < -UINT16_MAX)
            return;
        size = TINE_MAX(size, -saved->offset);
        return_depth = saved->reg == rule->return_column ? -saved->offset : return_depth;
    }
    if (rule->cfa_register < TINE_REGISTERS && return_depth) {
        rule->plain_size = (uint16_t)size;
        rule->plain_return = (uint16_t)return_depth;
    }
}

bool tine_cfi_rule_in(machine *m, const tine_cfi *cfi, const tine_fde *fde, uint64_t address,
                      tine_rule *out)
{
    m->cfi = cfi;
    m->fde = fde;
    m->location = fde->start;
    m->depth = 0;
    m->now = m->initial = (struct tine_cfi_row){0};
    if (fde->return_column >= TINE_REGISTERS || !run(m, fde->initial_program, address))
        return false;
    m->initial = m->now;
    if (!run(m, fde->program, address))
        return false;

    bool is_entry =
        !fde->is_signal_frame && m->now.of[fde->return_column].kind == TINE_RECOVER_UNDEFINED;
    *out = (tine_rule){
        .kind = is_entry               ? TINE_RULE_ENTRY
                : fde->is_signal_frame ? TINE_RULE_SIGNAL
                                       : TINE_RULE_TABLE,
        .cfa_register = m->now.cfa_register,
        .return_column = (uint8_t)fde->return_column,
        .cfa_offset = m->now.cfa_offset,
        .expressions = cfi->section.bytes,
    };
    for (size_t reg = 0; reg < TINE_REGISTERS; reg++)
        if (m->now.of[reg].kind != TINE_RECOVER_SAME)
            out->saved[out->count++] = m->now.of[reg];
    note_if_plain(out, cfi->address_size);
    return true;
}

bool tine_cfi_rule(const tine_cfi *cfi, const tine_fde *fde, uint64_t address, tine_rule *out)
{
    machine m;
    return tine_cfi_rule_in(&m, cfi, fde, address, out);
}
