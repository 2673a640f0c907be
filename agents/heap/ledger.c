#include "heap/ledger.h"

#include "collect/agents/heap_records.h"
#include "heap/shadow.h"

#include <pthread.h>
#include <stdlib.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define ADD(place, amount) __atomic_add_fetch(&(place), amount, __ATOMIC_RELAXED)

enum {
    MOST_THREADS = 1 << 16,
    KIND_BITS = 12,
    KINDS = 1 << KIND_BITS,
    PROBES = 8,
    TELLING_CALLS = 8, // Enough to get out of operator new and a container that is not inlined.
    // So many of a kind are all recorded; then one in two, one in three, ... for as many each.
    FIRST_QUOTA = 4096,
    LEAST_QUOTA = 16,
    RECORDS_TO_HALVE_QUOTA = 1 << 15,
    LARGEST_STRIDE = 1 << 24,
    LARGEST_DRIFT = 16 << 10, // Bytes by which a thread may leave the process's level out of date.
};

// Allocations with the same innermost calls, within a factor of two in size. They are cut into
// strides, and one at random in each stride stands for it. So a common kind does not thin a rare
// one.
typedef struct {
    uint32_t tag;
    uint32_t stride;
    uint32_t left, chosen; // Of the stride; one is recorded when they are equal.
    uint64_t seen;
} kind;

// A thread's own, and afterwards another's. Zeroed, as after a fork, it is new and free.
typedef struct {
    void *owner;
    uint64_t allocations, allocated, freed;
    int64_t drift;
    uint64_t peak, peak_time, timed_peak;
    uint64_t random;
    kind kinds[KINDS], crowds[64]; // A kind that finds no room joins the crowd of its size.
} ledger;

static uint64_t setting;
static struct {
    int64_t live;
    _Alignas(64) uint64_t records;
} * totals;
static void *ledgers[MOST_THREADS];
static pthread_key_t ending;
static _Thread_local ledger *own __attribute__((tls_model("initial-exec")));

static void publish(ledger *l)
{
    ADD(totals->live, l->drift);
    l->drift = 0;
}

static void give_up_ledger(void *value)
{
    ledger *l = value;
    if (l->owner != &own)
        return;
    publish(l);
    __atomic_store_n(&l->owner, NULL, __ATOMIC_RELEASE);
}

// A thread that frees after its last destructor keeps its ledger. That passes on with its stack.
__attribute__((noinline)) static ledger *take_ledger(void)
{
    for (size_t i = 0; i < MOST_THREADS; i++) {
        ledger *l = tine_pages_at(&ledgers[i], sizeof *l, true);
        if (!l)
            break;
        void *owner = LOAD(l->owner);
        if (owner == &own || (!owner && __sync_bool_compare_and_swap(&l->owner, NULL, &own))) {
            l->random += tine_agent_now();
            pthread_setspecific(ending, l);
            return own = l;
        }
    }
    return NULL;
}

static inline ledger *own_ledger(void)
{
    return own && LOAD(own->owner) == &own ? own : take_ledger();
}

static inline uint64_t level(const ledger *l)
{
    int64_t live = LOAD(totals->live) + l->drift;
    return live > 0 ? (uint64_t)live : 0;
}

static inline kind *find_kind(ledger *l, uint64_t place, size_t size)
{
    unsigned magnitude = 63 - (unsigned)__builtin_clzll(size | 1);
    uint64_t hash = (place + ((uint64_t)magnitude << 24)) * 0x9e3779b97f4a7c15u;
    uint32_t tag = (uint32_t)(hash >> (32 - KIND_BITS)) | 1;
    for (size_t i = 0; i < PROBES; i++) {
        kind *k = &l->kinds[((hash >> (64 - KIND_BITS)) + i) % KINDS];
        if (k->tag == tag || !k->tag) {
            k->tag = tag;
            return k;
        }
    }
    return &l->crowds[magnitude];
}

__attribute__((noinline)) static void begin_stride(ledger *l, kind *k)
{
    uint64_t halvings = LOAD(totals->records) / RECORDS_TO_HALVE_QUOTA;
    uint64_t quota = halvings < 16 ? FIRST_QUOTA >> halvings : 0;
    uint64_t stride = 1 + k->seen / (quota > LEAST_QUOTA ? quota : LEAST_QUOTA);
    k->left = k->stride = stride < LARGEST_STRIDE ? (uint32_t)stride : LARGEST_STRIDE;
    k->seen += k->stride;
    l->random = l->random * 6364136223846793005u + 1442695040888963407u;
    k->chosen = (uint32_t)((l->random >> 32) * k->stride >> 32);
}

// How many allocations this one stands for; 0 if another stands for it.
static inline uint32_t draw(ledger *l, const tine_agent_caller *caller, size_t size)
{
    kind *k = find_kind(l, tine_agent_hash_calls(caller, TELLING_CALLS), size);
    if (!k->left)
        begin_stride(l, k);
    return --k->left == k->chosen ? k->stride : 0;
}

