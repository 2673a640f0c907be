// Walks the calling thread's stack by the compiler's tables, working out each call's rule once.
// Unlike libgcc's unwinder it takes no lock, and follows only the stack and frame pointers.
#include "channel/system.h"
#include "trace/records.h"
#include "unwind/cfi.h"
#include "unwind/expression.h"

#include <dlfcn.h>
#include <pthread.h>

#if defined(__x86_64__)
enum {
    SP = 7,
    FP = 6
};
#define ADDRESS_MASK UINT64_MAX
#define READ_REGISTERS "lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
#else
enum {
    SP = 31,
    FP = 29
};
#define ADDRESS_MASK (UINT64_MAX >> 16) // Strips a signature.
#define READ_REGISTERS "adr %0, .+4; mov %1, sp; mov %2, x29"
#endif

enum {
    CACHED_RULES = 1 << 14,
    USUAL_ROOM = 64 * sizeof(uint64_t),
    LARGEST_FRAME = 1 << 24,
};

extern void *__libc_stack_end; // NOLINT(*-reserved-identifier,cert-dcl*)

typedef struct {
    uint64_t pc, sp, fp;
    uint64_t top; // Of the stack.
    bool was_interrupted;
    struct dl_find_object object; // That holds `pc`.
} walk;

typedef union {
    struct {
        int32_t cfa, fp, pc; // Offsets. `fp` is 0 if the register is unchanged.
        enum {
            UNUSUAL,
            FROM_SP,
            FROM_FP,
            ENTRY
        } kind;
    };
    uint64_t words[2];
} short_rule;

// Threads race on these. `check` depends on the rest, so a torn entry is only a miss.
static struct {
    uint64_t check, words[2];
} cache[CACHED_RULES];

static void *pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static uint64_t word_at(uint64_t address)
{
    uint64_t word;
    memcpy(&word, pointer(address), sizeof word);
    return word;
}

// glibc puts a thread's descriptor just above its stack. On a stack that the program made itself
// this gives a loose bound or none, and the tables are trusted as they are for exceptions.
static uint64_t top_of_stack(uint64_t sp)
{
    uint64_t own = (uintptr_t)pthread_self(), first = (uintptr_t)__libc_stack_end;
    return sp < own ? own : sp < first ? first + 2 * sizeof sp : UINT64_MAX;
}

static bool find_rule(const walk *w, tine_rule *out)
{
    uint64_t start = (uintptr_t)w->object.dlfo_map_start, end = (uintptr_t)w->object.dlfo_map_end;
    uint64_t header = (uintptr_t)w->object.dlfo_eh_frame, address = w->pc - !w->was_interrupted;
    if (!header)
        return false;
    // Where the loader reports each segment as an object, the tables lie past the code's end.
    end = header < end ? end : header + INT32_MAX;
    tine_cfi cfi = {.section = {start, {pointer(start), end - start}},
                    .header = {header, {pointer(header), end - header}},
                    .address_size = sizeof address};
    tine_fde fde;
    return tine_cfi_use_header(&cfi) && tine_cfi_find(&cfi, address, &fde) &&
           tine_cfi_rule(&cfi, &fde, address, out);
}

__attribute__((noinline)) static short_rule shorten_rule(const walk *w)
{
    tine_rule rule;
    short_rule result = {.kind = UNUSUAL};
    if (!find_rule(w, &rule))
        return result;
    if (rule.kind == TINE_RULE_ENTRY)
        return (short_rule){.kind = ENTRY};
    for (const tine_recovery *saved = rule.saved; saved < rule.saved + rule.count; saved++) {
        bool matters = saved->reg == FP || saved->reg == SP || saved->reg == rule.return_column;
        if (matters && (saved->kind != TINE_RECOVER_AT_CFA || saved->reg == SP ||
                        saved->offset > -(int)sizeof w->pc))
            return result;
        if (matters)
            *(saved->reg == FP ? &result.fp : &result.pc) = saved->offset;
    }
    result.cfa = rule.cfa_offset;
    if (rule.kind == TINE_RULE_TABLE && result.pc)
        result.kind = rule.cfa_register == SP   ? FROM_SP
                      : rule.cfa_register == FP ? FROM_FP
                                                : UNUSUAL;
    return result;
}

// After dlclose another library can have the same address, so the key includes the code there.
static short_rule recall_rule(const walk *w)
{
    uint64_t key = w->pc * 0x9e3779b97f4a7c15u;
    __typeof__(*cache) *entry = &cache[key >> (64 - __builtin_ctz(CACHED_RULES))];
    key += word_at((w->pc - 1) & ~(uint64_t)7) + (uintptr_t)w->object.dlfo_eh_frame;
    short_rule rule = {.words = {__atomic_load_n(&entry->words[0], __ATOMIC_RELAXED),
                                 __atomic_load_n(&entry->words[1], __ATOMIC_RELAXED)}};
    if (__atomic_load_n(&entry->check, __ATOMIC_RELAXED) == (key ^ rule.words[0]) + rule.words[1])
        return rule;
    rule = shorten_rule(w);
    __atomic_store_n(&entry->words[0], rule.words[0], __ATOMIC_RELAXED);
    __atomic_store_n(&entry->words[1], rule.words[1], __ATOMIC_RELAXED);
    __atomic_store_n(&entry->check, (key ^ rule.words[0]) + rule.words[1], __ATOMIC_RELAXED);
    return rule;
}

