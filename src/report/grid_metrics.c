#include "report/grid_metrics.h"

#include "analysis/bottlenecks.h"

#include <math.h>
#include <strings.h>

tine_field tine_metric_field(const tine_metric *metric, double value)
{
    if (isnan(value))
        return TINE_UNMEASURED;
    if (metric->kind == TINE_METRIC_COUNT)
        return TINE_INTEGER((uint64_t)TINE_MIN(value + 0.5, 0x1p63));
    return metric->kind == TINE_METRIC_NUMBER ? TINE_NUMBER(value) : TINE_PERCENT(100 * value);
}

static tine_field get_metric(const tine_grid *grid, const tine_grid_column *column, size_t index,
                             tine_buffer *scratch)
{
    (void)scratch;
    tine_grid_row row = grid->row(grid, index);
    const tine_sum *sums = column->is_total ? row.total : row.self;
    const tine_metric *metric = &tine_metrics[column->measure];
    return tine_metric_field(metric,
                             sums ? tine_metric_evaluate(column->context, metric, sums) : NAN);
}

static bool lists_events(const tine_grid *grid)
{
    const char *name = grid->job->request->name;
    return name && strcasecmp(name, "hw-events") == 0;
}

unsigned tine_grid_event_flags(const tine_grid *grid, tine_event_id event)
{
    const tine_result *result = grid->job->result;
    if (!tine_result_is_hardware(result, event))
        return 0;
    return tine_result_is_of(result, TINE_EXPLORATION) && !lists_events(grid)
               ? TINE_COLUMN_UNMEASURED
               : TINE_COLUMN_BRIEF;
}

static const char *title_of(const tine_core_kind *kind, const tine_metric *metric,
                            tine_arena *arena)
{
    const char *title = metric->title;
    for (const tine_metric *above = metric; (above = tine_metric_parent(above));)
        if (tine_metric_is_sampled(kind, above))
            title = tine_arena_format(arena, "%s:%s", above->title, title);
    return kind->pmu ? tine_arena_format(arena, "%s (%s)", title, kind->pmu) : title;
}

void tine_grid_add_metrics(tine_grid *grid, const char *suffix, unsigned flags, bool is_total)
{
    if (grid->omits_other_events || grid->job->result->events.count < 2 ||
        (lists_events(grid) && grid->job->request->is_vtune))
        return;
    tine_arena *arena = &grid->sheet.arena;
    tine_core_kinds kinds = tine_core_kinds_find(grid->job->result, arena);
    TINE_EACH (kind, &kinds)
        for (const tine_metric *metric = tine_metrics; metric->id; metric++) {
            bool is_cpi = strcmp(metric->id, "cpi") == 0;
            if ((!is_cpi && (!metric->level || lists_events(grid))) ||
                !tine_metric_is_sampled(kind, metric))
                continue;
            unsigned own = metric->level > 1 ? TINE_COLUMN_UNMEASURED | TINE_COLUMN_BRIEF : 0;
            tine_grid_add(grid,
                          tine_arena_format(arena, "%s%s", title_of(kind, metric, arena), suffix),
                          flags | own | (kind->pmu ? TINE_COLUMN_EXPENDABLE : 0),
                          (tine_grid_column){.get = get_metric,
                                             .measure = (size_t)(metric - tine_metrics),
                                             .is_total = is_total,
                                             .context = kind});
        }
}