// A lost record of a free would look like a leak, so the target waits for a collector that lags.
__attribute__((noinline)) static void report(enum tine_heap_record_type type,
                                             const tine_heap_record *record)
{
    if (!tine_agent_is_heard()) {
        __atomic_store_n(&setting, 0, __ATOMIC_RELAXED);
        return;
    }
    if (tine_agent_is_crowded())
        tine_agent_settle();
    if (type == TINE_HEAP_ALLOCATED) {
        ADD(totals->records, 1);
        tine_agent_send_with_stack(TINE_FAMILY_HEAP, type, record, sizeof *record);
    } else {
        tine_agent_send(TINE_FAMILY_HEAP, type, record, sizeof *record);
    }
}

static inline size_t strike_out(ledger *l, const void *block, uint8_t *shadow)
{
    shadow_entry entry = shadow_take(shadow);
    l->freed += entry.size;
    if ((l->drift -= (int64_t)entry.size) < -LARGEST_DRIFT)
        publish(l);
    if (entry.is_recorded)
        report(TINE_HEAP_FREED, &(tine_heap_record){(uintptr_t)block, entry.size, 0, level(l),
                                                    l->peak, l->peak_time});
    return entry.size;
}

void tine_ledger_add(const void *block, size_t size, const tine_agent_caller *caller)
{
    uint64_t wanted = LOAD(setting);
    if (!wanted || size < wanted >> TINE_HEAP_LEAST_SHIFT)
        return;
    ledger *l = own_ledger();
    uint8_t *shadow = shadow_of(block, true);
    if (!l || !shadow) {
        tine_agent_count_loss(TINE_FAMILY_HEAP);
        return;
    }
    if (*shadow) // It went back unseen, as from a signal handler.
        strike_out(l, block, shadow);
    l->allocations++;
    l->allocated += size;
    if ((l->drift += (int64_t)size) > LARGEST_DRIFT)
        publish(l);
    uint32_t count = wanted & TINE_HEAP_SAMPLES ? draw(l, caller, size) : 1;
    shadow_put(shadow, (shadow_entry){size, count});

    uint64_t live = level(l);
    bool is_peak = live > l->peak;
    l->peak = is_peak ? live : l->peak;
    if (count)
        report(TINE_HEAP_ALLOCATED, &(tine_heap_record){(uintptr_t)block, size, count, live,
                                                        l->peak, is_peak ? 0 : l->peak_time});
    // The clock costs as much as malloc, and a moment within 0.1% of the peak will do.
    if (is_peak && (count || live - l->timed_peak > live / 1024)) {
        l->peak_time = tine_agent_now();
        l->timed_peak = live;
    }
}

size_t tine_ledger_remove(const void *block)
{
    uint8_t *shadow = LOAD(setting) ? shadow_of(block, false) : NULL;
    ledger *l = shadow && *shadow ? own_ledger() : NULL;
    return l ? strike_out(l, block, shadow) : SIZE_MAX;
}

// Frees the pool that libstdc++ keeps for throwing exceptions without memory, which is no leak.
extern void release_cxx_pool(void) __asm__("_ZN9__gnu_cxx9__freeresEv") __attribute__((weak));

static void close_ledgers(int status, void *unused)
{
    (void)status, (void)unused;
    if (release_cxx_pool && LOAD(setting))
        release_cxx_pool();
    if (!__atomic_exchange_n(&setting, 0, __ATOMIC_RELAXED))
        return;
    tine_heap_record sum = {0};
    uint64_t freed = 0;
    for (size_t i = 0; i < MOST_THREADS && LOAD(ledgers[i]); i++) {
        ledger *l = LOAD(ledgers[i]);
        sum.count += LOAD(l->allocations);
        sum.size += LOAD(l->allocated);
        freed += LOAD(l->freed);
        if (LOAD(l->peak) > sum.peak) {
            sum.peak = LOAD(l->peak);
            sum.peak_time = LOAD(l->peak_time);
        }
    }
    sum.live = sum.size > freed ? sum.size - freed : 0;
    report(TINE_HEAP_EXITED, &sum);
}

// Without wiping, a child would count its parent's blocks as its own.
static void leave_child_out(void)
{
    setting = 0;
}

void tine_ledger_open(void)
{
    static void *page;
    uint64_t wanted = tine_agent_connect() ? tine_agent_setting(TINE_FAMILY_HEAP) : 0;
    if (!wanted || !(totals = tine_pages_fill(&page, sizeof *totals)) ||
        pthread_key_create(&ending, give_up_ledger) != 0)
        return;
    if (!tine_pages_are_wiped())
        pthread_atfork(NULL, NULL, leave_child_out);
    __atomic_store_n(&setting, wanted, __ATOMIC_RELEASE);
    report(TINE_HEAP_STARTED, &(tine_heap_record){0});
}

// A handler from before main runs after every destructor, and so sees what those free.
__attribute__((constructor)) static void arrange_closing(void)
{
    on_exit(close_ledgers, NULL);
}
