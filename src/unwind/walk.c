#include "unwind/walk.h"

#include "unwind/expression.h"

// The caller's registers, held apart until the step is known to be good.
typedef struct {
    uint64_t sp, pc, return_slot;
    bool has_sp, is_guess;
    size_t count;
    uint64_t lost; // One bit for each register.
    struct {
        uint64_t value;
        unsigned reg;
    } changed[TINE_REGISTERS];
} caller;

static void change(caller *next, unsigned reg, uint64_t value)
{
    next->changed[next->count].reg = reg;
    next->changed[next->count++].value = value;
}

static enum tine_walk_status need(tine_walk *walk, uint64_t address)
{
    walk->wanted = address;
    return TINE_WALK_NEEDS_MEMORY;
}

static enum tine_walk_status evaluate(tine_walk *walk, const tine_window *stack, int32_t position,
                                      const uint64_t *cfa, uint64_t *out)
{
    tine_expression_context context = {&walk->registers, stack, walk->isa->word_size, cfa};
    switch (tine_expression_evaluate(walk->site->rule->expressions, (uint32_t)position, &context,
                                     out)) {
    case TINE_EVALUATED:
        return TINE_WALK_GOES_ON;
    case TINE_EVALUATION_NEEDS_MEMORY:
        return need(walk, *out);
    default:
        return TINE_WALK_NO_RULE;
    }
}

static enum tine_walk_status find_cfa(tine_walk *walk, const tine_window *stack, uint64_t *cfa)
{
    const tine_rule *rule = walk->site->rule;
    const tine_registers *registers = &walk->registers;
    if (rule->cfa_register == TINE_REGISTERS)
        return evaluate(walk, stack, rule->cfa_offset, NULL, cfa);
    if (tine_registers_have(registers, rule->cfa_register)) {
        *cfa = registers->value[rule->cfa_register] + (uint64_t)rule->cfa_offset;
        return TINE_WALK_GOES_ON;
    }
    // An AArch64 frame record does not give the caller's sp. But the caller's frame pointer
    // points at its own record, and its rule says how far below the CFA that is.
    unsigned fp = walk->isa->fp;
    for (size_t i = 0; i < rule->count && rule->cfa_register == walk->isa->sp; i++) {
        const tine_recovery *saved = &rule->saved[i];
        if (saved->reg == fp && saved->kind == TINE_RECOVER_AT_CFA &&
            tine_registers_have(registers, fp)) {
            *cfa = registers->value[fp] - (uint64_t)saved->offset;
            return TINE_WALK_GOES_ON;
        }
    }
    return TINE_WALK_NO_RULE;
}

static enum tine_walk_status recover(tine_walk *walk, const tine_window *stack,
                                     const tine_recovery *how, uint64_t cfa, caller *next)
{
    const tine_registers *registers = &walk->registers;
    uint64_t value = cfa + (uint64_t)how->offset, slot = 0;
    if (how->kind == TINE_RECOVER_AT_EXPRESSION || how->kind == TINE_RECOVER_EXPRESSION) {
        enum tine_walk_status status = evaluate(walk, stack, how->offset, &cfa, &value);
        if (status == TINE_WALK_NEEDS_MEMORY)
            return status;
        if (status != TINE_WALK_GOES_ON)
            next->lost |= (uint64_t)1 << how->reg;
    } else if (how->kind == TINE_RECOVER_REGISTER &&
               tine_registers_have(registers, (uint32_t)how->offset)) {
        value = registers->value[how->offset];
    } else if (how->kind == TINE_RECOVER_REGISTER || how->kind == TINE_RECOVER_UNDEFINED) {
        next->lost |= (uint64_t)1 << how->reg;
    }
    if (next->lost >> how->reg & 1)
        return TINE_WALK_GOES_ON;

    bool is_return_address = how->reg == walk->site->rule->return_column;
    if (how->kind == TINE_RECOVER_AT_CFA || how->kind == TINE_RECOVER_AT_EXPRESSION) {
        slot = value;
        // In an epilogue the tables go on naming the slot of a register that was popped, or
        // locate it by a frame pointer that was. The register itself is right by then.
        bool is_popped = !walk->is_return && !is_return_address &&
                         (slot < registers->value[walk->isa->sp] ||
                          (slot >= cfa && walk->site->rule->kind != TINE_RULE_SIGNAL));
        if (is_popped)
            return TINE_WALK_GOES_ON;
        if (!tine_window_word(stack, slot, walk->isa->word_size, &value))
            return need(walk, slot);
    }
    if (how->reg == walk->isa->sp)
        next->sp = value;
    else if (!is_return_address)
        change(next, how->reg, value);
    if (is_return_address) {
        next->pc = value;
        next->return_slot = slot;
    }
    return TINE_WALK_GOES_ON;
}

