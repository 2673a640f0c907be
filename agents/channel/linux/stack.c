// Walks the calling thread's stack by the compiler's tables, working out each call's rule once.
// Unlike libgcc's unwinder it takes no lock, and follows only the stack and frame pointers.
//
// The caller may be on a fiber's stack or a signal handler's. That may be small, so anything large
// is kept elsewhere; and the tables may lead off its end, so every read is vouched for first.
#include "channel/system.h"
#include "trace/records.h"
#include "unwind/cfi.h"
#include "unwind/expression.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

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
    LEAST_PAGE = 4096,
    FIRST_STACK = 8 << 20, // The kernel puts no other mapping this near the first thread's stack.
    WORKSPACES = 64,
    MOST_WINDOWS = 3, // For one expression.
};

extern void *__libc_stack_end; // NOLINT(*-reserved-identifier,cert-dcl*)

typedef struct {
    uint64_t pc, sp, fp;
    tine_window readable;
    bool was_interrupted;
    struct dl_find_object object; // That holds `pc`.
} walk;

typedef union {
    struct {
        int32_t cfa, fp, pc; // Offsets. `fp` is 0 if the register is unchanged.
        enum {
            MISSING,
            UNUSUAL,
            FROM_SP,
            FROM_FP,
            ENTRY
        } kind;
    };
    uint64_t words[2];
} short_rule;

// Threads race on these. `check` depends on the pc and the rule, so a torn entry is only a miss.
typedef struct {
    uint64_t check, words[2];
    uint32_t tables, code; // After dlclose another library can have the same address.
} cached_rule;
static cached_rule cache[CACHED_RULES];

// For reading the tables. Thread-local storage would come out of each thread's stack.
typedef struct {
    bool is_taken;
    tine_cfi cfi;
    tine_fde fde;
    tine_rule rule;
    tine_registers registers;
    tine_cfi_machine machine;
} workspace;
static workspace workspaces[WORKSPACES];

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define GOLDEN 0x9e3779b97f4a7c15u

static void *pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

// What is known without asking, of a stack whose pointer is truly `sp`.
static tine_window known_around(uint64_t sp)
{
    uint64_t first = (uintptr_t)__libc_stack_end + 2 * sizeof sp;
    uint64_t page = (sp - 1) & -(uint64_t)LEAST_PAGE;
    return (tine_window){page,
                         {pointer(page), first - sp < FIRST_STACK ? first - page : LEAST_PAGE}};
}

// Asks by a futex wait that ends at once, since a seccomp filter that forbade it would forbid
// locks.
__attribute__((noinline)) static bool move_window(tine_window *window, uint64_t address)
{
    static const struct timespec no_time;
    uint64_t page = address & -(uint64_t)LEAST_PAGE;
    int saved_errno = errno;
    bool is_readable =
        syscall(SYS_futex, page, FUTEX_WAIT_PRIVATE, (uint32_t)GOLDEN, &no_time) == 0 ||
        errno == EAGAIN || errno == ETIMEDOUT;
    errno = saved_errno;
    if (is_readable && page == window->address + window->bytes.size)
        window->bytes.size += LEAST_PAGE;
    else if (is_readable)
        *window = (tine_window){page, {pointer(page), LEAST_PAGE}};
    return is_readable;
}

static inline bool read_word(walk *w, uint64_t address, uint64_t *out)
{
    return tine_window_word(&w->readable, address, sizeof *out, out) ||
           (move_window(&w->readable, address) &&
            tine_window_word(&w->readable, address, sizeof *out, out));
}

// NULL if all are in use.
static workspace *take_workspace(void)
{
    for (workspace *each = workspaces; each < workspaces + WORKSPACES; each++)
        if (!__atomic_test_and_set(&each->is_taken, __ATOMIC_ACQUIRE))
            return each;
    return NULL;
}

static void give_up_workspace(workspace **space)
{
    if (*space)
        __atomic_clear(&(*space)->is_taken, __ATOMIC_RELEASE);
}
#define AUTO_WORKSPACE __attribute__((cleanup(give_up_workspace))) workspace

