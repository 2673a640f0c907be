#include "profile/concurrency.h"

#include "profile/query_state.h"
#include "profile/timeline.h"

#include <math.h>

enum {
    STEP = 4000000,
    MOST_STEPS = 1 << 16
};

static void find_functions(tine_query *query, tine_thread_work *threads)
{
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, TINE_BY_THREAD, &buckets);
    TINE_AUTO_FREE const tine_bucket **hottest =
        tine_alloc(query->trace->threads.count, sizeof(void *));
    TINE_EACH (bucket, &buckets) {
        const tine_bucket **own = &hottest[bucket->point.thread.index];
        if (bucket->point.event.index == query->result->main_event.index &&
            (!*own || bucket->sum.weight > (*own)->sum.weight))
            *own = bucket;
    }
    for (size_t thread = 1; thread < query->trace->threads.count; thread++) {
        tine_path_id path = hottest[thread] ? hottest[thread]->point.path : (tine_path_id){0};
        for (; path.index; path = query->paths.items[path.index].caller) {
            tine_site site = tine_query_leaf(query, path);
            if (tine_site_is_program(query, &site) && !tine_function_is_of_language(site.function))
                threads[thread].function = site.function;
        }
    }
}

static void add_up_lives(const tine_trace *trace, tine_thread_work *threads)
{
    TINE_EACH (interval, &trace->intervals) {
        tine_thread_work *own = &threads[interval->thread.index];
        uint64_t length = interval->end - interval->start;
        own->first = own->last ? own->first : interval->start;
        own->last = interval->end;
        own->running += interval->state == TINE_STATE_RUNNING ? length : 0;
        own->ready += interval->state == TINE_STATE_READY ? length : 0;
    }
}

typedef struct {
    const tine_result *result;
    tine_bins steps;
    tine_thread_id loner;
} survey;

static double wanting(const tine_bins *steps, size_t step)
{
    const uint64_t *of = steps->bins[step].of;
    return (double)(of[TINE_BIN_RUNNING] + of[TINE_BIN_READY]) / (double)steps->bin_width;
}

static bool is_alone(const survey *s, size_t sample)
{
    const tine_samples *samples = &s->result->trace->samples;
    size_t step = (size_t)(TINE_MIN(samples->time[sample], s->steps.end - 1) / s->steps.bin_width);
    double spinning = (double)s->steps.bins[step].of[TINE_TIME_SPIN] / (double)s->steps.bin_width;
    return wanting(&s->steps, step) - spinning < 1.25 &&
           tine_time_kind_of(&s->result->kinds, samples->stack[sample]) == TINE_TIME_EFFECTIVE;
}

static bool is_loners(const void *context, size_t sample)
{
    const survey *s = context;
    return s->result->trace->samples.thread[sample].index == s->loner.index && is_alone(s, sample);
}

void tine_query_concurrency(tine_query *query, size_t cpus, tine_concurrency *out)
{
    const tine_trace *trace = query->trace;
    *out = (tine_concurrency){.threads = tine_alloc(trace->threads.count, sizeof *out->threads)};
    add_up_lives(trace, out->threads);
    find_functions(query, out->threads);

    survey s = {.result = query->result};
    size_t count = (size_t)TINE_MIN(trace->totals.elapsed / STEP + 1, MOST_STEPS);
    if (tine_query_bins(query, &(tine_bins_request){.bin_count = count}, &s.steps))
        abort(); // The result has times, and there is one lane.
    for (size_t step = 0; step < count; step++) {
        if (round(wanting(&s.steps, step)) <= (double)cpus)
            continue;
        out->oversubscribed += s.steps.bin_width;
        out->crowd += wanting(&s.steps, step) * (double)s.steps.bin_width;
    }
    out->crowd /= (double)TINE_MAX(out->oversubscribed, 1);

    for (size_t i = 0; i < trace->samples.count; i++) {
        if (trace->samples.event[i] != query->result->main_event.index || !is_alone(&s, i))
            continue;
        tine_thread_work *own = &out->threads[trace->samples.thread[i].index];
        own->alone += trace->samples.weight[i];
        out->alone += trace->samples.weight[i];
        if (own->alone > out->threads[s.loner.index].alone)
            s.loner = trace->samples.thread[i];
    }
    out->loner = s.loner;
    tine_query_hottest(query, is_loners, &s, &out->loner_hotspots);
    tine_bins_release(&s.steps);
}

void tine_concurrency_release(tine_concurrency *concurrency)
{
    free(TINE_TAKE(concurrency->threads));
    TINE_RELEASE(&concurrency->loner_hotspots);
}
