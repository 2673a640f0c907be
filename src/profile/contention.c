#include "profile/contention.h"

#include "binary/code/marks.h"
#include "profile/query_state.h"

// The program's innermost call on a stack, and what lies between it and the end.
typedef struct {
    const tine_function *function;
    unsigned marks;
    bool is_in_runtime;
} blame;

static blame blame_for(const tine_query *query, tine_path_id path)
{
    enum {
        DEEPEST = 256
    };
    blame found = {0};
    for (size_t depth = 0; path.index && depth < DEEPEST; depth++) {
        tine_site site = tine_query_leaf(query, path);
        enum tine_frame_role role = query->result->roles[site.frame.index];
        if (tine_site_is_program(query, &site) && !tine_function_is_of_language(site.function)) {
            found.function = site.function;
            found.marks = query->result->symbols->frames.items[site.frame.index].marks;
            break;
        }
        found.is_in_runtime |= role == TINE_ROLE_OPENMP || role == TINE_ROLE_TBB;
        path = query->paths.items[path.index].caller;
    }
    return found;
}

typedef struct {
    tine_map numbers, shares;
    TINE_VEC(tine_contention) totals;
    TINE_VEC(uint64_t) share_times, largest_shares;
} ledger;

// What spins has no object, so its function stands for one.
static void enter(ledger *l, tine_object_id object, const tine_function *function, uint64_t time,
                  uint64_t count)
{
    uint32_t number = tine_map_intern(&l->numbers, object.index ? 0 : (uintptr_t)function,
                                      object.index, (uint32_t)l->numbers.count + 1);
    uint32_t share =
        tine_map_intern(&l->shares, (uintptr_t)function, number, (uint32_t)l->shares.count + 1);
    TINE_EXTEND(&l->totals, number);
    TINE_EXTEND(&l->largest_shares, number);
    TINE_EXTEND(&l->share_times, share);
    tine_contention *total = &l->totals.items[number - 1];
    *total = (tine_contention){object, total->function, total->time + time, total->count + count};
    l->share_times.items[share - 1] += time;
    if (function && l->share_times.items[share - 1] > l->largest_shares.items[number - 1]) {
        l->largest_shares.items[number - 1] = l->share_times.items[share - 1];
        total->function = function;
    }
}

static tine_contention close_ledger(ledger *l)
{
    tine_contention worst = {0};
    TINE_EACH (each, &l->totals)
        worst = each->time > worst.time ? *each : worst;
    tine_map_release(&l->numbers);
    tine_map_release(&l->shares);
    TINE_RELEASE(&l->totals);
    TINE_RELEASE(&l->share_times);
    TINE_RELEASE(&l->largest_shares);
    return worst;
}

tine_contentions tine_query_contentions(tine_query *query)
{
    const tine_waits *waits = &query->result->waits;
    ledger locks = {0}, barriers = {0}, all = {0};
    TINE_AUTO_VEC tine_buckets samples = {0};
    tine_query_sum(query, 0, &samples);
    TINE_EACH (bucket, &samples) {
        blame b = bucket->point.kind == TINE_TIME_SPIN ? blame_for(query, bucket->point.path)
                                                       : (blame){0};
        if (b.function && bucket->point.event.index == query->result->main_event.index &&
            (!b.is_in_runtime || b.marks & TINE_CODE_CALLS_LOCK))
            enter(&locks, (tine_object_id){0}, b.function, bucket->sum.weight, 0);
    }

    TINE_AUTO_VEC tine_buckets sleeps = {0};
    tine_query_sum(query, TINE_BY_OBJECT, &sleeps);
    TINE_EACH (bucket, &sleeps) {
        tine_point point = bucket->point;
        if (point.event.index != waits->events[TINE_WAIT_TIME].index || point.is_idle ||
            !point.object.index)
            continue;
        blame b = blame_for(query, point.path);
        enum tine_object_kind kind = waits->objects.items[point.object.index].kind;
        bool is_lock = b.is_in_runtime ? b.marks & TINE_CODE_CALLS_LOCK
                                       : kind == TINE_OBJECT_MUTEX || kind == TINE_OBJECT_RW_LOCK;
        enter(&all, point.object, b.function, bucket->sum.weight, bucket->sum.samples);
        if (is_lock || (kind == TINE_OBJECT_BARRIER && !b.is_in_runtime))
            enter(is_lock ? &locks : &barriers, point.object, b.function, bucket->sum.weight,
                  bucket->sum.samples);
    }
    return (tine_contentions){close_ledger(&locks), close_ledger(&barriers), close_ledger(&all)};
}
