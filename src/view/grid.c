// A page of the rows of a tree that are visible, given which are open.
#include "report/grid.h"
#include "profile/statistics.h"
#include "view/job.h"
#include "view/parameters.h"

typedef struct {
    tine_view_job *job;
    tine_breakdown *tree;
    tine_kept_tree *kept;
    uint32_t top;     // The depth of the top rows.
    double threshold; // Rows of this weight start open.
    double any_share; // As do those with this part of any metric, unless it is 0.
    tine_map exceptions;
    const uint32_t *rows;
    tine_grid_getter *get_detail;
} view;

enum exception {
    OPENED = 1,
    CLOSED
};

static tine_error *read_exceptions(view *v, const char *name, enum exception exception)
{
    for (const char *at = tine_job_text(v->job, name); at && *at; at += *at == ',') {
        uint32_t depth;
        uint64_t id;
        if (!tine_branch_id_read(&at, &depth, &id) || (*at && *at != ','))
            return tine_error_new(TINE_USAGE, "%s takes the ids of rows, joined by commas", name);
        tine_map_set(&v->exceptions, id, depth, exception);
    }
    return NULL;
}

static bool weighs_any_metric(const view *v)
{
    return v->any_share && v->job->report.result->events.count > 1;
}

static const tine_sum *whole_of(tine_breakdown *tree)
{
    return tine_breakdown_sums(tree, 0) + tree->measures.count;
}

static bool is_heavy(const view *v, const tine_branch *branch)
{
    if ((double)branch->weight >= v->threshold)
        return true;
    size_t width = v->tree->measures.count, events = v->job->report.result->events.count;
    if (!weighs_any_metric(v))
        return false;
    const tine_sum *whole = whole_of(v->tree);
    const tine_sum *own =
        tine_breakdown_sums(v->tree, (uint32_t)(branch - v->tree->branches.items)) + width;
    for (size_t i = 0; i < events; i++)
        if (own[i].weight && (double)own[i].weight >= v->any_share * (double)whole[i].weight)
            return true;
    return false;
}

static enum tine_find find_of(const view *v, const tine_branch *branch)
{
    size_t index = (size_t)(branch - v->tree->branches.items);
    return index < v->kept->finds.count ? v->kept->finds.items[index] : TINE_FIND_NOTHING;
}

static bool is_open(const view *v, const tine_branch *branch)
{
    if (branch->depth < v->top)
        return true;
    enum exception exception = tine_map_get(&v->exceptions, branch->id, branch->depth);
    bool is_only_top_row = branch->depth == v->top && !v->tree->plan.grouping.count &&
                           v->tree->plan.kind != TINE_BREAKDOWN_TOTALS;
    return branch->has_children &&
           (exception ? exception == OPENED
                      : !branch->depth || is_only_top_row ||
                            find_of(v, branch) == TINE_FIND_BELOW || is_heavy(v, branch));
}

static bool is_searched_for(const view *v, const tine_branch *branch, const char *search,
                            tine_buffer *scratch)
{
    if (search && v->tree->plan.kind == TINE_BREAKDOWN_TOP_DOWN)
        return !branch->depth || find_of(v, branch);
    return !search || branch->depth != 1 ||
           tine_text_holds(tine_branch_name(v->job->report.query, branch, scratch), search);
}