static bool find_rule(const walk *w, workspace *space)
{
    uint64_t start = (uintptr_t)w->object.dlfo_map_start, end = (uintptr_t)w->object.dlfo_map_end;
    uint64_t header = (uintptr_t)w->object.dlfo_eh_frame, address = w->pc - !w->was_interrupted;
    if (!header)
        return false;
    // Where the loader reports each segment as an object, the tables lie past the code's end.
    end = header < end ? end : header + INT32_MAX;
    tine_cfi *cfi = &space->cfi;
    *cfi = (tine_cfi){.section = {start, {pointer(start), end - start}},
                      .header = {header, {pointer(header), end - header}},
                      .address_size = sizeof address};
    return tine_cfi_use_header(cfi) && tine_cfi_find(cfi, address, &space->fde) &&
           tine_cfi_rule_in(&space->machine, cfi, &space->fde, address, &space->rule);
}

static short_rule shorten_rule(const tine_rule *rule)
{
    short_rule result = {.kind = UNUSUAL};
    if (rule->kind == TINE_RULE_ENTRY)
        return (short_rule){.kind = ENTRY};
    for (const tine_recovery *saved = rule->saved; saved < rule->saved + rule->count; saved++) {
        bool matters = saved->reg == FP || saved->reg == SP || saved->reg == rule->return_column;
        if (matters && (saved->kind != TINE_RECOVER_AT_CFA || saved->reg == SP ||
                        saved->offset > -(int)sizeof(uint64_t)))
            return result;
        if (matters)
            *(saved->reg == FP ? &result.fp : &result.pc) = saved->offset;
    }
    result.cfa = rule->cfa_offset;
    if (rule->kind == TINE_RULE_TABLE && result.pc)
        result.kind = rule->cfa_register == SP   ? FROM_SP
                      : rule->cfa_register == FP ? FROM_FP
                                                 : UNUSUAL;
    return result;
}

static inline cached_rule *entry_for(uint64_t pc)
{
    return &cache[pc * GOLDEN >> (64 - __builtin_ctz(CACHED_RULES))];
}

static inline uint64_t check_of(uint64_t pc, short_rule rule)
{
    return (pc * GOLDEN ^ rule.words[0]) + rule.words[1];
}

// The rule may be that of a library which has gone.
static inline bool look_up(uint64_t pc, short_rule *out)
{
    const cached_rule *entry = entry_for(pc);
    *out = (short_rule){.words = {LOAD(entry->words[0]), LOAD(entry->words[1])}};
    return LOAD(entry->check) == check_of(pc, *out);
}

// A false return address may lie in a gap between segments, and then it has no rule.
static uint32_t code_at(uint64_t pc, short_rule rule)
{
    uint64_t word = 0;
    if (rule.kind != MISSING)
        memcpy(&word, pointer((pc - 1) & -sizeof word), sizeof word);
    return (uint32_t)(word * GOLDEN >> 32);
}

__attribute__((noinline)) static short_rule learn_rule(const walk *w)
{
    short_rule rule = {.kind = MISSING};
    AUTO_WORKSPACE *space = take_workspace();
    if (!space)
        return rule;
    if (find_rule(w, space))
        rule = shorten_rule(&space->rule);
    cached_rule *entry = entry_for(w->pc);
    STORE(entry->words[0], rule.words[0]);
    STORE(entry->words[1], rule.words[1]);
    STORE(entry->tables, (uint32_t)(uintptr_t)w->object.dlfo_eh_frame);
    STORE(entry->code, code_at(w->pc, rule));
    STORE(entry->check, check_of(w->pc, rule));
    return rule;
}

// A missing rule has no code to be checked by, so it is looked for again.
static short_rule recall_rule(const walk *w)
{
    const cached_rule *entry = entry_for(w->pc);
    short_rule rule;
    bool is_current = look_up(w->pc, &rule) && rule.kind != MISSING &&
                      LOAD(entry->tables) == (uint32_t)(uintptr_t)w->object.dlfo_eh_frame &&
                      LOAD(entry->code) == code_at(w->pc, rule);
    return is_current ? rule : learn_rule(w);
}

static bool evaluate(walk *w, const workspace *space, int32_t position, const uint64_t *cfa,
                     uint64_t *out)
{
    tine_expression_context context = {&space->registers, &w->readable, sizeof *out, cfa};
    for (int i = 0; i < MOST_WINDOWS; i++) {
        enum tine_evaluation result =
            tine_expression_evaluate(space->rule.expressions, (uint32_t)position, &context, out);
        if (result != TINE_EVALUATION_NEEDS_MEMORY || !move_window(&w->readable, *out))
            return result == TINE_EVALUATED;
    }
    return false;
}

