#include "report/grid.h"

#include "base/text.h"
#include "profile/data.h"
#include "profile/statistics.h"
#include "profile/utilization.h"
#include "report/grid_metrics.h"

static tine_field get(const tine_sheet *sheet, size_t row, size_t column, tine_buffer *scratch)
{
    const tine_grid *grid = sheet->source;
    return grid->columns.items[column].get(grid, &grid->columns.items[column], row, scratch);
}

static uint32_t depth(const tine_sheet *sheet, size_t row)
{
    const tine_grid *grid = sheet->source;
    return grid->row(grid, row).depth;
}

void tine_grid_make_tree(tine_grid *grid)
{
    grid->sheet.depth = depth;
}

void tine_grid_add(tine_grid *grid, const char *title, unsigned flags, tine_grid_column column)
{
    grid->sheet.get = get;
    grid->sheet.source = grid;
    tine_sheet_column(&grid->sheet, title, flags);
    TINE_PUSH(&grid->columns, column);
}

void tine_grid_release(tine_grid *grid)
{
    tine_sheet_release(&grid->sheet);
    TINE_RELEASE(&grid->columns);
}

// Keys.

tine_field tine_grid_key_field(const tine_key *key, tine_query *query, const tine_point *point,
                               tine_buffer *scratch)
{
    return tine_grid_key_value(key, tine_key_text(key, query, point, scratch));
}

tine_field tine_grid_key_value(const tine_key *key, const char *text)
{
    if (!key->is_number || *text == '[')
        return TINE_TEXT(text);
    if (!*text)
        return TINE_EMPTY;
    uint64_t number = strtoull(text, NULL, 0);
    return text[1] == 'x' ? TINE_ADDRESS(number) : TINE_ID(number);
}

static tine_field get_key(const tine_grid *grid, const tine_grid_column *column, size_t row,
                          tine_buffer *scratch)
{
    tine_point point = grid->row(grid, row).point;
    return point.path.index ? tine_grid_key_field(column->key, grid->job->query, &point, scratch)
                            : TINE_EMPTY;
}

static tine_field get_detail(const tine_grid *grid, const tine_grid_column *column, size_t index,
                             tine_buffer *scratch)
{
    tine_grid_row row = grid->row(grid, index);
    const tine_key *key = column->key;
    tine_site site = tine_query_leaf(grid->job->query, row.point.path);
    bool has_none = row.point.is_unsampled;
    if (key->level == TINE_KEY_CODE)
        has_none = row.is_context || site.kind == TINE_SITE_MARKER;
    if (has_none || !row.point.path.index)
        return key->is_number ? TINE_EMPTY : TINE_TEXT("[Unknown]");
    tine_field *known = column->of_function ? &column->of_function[site.function_index] : NULL;
    if (known && known->kind != TINE_FIELD_EMPTY)
        return *known;
    tine_field field = tine_grid_key_field(key, grid->job->query, &row.point, scratch);
    if (known && (field.kind != TINE_FIELD_TEXT || !scratch->count))
        *known = field;
    return field;
}

unsigned tine_grid_key_flags(const tine_key *key, bool is_detail)
{
    bool is_symbol = strcmp(key->name, "function") == 0 || strcmp(key->name, "function-full") == 0;
    bool is_essential = strcmp(key->name, "function") == 0 || strcmp(key->name, "module") == 0;
    unsigned flags = is_symbol ? TINE_COLUMN_SYMBOL : 0;
    return flags | (!is_detail ? TINE_COLUMN_KEY : is_essential ? 0 : TINE_COLUMN_EXPENDABLE);
}

static bool has_title(const tine_grouping *grouping, const tine_key *key)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (strcmp(grouping->keys[i]->title, key->title) == 0)
            return true;
    return false;
}