static enum tine_walk_status step_by_rule(tine_walk *walk, const tine_window *stack, caller *next)
{
    const tine_rule *rule = walk->site->rule;
    uint64_t cfa = 0;
    enum tine_walk_status status = find_cfa(walk, stack, &cfa);
    next->sp = cfa;
    next->has_sp = true;
    next->is_guess = rule->kind == TINE_RULE_SCANNED;
    // A link register is the return address only until the function makes a call.
    if (walk->isa->has_link_register && !walk->is_return &&
        tine_registers_have(&walk->registers, rule->return_column))
        next->pc = walk->registers.value[rule->return_column];
    for (size_t i = 0; i < rule->count && status == TINE_WALK_GOES_ON; i++)
        status = recover(walk, stack, &rule->saved[i], cfa, next);
    return status == TINE_WALK_GOES_ON && next->lost >> rule->return_column & 1 ? TINE_WALK_NO_RULE
                                                                                : status;
}

static enum tine_walk_status step_by_frame_pointer(tine_walk *walk, const tine_window *stack,
                                                   caller *next)
{
    const tine_isa *isa = walk->isa;
    uint64_t fp = walk->registers.value[isa->fp], outer_fp;
    enum {
        LOWEST_ADDRESS = 1 << 16
    };
    if (!tine_registers_have(&walk->registers, isa->fp) || fp < LOWEST_ADDRESS ||
        fp % isa->word_size)
        return TINE_WALK_NO_RULE;
    next->return_slot = fp + isa->word_size;
    if (!tine_window_word(stack, fp, isa->word_size, &outer_fp) ||
        !tine_window_word(stack, next->return_slot, isa->word_size, &next->pc))
        return need(walk, fp);
    change(next, isa->fp, outer_fp);
    next->sp = next->return_slot + isa->word_size;
    next->has_sp = !isa->has_link_register;
    next->is_guess = true;
    return TINE_WALK_GOES_ON;
}

// The return address itself is above its copy, past the padding.
static enum tine_walk_status step_from_realigned(tine_walk *walk, const tine_window *stack,
                                                 caller *next)
{
    enum {
        LARGEST_PADDING = 256
    };
    enum tine_walk_status status = step_by_frame_pointer(walk, stack, next);
    size_t word = walk->isa->word_size;
    if (status != TINE_WALK_GOES_ON)
        return status;
    // From the caller's own record on, an equal address is that of a further call from one place.
    uint64_t value, room = TINE_MIN(next->changed[0].value - next->sp, (uint64_t)LARGEST_PADDING);
    for (uint64_t slot = next->sp; slot - next->sp < room; slot += word) {
        if (tine_window_word(stack, slot, word, &value) && value == next->pc) {
            next->sp = slot + word;
            break;
        }
    }
    return status;
}

enum {
    GO_FRAMELESS = 8,
    GO_RECORD = 16
};