static bool recover(walk *w, const workspace *space, const tine_recovery *how, uint64_t cfa,
                    uint64_t *out)
{
    uint64_t place = cfa + (uint64_t)how->offset;
    bool is_expression =
        how->kind == TINE_RECOVER_AT_EXPRESSION || how->kind == TINE_RECOVER_EXPRESSION;
    if (is_expression && !evaluate(w, space, how->offset, &cfa, &place))
        return false;
    *out = place;
    if (how->kind == TINE_RECOVER_AT_CFA || how->kind == TINE_RECOVER_AT_EXPRESSION)
        return read_word(w, place, out);
    return is_expression || how->kind == TINE_RECOVER_CFA;
}

// For signal frames and realigned ones.
__attribute__((noinline)) static bool step_slowly(walk *w)
{
    AUTO_WORKSPACE *space = take_workspace();
    if (!space || !find_rule(w, space))
        return false;
    const tine_rule *rule = &space->rule;
    tine_registers *registers = &space->registers;
    registers->known = 0;
    tine_registers_set(registers, SP, w->sp);
    tine_registers_set(registers, FP, w->fp);
    uint64_t cfa = 0;
    if (tine_registers_have(registers, rule->cfa_register))
        cfa = registers->value[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    else if (rule->cfa_register != TINE_REGISTERS ||
             !evaluate(w, space, rule->cfa_offset, NULL, &cfa))
        return false;
    w->was_interrupted = rule->kind == TINE_RULE_SIGNAL;
    if (!w->was_interrupted && cfa <= w->sp)
        return false;
    w->sp = cfa;
    w->pc = 0;
    for (const tine_recovery *saved = rule->saved; saved < rule->saved + rule->count; saved++) {
        uint64_t *value = saved->reg == rule->return_column ? &w->pc
                          : saved->reg == FP                ? &w->fp
                          : saved->reg == SP                ? &w->sp
                                                            : NULL;
        if (value && !recover(w, space, saved, cfa, value) && value != &w->fp)
            return false;
    }
    w->pc &= ADDRESS_MASK;
    return w->pc;
}

__attribute__((always_inline)) static inline bool step(walk *w, short_rule rule)
{
    uint64_t cfa = (rule.kind == FROM_SP ? w->sp : w->fp) + (uint64_t)rule.cfa;
    if ((rule.kind != FROM_SP && rule.kind != FROM_FP) || cfa - w->sp > LARGEST_FRAME ||
        (int64_t)(cfa - w->sp) + TINE_MIN(rule.pc, rule.fp) < 0 ||
        (rule.fp && !read_word(w, cfa + (uint64_t)rule.fp, &w->fp)) ||
        !read_word(w, cfa + (uint64_t)rule.pc, &w->pc))
        return false;
    w->pc &= ADDRESS_MASK;
    w->sp = cfa;
    return true;
}

uint64_t tine_agent_hash_calls(const tine_agent_caller *caller, size_t count)
{
    walk w;
    w.pc = caller->pc, w.sp = caller->sp, w.fp = caller->fp;
    w.readable = known_around(w.sp);
    w.was_interrupted = false;
    uint64_t hash = w.sp * GOLDEN;
    for (;;) {
        hash = (hash ^ hash >> 32 ^ w.pc) * GOLDEN;
        if (--count == 0)
            return hash;
        short_rule rule;
        if (!look_up(w.pc, &rule)) {
            if (_dl_find_object(pointer(w.pc - 1), &w.object) != 0)
                return hash;
            rule = learn_rule(&w);
        }
        if (!step(&w, rule))
            return hash;
    }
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
    w.readable = known_around(w.sp);
    w.was_interrupted = false;
    *depth = 0;
    if (_dl_find_object(pointer(w.pc), &w.object) != 0)
        return TINE_STACK_NO_RULE;
    for (bool is_own = true;;) {
        short_rule rule = w.was_interrupted ? (short_rule){.kind = UNUSUAL} : recall_rule(&w);
        if (rule.kind == ENTRY)
            return TINE_STACK_EXACT;
        if (!(rule.kind == UNUSUAL ? step_slowly(&w) : step(&w, rule)))
            return TINE_STACK_NO_RULE;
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
