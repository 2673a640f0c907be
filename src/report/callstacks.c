// Bottom-up: each hot function, then each stack that leads to it, innermost caller first.
#include "report/grid_large.h"

enum {
    AHEAD = 48 // Lines, for prefetching.
};

// A group at depth 0; below that one frame of one of its stacks.
typedef struct {
    uint32_t source; // The row in the table of groups, or of stacks.
    uint32_t depth;
    tine_path_id path;
} line;

typedef struct {
    const tine_table *groups, *stacks;
    TINE_VEC(line) lines;
    // One path for each function, by its index, so that lines lead to few places in memory.
    tine_path_id *stand_ins;
} view;

static tine_grid_row line_row(const tine_grid *grid, size_t index)
{
    const view *v = grid->source;
    line at = v->lines.items[index];
    if (at.depth > 1)
        return (tine_grid_row){.point.path = at.path, .depth = at.depth};
    // The stacks of one function lie all over their table.
    line later = v->lines.items[TINE_MIN(index + AHEAD, v->lines.count - 1)];
    if (later.depth) {
        __builtin_prefetch(&v->stacks->rows.items[later.source]);
        __builtin_prefetch(tine_table_sums(v->stacks, later.source));
    }
    const tine_table *table = at.depth ? v->stacks : v->groups;
    tine_grid_row row = {.point = table->rows.items[at.source], .depth = at.depth};
    row.point.path = at.path;
    row.self = tine_table_sums(table, at.source);
    return row;
}

static tine_field get_hot(const tine_grid *grid, const tine_grid_column *column, size_t index,
                          tine_buffer *scratch)
{
    tine_grid_row row = grid->row(grid, index);
    return row.depth ? TINE_EMPTY
                     : tine_grid_key_field(column->key, grid->job->query, &row.point, scratch);
}

static tine_field get_caller(const tine_grid *grid, const tine_grid_column *column, size_t index,
                             tine_buffer *scratch)
{
    (void)column, (void)scratch;
    tine_grid_row row = grid->row(grid, index);
    if (!row.depth)
        return TINE_EMPTY;
    return TINE_TEXT(row.point.path.index
                         ? tine_query_leaf(grid->job->query, row.point.path).function->name
                         : "[No caller]");
}

// Past a stack's first line, nothing but the function tells lines apart.
static tine_likeness line_likeness(const tine_sheet *sheet, size_t index)
{
    const tine_grid *grid = sheet->source;
    line at = ((const view *)grid->source)->lines.items[index];
    uint32_t function = tine_query_leaf(grid->job->query, at.path).function_index;
    return at.depth > 1 ? (tine_likeness){2 * function + 1, 0}
                        : (tine_likeness){2 * function, grid->first_detail};
}

static void add_stack(view *v, const tine_query *query, uint32_t stack, bool is_only)
{
    tine_path_id path = tine_query_path(query, v->stacks->rows.items[stack].path).caller;
    if (!path.index && !is_only)
        TINE_PUSH(&v->lines, (line){stack, 1, path});
    for (uint32_t depth = 1; path.index; path = tine_query_path(query, path).caller) {
        tine_path_id *first = &v->stand_ins[tine_query_leaf(query, path).function_index];
        *first = first->index ? *first : path;
        TINE_PUSH(&v->lines, (line){stack, depth++, *first});
    }
}

typedef TINE_VEC(uint32_t) depth_list;

// A path comes after its caller's.
static uint32_t depth_of(const tine_query *query, depth_list *depths, tine_path_id path)
{
    TINE_EXTEND(depths, 1);
    for (tine_path_id at = {(uint32_t)depths->count}; at.index <= path.index; at.index++) {
        uint32_t depth = depths->items[tine_query_path(query, at).caller.index] + 1;
        TINE_PUSH(depths, depth);
    }
    return depths->items[path.index];
}