// A level at a time, since the rows of a level can share a pass over the samples.
static tine_error *split_open_rows(view *v)
{
    const char *search = tine_job_text(v->job, "search");
    TINE_AUTO_BUFFER scratch = {0};
    TINE_AUTO_VEC tine_branch_list level = {0};
    bool is_deep = search && v->tree->plan.kind == TINE_BREAKDOWN_TOP_DOWN;
    TINE_AUTO_FREE bool *holds = is_deep ? tine_search_stacks(v->job->order, search) : NULL;
    v->kept->finds.count = 0;
    if (is_open(v, v->tree->branches.items))
        TINE_PUSH(&level, 0);
    while (level.count) {
        tine_error *err = tine_breakdown_split(v->tree, &level);
        if (err)
            return err;
        const tine_branch *branches = v->tree->branches.items;
        TINE_AUTO_VEC tine_branch_list below = {0};
        TINE_EACH (parent, &level)
            for (uint32_t i = 0; i < branches[*parent].child_count; i++)
                TINE_PUSH(&below, branches[*parent].first_child + i);
        if (is_deep && below.count)
            tine_search_branches(v->job, holds, &below, v->kept);
        if (weighs_any_metric(v) &&
            (err = tine_breakdown_prepare(v->tree, below.items, below.count)))
            return err;
        level.count = 0;
        TINE_EACH (at, &below)
            if (is_searched_for(v, &branches[*at], search, &scratch) && is_open(v, &branches[*at]))
                TINE_PUSH(&level, *at);
    }
    return NULL;
}

static void list_rows(const view *v, tine_branch_list *to)
{
    const char *search = tine_job_text(v->job, "search");
    TINE_AUTO_BUFFER scratch = {0};
    TINE_AUTO_VEC tine_branch_list pending = {0};
    TINE_PUSH(&pending, 0);
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        const tine_branch *branch = &v->tree->branches.items[index];
        if (!is_searched_for(v, branch, search, &scratch))
            continue;
        if (branch->depth >= v->top)
            TINE_PUSH(to, index);
        for (uint32_t i = is_open(v, branch) ? branch->child_count : 0; i-- > 0;)
            TINE_PUSH(&pending, branch->first_child + i);
    }
}

static const tine_branch *branch_at(const tine_grid *grid, size_t row)
{
    const view *v = grid->source;
    return &v->tree->branches.items[v->rows[row]];
}

static tine_grid_row get_row(const tine_grid *grid, size_t row)
{
    const view *v = grid->source;
    const tine_branch *branch = branch_at(grid, row);
    const tine_sum *sums = tine_breakdown_sums(v->tree, v->rows[row]);
    return (tine_grid_row){
        .point = branch->point, .self = sums, .total = sums + v->tree->measures.count};
}

static uint32_t get_depth(const tine_sheet *sheet, size_t row)
{
    const tine_grid *grid = sheet->source;
    return branch_at(grid, row)->depth - ((const view *)grid->source)->top;
}

static tine_field get_name(const tine_grid *grid, const tine_grid_column *column, size_t row,
                           tine_buffer *scratch)
{
    (void)column;
    return TINE_TEXT(tine_branch_name(grid->job->query, branch_at(grid, row), scratch));
}

static tine_field get_detail(const tine_grid *grid, const tine_grid_column *column, size_t row,
                             tine_buffer *scratch)
{
    const view *v = grid->source;
    return tine_branch_is_function(branch_at(grid, row)) ? v->get_detail(grid, column, row, scratch)
                                                         : TINE_EMPTY;
}

static const char *title_of_names(const view *v, tine_arena *arena)
{
    const tine_breakdown_plan *plan = &v->tree->plan;
    if (plan->kind == TINE_BREAKDOWN_TOP_DOWN)
        return "Function Stack";
    const char *title = plan->grouping.count ? plan->grouping.keys[0]->title : "Function";
    for (size_t i = 1; i < plan->grouping.count; i++)
        title = tine_arena_format(arena, "%s / %s", title, plan->grouping.keys[i]->title);
    return title;
}