void tine_grid_expand(const tine_grouping *grouping, tine_grouping *keys, tine_grouping *details)
{
    *keys = *details = (tine_grouping){0};
    for (size_t i = 0; i < grouping->count; i++) {
        const tine_key *key = grouping->keys[i];
        if (key->leading && !has_title(grouping, tine_key_named(key->leading)) &&
            !has_title(keys, tine_key_named(key->leading)))
            keys->keys[keys->count++] = tine_key_named(key->leading);
        keys->keys[keys->count++] = key;
    }
    for (size_t i = 0; i < grouping->count; i++) {
        const tine_key *key = grouping->keys[i];
        for (size_t j = 0; j < TINE_COUNT(key->trailing) && key->trailing[j]; j++) {
            const tine_key *detail = tine_key_named(key->trailing[j]);
            if (!has_title(keys, detail) && !has_title(details, detail))
                details->keys[details->count++] = detail;
        }
    }
}

static void add_key_columns(tine_grid *grid, const tine_grouping *grouping, bool is_detail)
{
    tine_grouping lists[2];
    tine_grid_expand(grouping, &lists[false], &lists[true]);
    for (size_t i = 0; i < lists[is_detail].count; i++) {
        const tine_key *key = lists[is_detail].keys[i];
        tine_grid_column column = {.get = is_detail ? get_detail : get_key, .key = key};
        if (is_detail && (tine_text_starts_with(key->name, "function") ||
                          tine_text_starts_with(key->name, "module")))
            column.of_function =
                tine_arena_alloc(&grid->sheet.arena, tine_query_function_count(grid->job->query),
                                 sizeof(tine_field));
        tine_grid_add(grid, key->title, tine_grid_key_flags(key, is_detail), column);
    }
}

void tine_grid_add_keys(tine_grid *grid, const tine_grouping *grouping)
{
    add_key_columns(grid, grouping, false);
}

void tine_grid_add_details(tine_grid *grid, const tine_grouping *grouping)
{
    add_key_columns(grid, grouping, true);
}

static tine_likeness likeness(const tine_sheet *sheet, size_t index)
{
    const tine_grid *grid = sheet->source;
    tine_grid_row row = grid->row(grid, index);
    if (row.is_context || !row.point.path.index)
        return (tine_likeness){0};
    return (tine_likeness){tine_query_leaf(grid->job->query, row.point.path).function_index,
                           grid->first_detail};
}

void tine_grid_share_details(tine_grid *grid)
{
    grid->first_detail = (uint32_t)grid->columns.count;
    while (grid->first_detail && grid->columns.items[grid->first_detail - 1].of_function)
        grid->first_detail--;
    grid->sheet.likeness = likeness;
}

// Measures.

static const char *const suffixes[] = {"", ":Self", ":Total"};

const char *tine_grid_title(const char *event, bool is_cpu_time, bool is_hardware,
                            tine_arena *arena)
{
    if (is_hardware)
        return tine_arena_format(arena, "Hardware Event Count:%s", event);
    return tine_arena_copy(arena, is_cpu_time ? "CPU Time" : *event ? event : "[Unknown]");
}

const char *tine_grid_event_title(const tine_result *result, tine_event_id event, tine_arena *arena)
{
    const tine_event *events = result->trace->events.items;
    bool is_cpu_time =
        event.index == result->main_event.index && tine_result_is_cpu_time(result, event);
    const char *title = tine_grid_title(events[event.index].name, is_cpu_time,
                                        tine_result_is_hardware(result, event), arena);
    // Two columns of one title would be one member in JSON.
    unsigned twins = 0;
    for (size_t i = 0; result->events.items[i].index != event.index; i++)
        twins += strcmp(events[result->events.items[i].index].name, events[event.index].name) == 0;
    return twins ? tine_arena_format(arena, "%s #%u", title, twins + 1) : title;
}

const char *tine_grid_cpu_title(uint16_t cpu, tine_arena *arena)
{
    return cpu == TINE_CPU_UNKNOWN ? "[Unknown]" : tine_arena_format(arena, "cpu_%u", cpu);
}

tine_field tine_grid_weight(const tine_result *result, tine_event_id event, uint64_t weight)
{
    return result->trace->events.items[event.index].unit == TINE_UNIT_NANOSECONDS
               ? TINE_SECONDS(weight)
               : TINE_INTEGER(weight);
}

static tine_sum sum_at(const tine_grid *grid, const tine_grid_column *column, size_t index)
{
    tine_grid_row row = grid->row(grid, index);
    const tine_sum *sums = column->is_total ? row.total : row.self;
    return sums ? sums[column->measure] : (tine_sum){0};
}