static bool recover(const tine_rule *rule, const tine_recovery *how,
                    const tine_expression_context *context, uint64_t *out)
{
    uint64_t place = *context->cfa + (uint64_t)how->offset;
    bool is_expression =
        how->kind == TINE_RECOVER_AT_EXPRESSION || how->kind == TINE_RECOVER_EXPRESSION;
    if (is_expression && tine_expression_evaluate(rule->expressions, (uint32_t)how->offset, context,
                                                  &place) != TINE_EVALUATED)
        return false;
    *out = place;
    if (how->kind == TINE_RECOVER_AT_CFA || how->kind == TINE_RECOVER_AT_EXPRESSION)
        return tine_window_word(context->memory, place, sizeof place, out);
    return is_expression || how->kind == TINE_RECOVER_CFA;
}

// For signal frames and realigned ones.
__attribute__((noinline)) static bool step_slowly(walk *w)
{
    tine_rule rule;
    if (!find_rule(w, &rule))
        return false;
    tine_registers registers = {0};
    tine_registers_set(&registers, SP, w->sp);
    tine_registers_set(&registers, FP, w->fp);
    tine_window stack = {w->sp, {pointer(w->sp), TINE_MIN(w->top - w->sp, LARGEST_FRAME)}};
    tine_expression_context context = {&registers, &stack, sizeof w->sp, NULL};
    uint64_t cfa = 0;
    if (tine_registers_have(&registers, rule.cfa_register))
        cfa = registers.value[rule.cfa_register] + (uint64_t)rule.cfa_offset;
    else if (rule.cfa_register != TINE_REGISTERS ||
             tine_expression_evaluate(rule.expressions, (uint32_t)rule.cfa_offset, &context,
                                      &cfa) != TINE_EVALUATED)
        return false;
    context.cfa = &cfa;
    w->was_interrupted = rule.kind == TINE_RULE_SIGNAL;
    if (!w->was_interrupted && cfa <= w->sp)
        return false;
    w->sp = cfa;
    w->pc = 0;
    for (const tine_recovery *saved = rule.saved; saved < rule.saved + rule.count; saved++) {
        uint64_t *value = saved->reg == rule.return_column ? &w->pc
                          : saved->reg == FP               ? &w->fp
                          : saved->reg == SP               ? &w->sp
                                                           : NULL;
        if (value && !recover(&rule, saved, &context, value) && value != &w->fp)
            return false;
    }
    w->top = top_of_stack(w->sp);
    return w->pc;
}

static bool step(walk *w, short_rule rule)
{
    if (rule.kind == UNUSUAL)
        return step_slowly(w);
    uint64_t cfa = (rule.kind == FROM_SP ? w->sp : w->fp) + (uint64_t)rule.cfa;
    if (cfa > w->top || cfa - w->sp > LARGEST_FRAME ||
        (int64_t)(cfa - w->sp) + TINE_MIN(rule.pc, rule.fp) < 0)
        return false;
    w->pc = word_at(cfa + (uint64_t)rule.pc);
    w->fp = rule.fp ? word_at(cfa + (uint64_t)rule.fp) : w->fp;
    w->sp = cfa;
    return true;
}

static bool holds(const struct dl_find_object *object, uint64_t address)
{
    return address > (uintptr_t)object->dlfo_map_start &&
           address <= (uintptr_t)object->dlfo_map_end;
}

__attribute__((noinline)) static enum tine_stack_quality walk_stack(uint64_t *to, size_t most,
                                                                    size_t *depth)
{
    walk w;
    __asm__ volatile(READ_REGISTERS : "=&r"(w.pc), "=&r"(w.sp), "=&r"(w.fp));
    // Taking its address reserves the frame pointer, so no output above can overwrite it.
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    w.top = top_of_stack(w.sp);
    w.was_interrupted = false;
    *depth = 0;
    if (_dl_find_object(pointer(w.pc), &w.object) != 0)
        return TINE_STACK_NO_RULE;
    for (bool is_own = true;;) {
        short_rule rule = w.was_interrupted ? (short_rule){.kind = UNUSUAL} : recall_rule(&w);
        if (rule.kind == ENTRY)
            return TINE_STACK_EXACT;
        if (!step(&w, rule))
            return TINE_STACK_NO_RULE;
        w.pc &= ADDRESS_MASK;
        if (!w.pc)
            return TINE_STACK_EXACT;
        bool is_same_object = holds(&w.object, w.pc);
        is_own &= is_same_object;
        if (*depth == most)
            return TINE_STACK_TOO_DEEP;
        if (!is_own)
            to[(*depth)++] = w.pc + w.was_interrupted;
        if (!is_same_object && _dl_find_object(pointer(w.pc - 1), &w.object) != 0)
            return TINE_STACK_NO_RULE;
    }
}

bool tine_agent_send_with_stack(enum tine_record_family family, uint8_t type, const void *payload,
                                size_t size)
{
    // A stack that overruns the rest of a block gets a fresh one.
    for (size_t spare = USUAL_ROOM;; spare = TINE_CHANNEL_BLOCK_SIZE) {
        void *place = tine_agent_reserve_spare(family, type, size, spare);
        if (!place)
            return false;
        size_t most, depth;
        uint64_t *room = tine_agent_stack_room(&most);
        enum tine_stack_quality quality = walk_stack(room, most, &depth);
        if (quality != TINE_STACK_TOO_DEEP || spare != USUAL_ROOM) {
            if (size)
                memcpy(place, payload, size);
            tine_agent_commit_stack(depth, (uint8_t)quality);
            return true;
        }
        tine_agent_withdraw();
    }
}