// The columns are those of the report that the view is named for.
static void make_grid(view *v, const tine_sum *whole, tine_grid *grid)
{
    enum tine_breakdown_kind kind = v->tree->plan.kind;
    *grid = (tine_grid){.job = &v->job->report,
                        .measures = &v->tree->measures,
                        .whole = whole,
                        .row = get_row,
                        .source = v};
    grid->sheet.depth = get_depth;
    tine_grid_add(grid, title_of_names(v, &grid->sheet.arena),
                  TINE_COLUMN_KEY | TINE_COLUMN_INDENTED, (tine_grid_column){.get = get_name});
    if (kind == TINE_BREAKDOWN_BOTTOM_UP || kind == TINE_BREAKDOWN_TOTALS) {
        tine_grid_add_sums(grid, TINE_GRID_PLAIN, TINE_SHOW_VALUES);
        if (kind == TINE_BREAKDOWN_TOTALS)
            tine_grid_add_sums(grid, TINE_GRID_TOTAL, TINE_SHOW_VALUES);
        tine_grid_add_statistics(grid);
    } else {
        bool is_top_down = kind == TINE_BREAKDOWN_TOP_DOWN;
        grid->omits_kinds_of_time = !is_top_down;
        tine_grid_add_sums(grid, TINE_GRID_TOTAL,
                           is_top_down ? TINE_SHOW_PERCENT : TINE_SHOW_VALUES);
        tine_grid_add_sums(grid, TINE_GRID_SELF, TINE_SHOW_VALUES);
    }
    size_t first_detail = grid->columns.count;
    tine_grid_add_details(grid, &(tine_grouping){.keys = {tine_key_named("function")}, .count = 1});
    v->get_detail = grid->columns.items[first_detail].get;
    for (size_t i = first_detail; i < grid->columns.count; i++)
        grid->columns.items[i].get = get_detail;
}

static tine_error *sort_rows(view *v, tine_grid *grid, const tine_report_request *request,
                             tine_branch_list *rows)
{
    v->rows = rows->items;
    grid->sheet.row_count = rows->count;
    tine_error *err = NULL;
    TINE_EACH (sort, &request->sorts)
        if (!err && strcmp(sort->columns, grid->sheet.columns.items->title) != 0)
            err = tine_breakdown_prepare(v->tree, rows->items, rows->count);
    TINE_AUTO_LAYOUT layout = {0};
    if (err || (err = tine_layout_make(&grid->sheet, request, &layout)) || !layout.rows)
        return err;
    for (size_t i = 0; i < rows->count; i++)
        layout.rows[i] = rows->items[layout.rows[i]];
    memcpy(rows->items, layout.rows, rows->count * sizeof *rows->items);
    return NULL;
}

// The column whose whole title is all that the request sorts by, or else 0.
static size_t sole_sort_column(const tine_grid *grid, const tine_report_request *request)
{
    for (size_t i = 0; request->sorts.count == 1 && i < grid->sheet.columns.count; i++)
        if (strcmp(grid->sheet.columns.items[i].title, request->sorts.items->columns) == 0)
            return i;
    return 0;
}

// Every row's sums on every CPU would take seconds and gigabytes.
static tine_error *sort_rows_narrowly(const view *v, const tine_grid *wide, size_t column,
                                      tine_branch_list *rows)
{
    const tine_measure *measure = &v->tree->measures.items[wide->columns.items[column].measure];
    tine_report_request request = v->job->report_request;
    tine_sort sort = *request.sorts.items;
    request.sorts.items = &sort;
    request.sorts.count = 1;
    view narrow = *v;
    narrow.tree = tine_breakdown_narrow(v->tree, measure->is_one_cpu ? &measure->cpu : NULL);
    TINE_AUTO_GRID grid = {0};
    // Any whole gives shares the same order, and that of one CPU would take a pass over the
    // samples.
    make_grid(&narrow, measure->is_one_cpu ? wide->whole : whole_of(narrow.tree), &grid);
    for (size_t i = grid.columns.count; measure->is_one_cpu && i-- > 0;) {
        const tine_grid_column *each = &grid.columns.items[i],
                               *wanted = &wide->columns.items[column];
        if (each->get == wanted->get && !each->measure && each->is_total == wanted->is_total)
            sort.columns = grid.sheet.columns.items[i].title;
    }
    tine_error *err = sort_rows(&narrow, &grid, &request, rows);
    tine_breakdown_narrow_free(narrow.tree);
    return err;
}

