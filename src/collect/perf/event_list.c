#include "collect/event_list.h"

#include "collect/linux/refusal.h"
#include "collect/perf/events.h"
#include "collect/perf/streams.h"
#include "pmu/formula.h"
#include "pmu/metric.h"
#include "pmu/vendor_tables.h"

#define COPY(text) tine_arena_copy(&to->arena, text)

typedef struct {
    bool opens, takes_samples;
    const char *pmu;
} verdict;

static verdict try_event(const char *name, const char *options,
                         const tine_stream_settings *settings, tine_event_list *to)
{
    TINE_AUTO_FREE char *list = tine_format("%s%s", name, options);
    TINE_AUTO_STREAMS streams = {0};
    tine_error_free(tine_streams_resolve(&(const char *){list}, 1, settings, &streams));
    TINE_EACH (stream, &streams.list)
        if (!stream->why_not)
            return (verdict){true, stream->attr.sample_period,
                             stream->encoding.unit ? COPY(stream->encoding.unit->name) : NULL};
    return (verdict){0};
}

static const char *join(const char *const *names, tine_event_list *to)
{
    const char *text = "";
    for (; names && *names; names++)
        text = tine_arena_format(&to->arena, "%s%s%s", text, *text ? " " : "", *names);
    return text;
}

static void add_if_it_opens(const char *name, const tine_stream_settings *settings,
                            tine_event_list *to)
{
    const tine_generic_event *generic = tine_generic_event_named(name);
    if (generic && strcmp(generic->name, name) != 0)
        return;
    verdict found = try_event(name, ":optional", settings, to);
    found = found.opens ? found : try_event(name, ":optional:count", settings, to);
    if (found.opens)
        TINE_PUSH(&to->list, (tine_listed_event){COPY(name), found.pmu ? found.pmu : "software",
                                                 generic ? generic->summary : "",
                                                 join(generic ? generic->other_names : NULL, to),
                                                 !found.takes_samples});
}

static void add_metrics(const tine_pmu_machine *machine, tine_event_list *to)
{
    for (const tine_metric *metric = tine_metrics; metric->id; metric++) {
        bool exists = false;
        TINE_EACH (unit, &machine->units)
            exists |= unit->is_core && tine_formula_exists(unit->family, metric->id);
        if (exists)
            TINE_PUSH(&to->list,
                      (tine_listed_event){
                          tine_arena_format(&to->arena, "@%s", metric->id), "metric",
                          tine_arena_format(&to->arena, "the events for %s", metric->title), "",
                          false});
    }
}

static void add_untried(bool has_pmu, bool sees_kernel, tine_event_list *to)
{
    TINE_AUTO_TEXT_LIST pairs = {0};
    if (has_pmu)
        tine_vendor_tables_list(&pairs);
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        TINE_PUSH(&to->list, (tine_listed_event){COPY(pairs.items[i]), "libpfm4",
                                                 COPY(pairs.items[i + 1]), "", false});
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error *err = sees_kernel ? tine_tracepoints_list(&names) : NULL;
    if (err)
        TINE_PUSH(&to->gaps, tine_error_context(err, "no tracepoints"));
    TINE_EACH (name, &names)
        TINE_PUSH(&to->list, (tine_listed_event){COPY(*name), "tracepoint", "", "", false});
}

void tine_event_list_fill(bool is_long, tine_event_list *to)
{
    tine_refusal refusal = {.errnum = tine_perf_probe(0)};
    if (refusal.errnum) {
        tine_restrictions rules = tine_restrictions_read();
        TINE_PUSH(&to->gaps, tine_refusal_of_perf(&rules, &refusal));
        return;
    }
    tine_stream_settings settings = {.interval = TINE_MILLISECOND,
                                     .skips_stacks = true,
                                     .excludes_kernel = tine_perf_probe(TINE_PERF_KERNEL) != 0};
    TINE_AUTO_PMU_MACHINE machine = {0};
    tine_pmu_machine_read(&machine);
    TINE_AUTO_VEC tine_choices names = {0};
    tine_pmu_names(&machine, &names);
    TINE_EACH (name, &names)
        add_if_it_opens(*name, &settings, to);
    add_metrics(&machine, to);
    if (is_long)
        add_untried(machine.kinds_of_core, !settings.excludes_kernel, to);
    if (!machine.kinds_of_core)
        TINE_PUSH(&to->gaps, tine_pmu_absence());
    if (settings.excludes_kernel)
        TINE_PUSH(&to->gaps,
                  tine_error_remedy(tine_error_new(TINE_DENIED, "this user may not watch what "
                                                                "happens in the kernel"),
                                    "for tracepoints and context switches, run tine as root"));
}