static tine_field get_sum(const tine_grid *grid, const tine_grid_column *column, size_t row,
                          tine_buffer *scratch)
{
    (void)scratch;
    tine_sum sum = sum_at(grid, column, row);
    const tine_measure *measure = &grid->measures->items[column->measure];
    if (column->show_as == TINE_SHOW_SAMPLES)
        return TINE_INTEGER(sum.samples);
    // The shares on each CPU, and those of each kind, add up to the share of all.
    uint64_t whole = grid->whole[measure->is_one_cpu || measure->part ? 0 : column->measure].weight;
    if (column->show_as == TINE_SHOW_PERCENT)
        return TINE_PERCENT(tine_percent(sum.weight, whole));
    return tine_grid_weight(grid->job->result, measure->event, sum.weight);
}

static tine_field get_unmeasured(const tine_grid *grid, const tine_grid_column *column, size_t row,
                                 tine_buffer *scratch)
{
    (void)grid, (void)column, (void)row, (void)scratch;
    return TINE_UNMEASURED;
}

// What no sample covers is of no known kind.
static tine_field get_part(const tine_grid *grid, const tine_grid_column *column, size_t row,
                           tine_buffer *scratch)
{
    return grid->row(grid, row).point.is_unsampled ? TINE_UNMEASURED
                                                   : get_sum(grid, column, row, scratch);
}

static tine_field get_absent_part(const tine_grid *grid, const tine_grid_column *column, size_t row,
                                  tine_buffer *scratch)
{
    tine_field field = get_part(grid, column, row, scratch);
    return (tine_field){.kind = field.kind};
}

tine_grouping tine_grid_split_time(const tine_report_job *job, const tine_grouping *grouping)
{
    tine_grouping split = *grouping;
    const tine_report_request *request = job->request;
    // Text has columns for the kinds only on request, or where some time is not effective.
    split.splits_by_kind = request->format != TINE_FORMAT_TEXT || request->is_vtune ||
                           request->columns.count || request->sorts.count ||
                           job->result->kinds.is_mixed;
    split.omits_absent_kinds = true;
    split.splits_by_band = job->result->waits.is_recorded;
    for (size_t i = 0; i < TINE_BANDS * TINE_COUNT(suffixes); i++) {
        TINE_AUTO_FREE char *title =
            tine_format("CPU Time:Effective Time:%s%s", tine_band_name(i % TINE_BANDS),
                        suffixes[i / TINE_BANDS]);
        split.splits_by_band |= tine_sheet_is_asked_for(job->request, title);
    }
    return split;
}

// 0 if there is none.
static size_t find_part(const tine_grid *grid, enum tine_measure_part part, unsigned which)
{
    for (size_t i = grid->measures->count; i-- > 0;)
        if (grid->measures->items[i].part == part && grid->measures->items[i].which == which)
            return i;
    return 0;
}

// Text has room for spin and overhead only where they matter.
static void add_kinds_of_time(tine_grid *grid, const char *suffix, unsigned flags,
                              tine_grid_column column)
{
    static const char *const kinds[TINE_TIME_KINDS] = {"Effective", "Spin", "Overhead"};
    tine_arena *arena = &grid->sheet.arena;
    for (enum tine_time_kind kind = 0; kind < TINE_TIME_KINDS; kind++) {
        const char *title = tine_arena_format(arena, "CPU Time:%s Time", kinds[kind]);
        column.measure = find_part(grid, TINE_PART_KIND, kind);
        column.get = column.measure ? get_part : get_unmeasured;
        if (!column.measure && find_part(grid, TINE_PART_KIND, TINE_TIME_EFFECTIVE))
            column.get = get_absent_part;
        bool matters = !*suffix && column.measure && kind != TINE_TIME_EFFECTIVE &&
                       tine_percent(grid->whole[column.measure].weight, grid->whole->weight) >= 5;
        tine_grid_add(grid, tine_arena_format(arena, "%s%s", title, suffix),
                      flags | (matters ? TINE_COLUMN_BRIEF : TINE_COLUMN_UNMEASURED), column);
        for (enum tine_band band = 0; kind == TINE_TIME_EFFECTIVE && band < TINE_BANDS; band++)
            if ((column.measure = find_part(grid, TINE_PART_BAND, band)))
                tine_grid_add(
                    grid, tine_arena_format(arena, "%s:%s%s", title, tine_band_name(band), suffix),
                    flags | TINE_COLUMN_UNMEASURED, column);
    }
}