// All that decides the rows and their order. Scrolling changes none of it.
static char *describe_rows(const tine_view_job *job)
{
    tine_buffer text = {0};
    TINE_EACH (value, &job->request->values) {
        const char *name = value->parameter->name;
        if (strcmp(name, "offset") != 0 && strcmp(name, "limit") != 0 && strcmp(name, "row") != 0)
            tine_buffer_printf(&text, "%s %zu %s", name, strlen(value->text), value->text);
    }
    return tine_buffer_finish(&text);
}

static tine_error *update_rows(view *v, tine_grid *grid, tine_kept_tree *kept)
{
    TINE_AUTO_FREE char *question = describe_rows(v->job);
    if (kept->rows_question && strcmp(kept->rows_question, question) == 0)
        return NULL;
    free(TINE_TAKE(kept->rows_question));
    kept->rows.count = 0;
    tine_error *err = split_open_rows(v);
    if (err)
        return err;
    list_rows(v, &kept->rows);
    const tine_report_request *request = &v->job->report_request;
    size_t column = v->tree->plan.grouping.splits_by_cpu ? sole_sort_column(grid, request) : 0;
    err = column ? sort_rows_narrowly(v, grid, column, &kept->rows)
                 : sort_rows(v, grid, request, &kept->rows);
    if (!err)
        kept->rows_question = TINE_TAKE(question);
    return err;
}

static void put_row(const view *v, const tine_layout *layout, size_t row)
{
    tine_printer *printer = &v->job->printer;
    const tine_branch *branches = v->tree->branches.items, *branch = &branches[v->rows[row]];
    tine_json_open(printer, '{');
    tine_put_branch(v->job, branch);
    tine_json_pair(printer, "depth", TINE_ID(branch->depth - v->top));
    tine_json_flag(printer, "has_children", branch->has_children);
    tine_json_flag(printer, "is_open", is_open(v, branch));
    const char *search = tine_job_text(v->job, "search");
    if (search)
        tine_json_flag(printer, "is_match",
                       branch->depth && tine_text_holds(tine_branch_name(v->job->report.query,
                                                                         branch, &printer->scratch),
                                                        search));
    tine_json_pair(printer, "share", TINE_PERCENT(tine_percent(branch->weight, branches->weight)));
    if (branch->depth)
        tine_put_filter(v->job, branch->key, &branch->point);
    else
        tine_json_pair(printer, "filter", TINE_EMPTY);
    for (size_t column = 0; column < layout->columns.count; column++)
        tine_json_pair(printer, tine_layout_column(layout, column)->title,
                       tine_layout_field(layout, row, column, &printer->scratch));
    tine_json_close(printer, '}');
}

static tine_error *put_row_index(const view *v, const tine_branch_list *rows)
{
    const char *text = tine_job_text(v->job, "row");
    uint32_t depth = 0;
    uint64_t id = 0;
    bool is_function = text && !strchr(text, '-');
    if (text &&
        (!(is_function ? tine_hex_read(&text, &id) : tine_branch_id_read(&text, &depth, &id)) ||
         *text))
        return tine_error_new(TINE_USAGE, "row takes the id of a row or of a function");
    tine_field index = TINE_EMPTY;
    for (size_t i = 0; text && !index.kind && i < rows->count; i++) {
        const tine_branch *branch = &v->tree->branches.items[rows->items[i]];
        if (is_function ? branch->depth == 1 && tine_branch_is_function(branch) &&
                              tine_function_lasting_id(v->job->order, branch->point.path) == id
                        : branch->id == id && branch->depth == depth)
            index = TINE_ID(i);
    }
    tine_json_pair(&v->job->printer, "row_index", index);
    return NULL;
}

// The units are those of the root, so that they are the same on every page.
static void put_columns(view *v, tine_layout layout)
{
    const uint32_t *rows = v->rows;
    v->rows = &(uint32_t){0};
    layout.row_count = 1;
    tine_json_columns(&v->job->printer, &layout);
    v->rows = rows;
}

