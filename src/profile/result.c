#include "profile/result.h"

#include "base/text.h"
#include "profile/data.h"
#include "trace/counters.h"

#include <ctype.h>
#include <inttypes.h>

bool tine_event_is_called(const tine_event *event, const char *text)
{
    const char *name = event->name;
    for (; *name &&
           (tolower((uint8_t)*name) == tolower((uint8_t)*text) || (*name == ' ' && *text == '-'));
         name++)
        text++;
    return !*name && !*text;
}

bool tine_result_is_cpu_time(const tine_result *result, tine_event_id event)
{
    // perf adds modifiers after a colon. "cpu" is pprof's name.
    static const char *const clocks[] = {"cpu-clock", "task-clock", "cpu"};
    if (!event.index)
        return result->trace->events.count == 1; // The collection ended before naming its event.
    const tine_event *described = &result->trace->events.items[event.index];
    size_t size = strcspn(described->name, ":/");
    for (size_t i = 0; i < TINE_COUNT(clocks); i++)
        if (strlen(clocks[i]) == size && strncmp(described->name, clocks[i], size) == 0)
            return described->unit == TINE_UNIT_NANOSECONDS;
    return false;
}

bool tine_result_is_hardware(const tine_result *result, tine_event_id event)
{
    // What folded stacks and pprof count, which says nothing of its source.
    static const char *const plain[] = {
        "", "samples", "count", "goroutine", "contentions", "alloc_objects", "inuse_objects"};
    const tine_event *described = &result->trace->events.items[event.index];
    for (size_t i = 0; i < TINE_COUNT(plain); i++)
        if (strcmp(described->name, plain[i]) == 0)
            return false;
    return described->unit == TINE_UNIT_EVENTS && !tine_waits_has_event(&result->waits, event) &&
           !tine_data_has_event(result->data, event);
}

static tine_event_id choose_main_event(const tine_result *result, const uint64_t *samples)
{
    if (result->data->events[TINE_DATA_ALLOCATED].index)
        return result->data->events[TINE_DATA_ALLOCATED];
    tine_event_id best = {0};
    int best_rank = -1;
    for (tine_event_id id = {1}; id.index < result->trace->events.count; id.index++) {
        int rank = 2 * (samples[id.index] > 0) + tine_result_is_cpu_time(result, id);
        if (rank > best_rank) {
            best = id;
            best_rank = rank;
        }
    }
    return best;
}

static void survey_samples(tine_result *result)
{
    const tine_trace *trace = result->trace;
    TINE_AUTO_FREE uint64_t *weights = tine_alloc(trace->events.count, sizeof *weights);
    TINE_AUTO_FREE uint64_t *samples = tine_alloc(trace->events.count, sizeof *samples);
    TINE_AUTO_FREE bool *ran = tine_alloc(TINE_CPU_UNKNOWN + 1, sizeof *ran);
    const tine_samples all = trace->samples;
    for (size_t i = 0; i < all.count;) { // A run of one event at a time, summed in a register.
        size_t first = i, event = all.event[i];
        uint64_t weight = 0;
        for (; i < all.count && all.event[i] == event; i++) {
            weight += all.weight[i];
            ran[all.cpu[i]] = true;
        }
        weights[event] += weight;
        samples[event] += i - first;
    }
    for (size_t i = 0; i < all.count && !result->has_times; i++)
        result->has_times = all.time[i] > 0;
    result->has_times = trace->totals.elapsed && (result->has_times || !trace->samples.count);
    TINE_EACH (interval, &trace->intervals)
        ran[interval->cpu] |= interval->cpu != TINE_CPU_UNKNOWN;
    for (uint32_t cpu = 0; cpu <= TINE_CPU_UNKNOWN; cpu++)
        if (ran[cpu])
            TINE_PUSH(&result->cpus, (uint16_t)cpu);

    result->main_event = choose_main_event(result, samples);
    TINE_PUSH(&result->events, result->main_event);
    TINE_EACH (counter, &trace->counters) // That it never happened is an answer too.
        samples[counter->event.index] += counter->event.index && counter->last.running;
    for (tine_event_id id = {0}; id.index < trace->events.count; id.index++)
        if ((samples[id.index] || tine_data_has_event(result->data, id)) &&
            id.index != result->main_event.index)
            TINE_PUSH(&result->events, id);

    result->sampled = weights[result->main_event.index];
    uint64_t accounted = trace->totals.user_cpu + trace->totals.system_cpu;
    if (trace->totals.flags & TINE_TOTALS_HAS_CPU && accounted > result->sampled &&
        tine_result_is_cpu_time(result, result->main_event))
        result->unsampled = accounted - result->sampled;
}

static void find_active_ranges(tine_result *result)
{
    uint64_t elapsed = result->trace->totals.elapsed;
    tine_active_range range = {0};
    bool is_paused = false;
    TINE_EACH (mark, &result->trace->marks) {
        if (mark->kind != (is_paused ? TINE_MARK_RESUME : TINE_MARK_PAUSE))
            continue;
        uint64_t time = TINE_MIN(TINE_MAX(mark->time, range.end), elapsed);
        if (is_paused)
            range = (tine_active_range){time, time, range.before + range.end - range.begin};
        range.end = time;
        if (!is_paused)
            TINE_PUSH(&result->active, range);
        is_paused = !is_paused;
    }
    range.end = elapsed;
    if (!is_paused)
        TINE_PUSH(&result->active, range);
}