void tine_grid_add_sums(tine_grid *grid, enum tine_grid_sums which, enum tine_show_as usual)
{
    const tine_result *result = grid->job->result;
    tine_arena *arena = &grid->sheet.arena;
    unsigned flags = which == TINE_GRID_PLAIN ? TINE_COLUMN_SELF : 0;
    enum tine_show_as show_as = grid->job->request->show_as ? grid->job->request->show_as : usual;

    for (size_t i = 0; i < grid->measures->count; i++) {
        const tine_measure *measure = &grid->measures->items[i];
        if (measure->part ||
            (grid->omits_other_events && measure->event.index != result->main_event.index))
            continue;
        const char *title = tine_grid_event_title(result, measure->event, arena);
        if (measure->is_one_cpu)
            title =
                tine_arena_format(arena, "%s:%s", title, tine_grid_cpu_title(measure->cpu, arena));
        tine_grid_column column = {
            .get = get_sum, .measure = i, .is_total = which == TINE_GRID_TOTAL, .show_as = show_as};
        tine_grid_add(grid, tine_arena_format(arena, "%s%s", title, suffixes[which]),
                      flags | (i ? tine_grid_event_flags(grid, measure->event) : 0) |
                          (which == TINE_GRID_PLAIN && measure->is_one_cpu ? TINE_COLUMN_BRIEF : 0),
                      column);
        if (!i && !grid->omits_kinds_of_time && tine_result_is_cpu_time(result, measure->event))
            add_kinds_of_time(grid, suffixes[which], flags, column);
    }
    tine_grid_add_metrics(grid, suffixes[which], flags, which == TINE_GRID_TOTAL);
}

// `is_total` of the column chooses the upper bound.
static tine_field get_bound(const tine_grid *grid, const tine_grid_column *column, size_t index,
                            tine_buffer *scratch)
{
    (void)scratch;
    tine_grid_row row = grid->row(grid, index);
    tine_bucket unsampled = {0};
    tine_query_unsampled(grid->job->query, &unsampled);
    tine_interval interval;
    const tine_result *result = grid->job->result;
    if (!row.self || tine_data_is_heap_event(result->data, result->main_event) ||
        !tine_share_interval(row.self, grid->whole, unsampled.sum.weight, &interval))
        return TINE_EMPTY;
    return TINE_PERCENT(100 * (column->is_total ? interval.high : interval.low));
}

void tine_grid_add_statistics(tine_grid *grid)
{
    const tine_result *result = grid->job->result;
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    bool repeats = grid->job->request->show_as == TINE_SHOW_PERCENT;
    tine_grid_add(grid, is_time ? "% of CPU Time" : "% of Total",
                  repeats ? TINE_COLUMN_OPTIONAL : TINE_COLUMN_FOR_TEXT,
                  (tine_grid_column){.get = get_sum, .show_as = TINE_SHOW_PERCENT});
    tine_grid_add(grid, "95% Low", TINE_COLUMN_OPTIONAL, (tine_grid_column){.get = get_bound});
    tine_grid_add(grid, "95% High", TINE_COLUMN_OPTIONAL,
                  (tine_grid_column){.get = get_bound, .is_total = true});
    tine_grid_add(grid, "Sample Count", TINE_COLUMN_OPTIONAL,
                  (tine_grid_column){.get = get_sum, .show_as = TINE_SHOW_SAMPLES});
}

size_t tine_grid_threshold(const tine_report_request *request, const tine_table *table)
{
    size_t count = 0;
    for (uint64_t covered = 0; count < table->rows.count; count++) {
        if (tine_threshold_is_reached(request, covered, table->whole->weight))
            break;
        covered += tine_table_sums(table, count)->weight;
    }
    return count;
}