static tine_error *list_lines(view *v, tine_query *query, const tine_grouping *grouping,
                              size_t shown)
{
    enum {
        LINE_LIMIT = 1 << 26
    };
    // Chains each group's stacks, heaviest first. A link is one above a row.
    TINE_AUTO_MAP numbers = {0};
    TINE_AUTO_MAP heads = {0};
    TINE_AUTO_FREE uint32_t *next = tine_alloc(v->stacks->rows.count, sizeof *next);
    for (uint32_t stack = (uint32_t)v->stacks->rows.count; stack-- > 0;) {
        uint32_t group =
            tine_group_number(query, grouping, &v->stacks->rows.items[stack], &numbers);
        next[stack] = tine_map_get(&heads, group, 0);
        tine_map_set(&heads, group, 0, stack + 1);
    }
    TINE_AUTO_FREE uint32_t *firsts = tine_alloc(shown, sizeof *firsts);
    TINE_AUTO_VEC depth_list depths = {0};
    uint64_t count = shown;
    for (uint32_t row = 0; row < shown; row++) {
        uint32_t group = tine_group_number(query, grouping, &v->groups->rows.items[row], &numbers);
        for (uint32_t link = firsts[row] = tine_map_get(&heads, group, 0); link;
             link = next[link - 1]) {
            uint32_t depth = depth_of(query, &depths, v->stacks->rows.items[link - 1].path);
            count += depth > 1 ? depth - 1 : 1;
        }
    }
    if (count > LINE_LIMIT)
        return tine_error_remedy(
            tine_error_new(TINE_LIMIT, "the stacks come to over %d rows", LINE_LIMIT),
            "use -report top-down, which shares their frames, or -filter");
    TINE_RESERVE(&v->lines, count);
    for (uint32_t row = 0; row < shown; row++) {
        TINE_PUSH(&v->lines, (line){row, 0, v->groups->rows.items[row].path});
        for (uint32_t link = firsts[row]; link; link = next[link - 1])
            add_stack(v, query, link - 1, !next[firsts[row] - 1]);
    }
    return NULL;
}

static tine_error *write_view(const tine_report_job *job, const tine_grouping *grouping,
                              const view *v)
{
    TINE_AUTO_GRID grid = {.sheet = {.row_count = v->lines.count, .limits_top_rows = true},
                           .job = job,
                           .measures = &v->groups->measures,
                           .whole = v->groups->whole,
                           .row = line_row,
                           .source = v};
    tine_grid_make_tree(&grid);
    tine_grid_add_keys(&grid, grouping);
    TINE_EACH (column, &grid.columns)
        column->get = get_hot;
    tine_grid_add(&grid, "Function Stack", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL,
                  (tine_grid_column){.get = get_caller});
    grid.omits_kinds_of_time = true;
    tine_grid_add_sums(&grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
    tine_grid_add_details(&grid,
                          &(tine_grouping){.keys = {tine_key_named("function")}, .count = 1});
    tine_grid_share_details(&grid);
    grid.sheet.likeness = line_likeness;
    tine_report_explain_empty(job, v->groups->rows.count);
    return tine_grid_write_large(&grid);
}

static tine_error *write_callstacks(const tine_report_job *job)
{
    const tine_report_request *request = job->request;
    tine_grouping grouping = {.splits_by_cpu = job->grouping.splits_by_cpu};
    for (size_t i = 0; i < job->grouping.count; i++)
        if (job->grouping.keys[i]->level != TINE_KEY_STACK)
            grouping.keys[grouping.count++] = job->grouping.keys[i];
    if (!tine_grouping_has(&grouping, "function"))
        grouping.keys[grouping.count++] = tine_key_named("function");
    tine_grouping by_stack = grouping;
    by_stack.keys[by_stack.count++] = tine_key_named("callstack");

    TINE_AUTO(tine_table) groups = NULL;
    TINE_AUTO(tine_table) stacks = NULL;
    tine_error *err = tine_query_table(job->query, &grouping, &groups);
    if (err || (err = tine_query_table(job->query, &by_stack, &stacks)))
        return err;
    size_t shown = tine_grid_threshold(request, groups);
    if (request->limit && !request->sorts.count)
        shown = (size_t)TINE_MIN(shown, request->limit);
    TINE_AUTO_FREE tine_path_id *stand_ins =
        tine_alloc(tine_query_function_count(job->query), sizeof *stand_ins);
    view v = {.groups = groups, .stacks = stacks, .stand_ins = stand_ins};
    if (!(err = list_lines(&v, job->query, &grouping, shown)))
        err = write_view(job, &grouping, &v);
    TINE_RELEASE(&v.lines);
    return err;
}

const tine_report tine_report_callstacks = {
    .name = "callstacks",
    .summary = "bottom-up: each hot function with the stacks that lead to it",
    .abilities = TINE_REPORT_TABULAR | TINE_REPORT_THRESHOLD,
    .write = write_callstacks,
};