// Before Go 1.21, the functions that move to the system stack have no frame: the frame pointer is
// still their caller's, whose address lies somewhere below it. It is the one whose own rule leads
// back to that frame pointer.
static enum tine_walk_status step_across_go_switch(tine_walk *walk, const tine_window *stack,
                                                   tine_site_source *source, caller *next)
{
    enum {
        LARGEST_FRAME = 1024
    };
    uint64_t fp = walk->registers.value[walk->isa->fp];
    if (fp < LARGEST_FRAME)
        return TINE_WALK_NO_RULE;
    for (uint64_t slot = fp - 8; slot >= fp - LARGEST_FRAME; slot -= 8) {
        if (!tine_window_word(stack, slot, 8, &next->pc))
            return need(walk, fp - LARGEST_FRAME);
        const tine_site *site = source->find(source, next->pc, true);
        if (site && site->is_credible && site->rule->kind == TINE_RULE_GO &&
            slot + 8 + (uint64_t)site->rule->cfa_offset == fp + GO_RECORD) {
            next->return_slot = slot;
            next->sp = slot + 8;
            next->has_sp = true;
            return TINE_WALK_GOES_ON;
        }
    }
    return TINE_WALK_NO_RULE;
}

// Go's tables measure from sp even after a function has moved it to another stack. Every Go frame
// has a record just below its CFA, so a frame pointer that points elsewhere gives the move away.
static enum tine_walk_status step_in_go(tine_walk *walk, const tine_window *stack,
                                        tine_site_source *source, caller *next)
{
    const tine_registers *registers = &walk->registers;
    int32_t size = walk->site->rule->cfa_offset;
    uint64_t cfa = registers->value[walk->isa->sp] + (uint64_t)size;
    bool has_fp = tine_registers_have(registers, walk->isa->fp);
    bool has_record =
        has_fp && size > GO_FRAMELESS && registers->value[walk->isa->fp] == cfa - GO_RECORD;
    if (!has_record && (!walk->is_return || !has_fp))
        return step_by_rule(walk, stack, next);
    if (size == GO_FRAMELESS)
        return step_across_go_switch(walk, stack, source, next);
    enum tine_walk_status status = step_by_frame_pointer(walk, stack, next);
    next->is_guess =
        !has_record; // Go preempts by faking a call, so its callers need not follow one.
    return status;
}

static enum tine_walk_status find_caller(tine_walk *walk, const tine_window *stack,
                                         tine_site_source *source, caller *next)
{
    switch (walk->site->rule->kind) {
    case TINE_RULE_NONE:
        return TINE_WALK_NO_RULE;
    case TINE_RULE_ENTRY:
        return TINE_WALK_AT_ENTRY;
    case TINE_RULE_FRAME_POINTER:
        return step_by_frame_pointer(walk, stack, next);
    case TINE_RULE_REALIGNED:
        return step_from_realigned(walk, stack, next);
    case TINE_RULE_GO:
        return step_in_go(walk, stack, source, next);
    default:
        return step_by_rule(walk, stack, next);
    }
}

// Stacks grow down, so a walk that does not climb is in a loop. Signals and Go change stacks.
static bool climbs(const tine_walk *walk, const caller *next)
{
    enum tine_rule_kind kind = walk->site->rule->kind;
    uint64_t sp = walk->registers.value[walk->isa->sp];
    return next->sp > sp || (next->sp == sp && !walk->is_return) || kind == TINE_RULE_SIGNAL ||
           (kind == TINE_RULE_GO && next->sp != sp);
}