uint64_t tine_result_active_until(const tine_result *result, uint64_t time)
{
    const tine_active_range *range = result->active.items;
    for (size_t count = result->active.count; count > 1; count -= count / 2)
        range += range[count / 2].begin <= time ? count / 2 : 0;
    return range->before + TINE_MIN(TINE_MAX(time, range->begin), range->end) - range->begin;
}

tine_result *tine_result_assemble(const char *dir, tine_manifest *manifest, tine_trace *trace,
                                  tine_symbols *symbols)
{
    tine_result *result = TINE_NEW(tine_result);
    result->dir = tine_copy(dir);
    result->manifest = manifest;
    result->trace = trace;
    result->symbols = symbols;
    result->data = tine_data_survey(result);
    survey_samples(result);
    result->roles = tine_frame_roles(trace, symbols);
    tine_waits_survey(trace, symbols, result->roles, &result->waits);
    for (enum tine_wait_measure measure = 0; measure < TINE_WAIT_MEASURES; measure++)
        if (result->waits.events[measure].index)
            TINE_PUSH(&result->events, result->waits.events[measure]);
    find_active_ranges(result);
    tine_task_places_find(trace, &result->tags, &result->task_places);
    tine_teams_find(trace, symbols, result->roles, &result->teams);
    result->kinds = tine_time_kinds_find(trace, symbols, result->roles);
    return result;
}

tine_error *tine_result_open(const char *dir, tine_result **out)
{
    TINE_AUTO(tine_manifest) manifest = NULL;
    TINE_AUTO(tine_trace) trace = NULL;
    tine_symbols *symbols = NULL;
    tine_error *err;
    if ((err = tine_manifest_read(dir, &manifest)) ||
        (err = tine_trace_read(dir, TINE_TRACE_WHOLE, &trace)) ||
        (err = tine_symbols_load(dir, trace, &symbols)))
        return err;
    *out = tine_result_assemble(dir, TINE_TAKE(manifest), TINE_TAKE(trace), symbols);
    return NULL;
}

void tine_result_free(tine_result *result)
{
    if (!result)
        return;
    TINE_RELEASE(&result->events);
    TINE_RELEASE(&result->cpus);
    TINE_RELEASE(&result->active);
    free(result->roles);
    free(result->kinds.of_stack);
    tine_data_free(result->data);
    tine_tags_release(&result->tags);
    tine_task_places_release(&result->task_places);
    tine_teams_release(&result->teams);
    tine_waits_release(&result->waits);
    tine_symbols_free(result->symbols);
    tine_trace_free(result->trace);
    tine_manifest_free(result->manifest);
    free(result->dir);
    free(result);
}

const char *tine_result_state(const tine_result *result)
{
    if (result->trace->is_live)
        return "live";
    return result->trace->totals.ending == TINE_ENDING_NONE ? "unfinished" : "finished";
}

// A collector that has described this many objects gives each further kind one that has neither
// address nor name. The kinds below have one or the other until then.
static void note_merged_objects(const tine_trace *trace, tine_text_list *to)
{
    enum {
        KINDS = 1 << TINE_OBJECT_FUTEX | 1 << TINE_OBJECT_MUTEX | 1 << TINE_OBJECT_SEMAPHORE |
                1 << TINE_OBJECT_JOIN | 1 << TINE_OBJECT_FILE | 1 << TINE_OBJECT_SOCKET |
                1 << TINE_OBJECT_PIPE | 1 << TINE_OBJECT_POLL | 1 << TINE_OBJECT_CALL
    };
    for (size_t id = TINE_OBJECTS_TOLD_APART + 1; id < trace->objects.count; id++) {
        const tine_wait_object *object = &trace->objects.items[id];
        if (!object->address && !*object->name && KINDS >> object->kind & 1) {
            TINE_PUSH(to, tine_format("threads waited on over %d objects, so the later ones have "
                                      "no names and share a row for each kind; collect for a "
                                      "shorter time",
                                      TINE_OBJECTS_TOLD_APART));
            return;
        }
    }
}

void tine_result_caveats(const tine_result *result, tine_text_list *to)
{
    const tine_trace *trace = result->trace;
    if (trace->is_live)
        TINE_PUSH(to, tine_format("%s is live: it is still being collected, and this shows the "
                                  "samples written so far",
                                  result->dir));
    else if (trace->totals.ending == TINE_ENDING_NONE)
        TINE_PUSH(to, tine_format("%s is unfinished: the collection did not end properly, and this "
                                  "shows the samples written until then",
                                  result->dir));
    if (trace->damaged_bytes)
        TINE_PUSH(to,
                  tine_format("%s is damaged: %" PRIu64 " of the trace's %" PRIu64
                              " bytes, from offset %" PRIu64
                              " on, could not be read, and the samples in them are missing",
                              result->dir, trace->damaged_bytes, trace->size, trace->first_damage));
    if (result->symbols->damage && *result->symbols->damage)
        TINE_PUSH(to, tine_format("%s has damaged symbols (%s), so the names come from the "
                                  "binaries as they are now; tine finalize stores them again",
                                  result->dir, result->symbols->damage));
    tine_waits_caveats(&result->waits, to);
    note_merged_objects(trace, to);
    tine_data_caveats(result->data, to);
}

tine_error *tine_result_check_waits(const tine_result *result)
{
    if (result->waits.is_recorded)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_NOT_FOUND, "%s has no record of waits", result->dir),
        "collect with: tine -collect threading -- PROGRAM");
}

void tine_result_warn(const tine_result *result, tine_progress *progress)
{
    TINE_AUTO_TEXT_LIST caveats = {0};
    tine_result_caveats(result, &caveats);
    TINE_EACH (caveat, &caveats)
        tine_progress_notice(progress, "%s", *caveat);
}