static tine_error *put_page(view *v, tine_grid *grid, const tine_branch_list *rows)
{
    tine_view_job *job = v->job;
    tine_printer *printer = &job->printer;
    tine_report_request sorted = {.format = job->report_request.format};
    bool is_csv = sorted.format == TINE_FORMAT_CSV;
    size_t offset = is_csv ? 0 : (size_t)TINE_MIN(tine_job_integer(job, "offset"), rows->count);
    size_t count = is_csv ? rows->count
                          : (size_t)TINE_MIN(tine_job_integer(job, "limit"), rows->count - offset);
    v->rows = count ? rows->items + offset : NULL;
    grid->sheet.row_count = count;
    TINE_AUTO_LAYOUT layout = {0};
    tine_error *err = tine_breakdown_prepare(v->tree, v->rows, count);
    if (err || (err = tine_layout_make(&grid->sheet, &sorted, &layout)))
        return err;
    if (is_csv) {
        tine_csv_table(printer, &layout, TINE_EMPTY);
        return NULL;
    }
    tine_event_id lead = v->tree->plan.lead;
    tine_put_metric(job, lead);
    tine_json_pair(printer, "whole",
                   tine_grid_weight(job->report.result, lead, v->tree->branches.items->weight));
    tine_json_pair(printer, "row_count", TINE_ID(rows->count));
    tine_json_pair(printer, "offset", TINE_ID(offset));
    put_columns(v, layout);
    tine_json_member(printer, "rows");
    tine_json_open(printer, '[');
    for (size_t row = 0; row < count; row++)
        put_row(v, &layout, row);
    tine_json_close(printer, ']');
    return put_row_index(v, rows);
}

static tine_error *write_rows(view *v, tine_kept_tree *kept)
{
    TINE_AUTO_GRID grid = {0};
    make_grid(v, whole_of(v->tree), &grid);
    tine_error *err;
    if ((err = read_exceptions(v, "open", OPENED)) || (err = read_exceptions(v, "close", CLOSED)) ||
        (err = update_rows(v, &grid, kept)))
        return err;
    tine_report_explain_empty(&v->job->report, v->tree->branches.items->has_children);
    return put_page(v, &grid, &kept->rows);
}

static tine_error *write_grid(tine_view_job *job)
{
    tine_kept_tree *kept = NULL;
    tine_error *err = tine_view_grid_tree(job, job->request->view->name, &kept);
    if (err)
        return err;
    tine_value expand = tine_view_value(job->request, "expand");
    double whole = (double)kept->breakdown->branches.items->weight;
    view v = {job, kept->breakdown, kept,
              .top = kept->breakdown->plan.kind != TINE_BREAKDOWN_TOP_DOWN,
              .threshold = expand.text && whole > 0 ? whole * expand.number / 100 : 2 * whole + 1};
    v.any_share = tine_job_integer(job, "expand-any") ? expand.number / 100 : 0;
    err = write_rows(&v, kept);
    tine_map_release(&v.exceptions);
    return err;
}

static const tine_parameter common[] = {
    TINE_TAKES_TABLE,
    TINE_TAKES_FLAG("per-cpu"),
    TINE_TAKES_TEXT("metric"),
    TINE_TAKES_TEXT("search"),
    TINE_TAKES_NUMBER("expand", NULL, 100),
    TINE_TAKES_FLAG("expand-any"),
    TINE_TAKES_TEXT("open"),
    TINE_TAKES_TEXT("close"),
    TINE_TAKES_TEXT("row"),
    TINE_TAKES_INTEGER("offset", 0, 0),
    TINE_TAKES_INTEGER("limit", 200, 10000),
    {0},
};
static const tine_parameter total[] = {TINE_TAKES_FLAG("total"), {0}};
static const tine_parameter function[] = {TINE_TAKES_TEXT("function"), {0}};

const tine_view tine_view_bottom_up = {"bottom-up", {common, total}, true, .write = write_grid};
const tine_view tine_view_top_down = {"top-down", {common}, true, .write = write_grid};
const tine_view tine_view_callers = {"callers", {common, function}, true, .write = write_grid};
const tine_view tine_view_callees = {"callees", {common, function}, true, .write = write_grid};