static enum tine_walk_status step(tine_walk *walk, const tine_window *stack,
                                  tine_site_source *source)
{
    const tine_isa *isa = walk->isa;
    caller next;
    memset(&next, 0, offsetof(caller, changed));
    enum tine_walk_status status = find_caller(walk, stack, source, &next);
    if (status != TINE_WALK_GOES_ON)
        return status;

    bool is_return = walk->site->rule->kind != TINE_RULE_SIGNAL;
    uint64_t pc = next.pc & isa->address_mask;
    const tine_site *site = source->find(source, pc, is_return);
    if (!site || !climbs(walk, &next) || (next.is_guess && !site->is_credible))
        return next.is_guess ? TINE_WALK_NO_RULE : TINE_WALK_BAD_FRAME;

    tine_registers *registers = &walk->registers;
    // A guessed frame may have saved and changed any other register.
    registers->known &= next.is_guess ? ((uint64_t)1 << isa->fp) & ~next.lost : ~next.lost;
    for (size_t i = 0; i < next.count; i++)
        tine_registers_set(registers, next.changed[i].reg, next.changed[i].value);
    tine_registers_set(registers, isa->pc, pc);
    tine_registers_set(registers, isa->sp, next.sp);
    if (!next.has_sp)
        registers->known &= ~((uint64_t)1 << isa->sp);
    walk->site = site;
    walk->is_return = is_return;
    walk->return_slot = next.return_slot;
    return TINE_WALK_GOES_ON;
}

// Nearly every step is of this kind, so it has a loop of its own. It stops before anything unusual.
static void take_plain_steps(tine_walk *walk, const tine_window *stack, tine_site_source *source,
                             tine_site_list *sites)
{
    enum {
        PREFETCH_DISTANCE = 1024,
        WORD = sizeof(uint64_t)
    };
    const tine_isa isa = *walk->isa;
    const tine_window window = *stack;
    const tine_site *site = walk->site;
    uint64_t *value = walk->registers.value, known = walk->registers.known, sp = value[isa.sp],
             pc = value[isa.pc];
    while (isa.word_size == WORD && site->rule->kind == TINE_RULE_TABLE && site->rule->plain_size &&
           sites->count + 1 < TINE_MOST_FRAMES) {
        const tine_rule *rule = site->rule;
        uint64_t cfa = (rule->cfa_register == isa.sp ? sp : value[rule->cfa_register]) +
                       (uint64_t)rule->cfa_offset,
                 next_pc;
        const uint8_t *saved = tine_window_at(&window, cfa - rule->plain_size, rule->plain_size);
        if (!saved || cfa <= sp || !(known >> rule->cfa_register & 1))
            break;
        saved += rule->plain_size;
        __builtin_prefetch(
            (const void *)((uintptr_t)saved + PREFETCH_DISTANCE)); // Another CPU wrote it.
        memcpy(&next_pc, saved - rule->plain_return, WORD);
        next_pc &= isa.address_mask;
        const tine_site *next = next_pc == pc ? site : source->find(source, next_pc, true);
        if (!next)
            break;
        for (size_t i = 0; i < rule->count; i++) {
            memcpy(&value[rule->saved[i].reg], saved + rule->saved[i].offset, WORD);
            known |= (uint64_t)1 << rule->saved[i].reg;
        }
        known |= (uint64_t)1 << isa.sp;
        walk->return_slot = cfa - rule->plain_return;
        sp = cfa;
        pc = next_pc;
        site = next;
        TINE_PUSH(sites, site);
    }
    value[isa.sp] = sp;
    value[isa.pc] = pc;
    walk->registers.known = known;
    walk->site = site;
}

bool tine_walk_begin(const tine_isa *isa, const tine_registers *registers, tine_site_source *source,
                     tine_site_list *sites, tine_walk *out)
{
    const tine_site *site = source->find(source, registers->value[isa->pc], false);
    if (!site)
        return false;
    *out = (tine_walk){.isa = isa, .registers = *registers, .site = site};
    TINE_PUSH(sites, site);
    return true;
}

enum tine_walk_status tine_walk_run(tine_walk *walk, const tine_window *stack,
                                    tine_site_source *source, tine_site_list *sites)
{
    enum tine_walk_status status;
    while ((status = step(walk, stack, source)) == TINE_WALK_GOES_ON) {
        TINE_PUSH(sites, walk->site);
        if (sites->count >= TINE_MOST_FRAMES)
            return TINE_WALK_TOO_DEEP;
        if (walk->is_return)
            take_plain_steps(walk, stack, source, sites);
    }
    return status;
}
