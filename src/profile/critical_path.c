#include "profile/critical_path.h"

static const tine_note *note_on_wakers(const tine_result *result)
{
    TINE_EACH (note, &result->trace->notes)
        if (strstr(note->text, "who woke whom") && *note->remedy)
            return note;
    return NULL;
}

void tine_result_warn_of_wakers(const tine_result *result, tine_progress *progress)
{
    const tine_note *note = note_on_wakers(result);
    if (note)
        tine_progress_notice(progress, "%s; %s", note->text, note->remedy);
}

tine_error *tine_result_check_wakers(const tine_result *result)
{
    tine_error *err = tine_result_check_waits(result);
    if (err || result->waits.has_wakers)
        return err;
    err = tine_error_new(TINE_NOT_FOUND, "%s does not say who woke whom", result->dir);
    const tine_note *note = note_on_wakers(result);
    if (note)
        return tine_error_remedy(err, "%s", note->remedy);
    return tine_error_remedy(err, "use the perf collector as root, with "
                                  "wait-stacks=auto: sudo tine -collect threading -- PROGRAM");
}

// The last of the thread's intervals that starts before `time`, or NULL.
static const tine_thread_interval *interval_before(const tine_trace *trace, tine_thread_id thread,
                                                   uint64_t time)
{
    tine_thread_life life = tine_trace_life(trace, thread);
    size_t low = TINE_BISECT(at, 0, life.count, life.items[at].start < time);
    return low ? &life.items[low - 1] : NULL;
}

// When a collection is stopped all threads end at once. The one that was active last stands for
// them.
static const tine_thread_interval *find_end(const tine_trace *trace)
{
    const tine_thread_interval *best = NULL;
    uint64_t best_activity = 0;
    for (tine_thread_id id = {0}; id.index < trace->threads.count; id.index++) {
        const tine_thread_interval *last = interval_before(trace, id, UINT64_MAX);
        uint64_t activity = !last ? 0 : last->state == TINE_STATE_BLOCKED ? last->start : last->end;
        if (last && (!best || last->end > best->end ||
                     (last->end == best->end && activity > best_activity))) {
            best = last;
            best_activity = activity;
        }
    }
    return best;
}

static void walk_back(const tine_trace *trace, tine_critical_path *path)
{
    const tine_thread_interval *at = find_end(trace);
    uint64_t time = UINT64_MAX;
    // Only a forged trace, with threads that wake each other at one instant, uses up the budget.
    for (size_t budget = 2 * trace->intervals.count; at && budget; budget--) {
        uint64_t end = TINE_MIN(time, at->end);
        bool crosses = at->waker.index && at->woken && at->woken <= end;
        time = crosses ? TINE_MAX(at->woken, at->start) : at->start;
        if (time < end)
            TINE_PUSH(&path->steps,
                      (tine_critical_step){time, end, (size_t)(at - trace->intervals.items)});
        path->states[at->state] += end - time;
        at = interval_before(trace, crosses ? at->waker : at->thread, time);
    }
}

tine_critical_path *tine_critical_path_find(const tine_result *result)
{
    const tine_trace *trace = result->trace;
    tine_critical_path *path = TINE_NEW(tine_critical_path);
    walk_back(trace, path);
    tine_critical_step *steps = path->steps.items;
    for (size_t i = 0, count = path->steps.count; i < count / 2; i++) {
        tine_critical_step later = steps[i];
        steps[i] = steps[count - 1 - i];
        steps[count - 1 - i] = later;
    }
    for (uint32_t i = 0; i < path->steps.count; i++)
        tine_map_set(&path->places, steps[i].interval, 0, i + 1);
    for (size_t i = 0; i < trace->samples.count; i++)
        if (trace->samples.event[i] == result->main_event.index &&
            tine_critical_path_has_sample(path, trace, i))
            path->sampled += trace->samples.weight[i];
    return path;
}

void tine_critical_path_free(tine_critical_path *path)
{
    if (!path)
        return;
    TINE_RELEASE(&path->steps);
    tine_map_release(&path->places);
    free(path);
}

static int by_span(const void *key, const void *item)
{
    uint64_t time = *(const uint64_t *)key;
    const tine_critical_step *step = item;
    return time < step->start ? -1 : time >= step->end;
}

bool tine_critical_path_has_sample(const tine_critical_path *path, const tine_trace *trace,
                                   size_t sample)
{
    const tine_critical_step *step = path->steps.count
                                         ? bsearch(&trace->samples.time[sample], path->steps.items,
                                                   path->steps.count, sizeof *step, by_span)
                                         : NULL;
    return step && trace->intervals.items[step->interval].thread.index ==
                       trace->samples.thread[sample].index;
}
