// The call graph in gprof's layout: for each function its callers, itself, then its callees.
// Totals come from whole stacks, so recursion needs none of gprof's cycles.
#include "base/text.h"
#include "profile/statistics.h"
#include "profile/tree.h"
#include "report/format/shorten.h"
#include "report/grid.h"

#include <inttypes.h>

// In the order of an entry's lines.
enum relation {
    CALLER,
    ITSELF,
    CALLEE,
    GAP
};

typedef struct {
    uint32_t entry, row;
    enum relation relation;
    uint64_t self, total;
} line;

typedef struct {
    const tine_report_job *job;
    const tine_graph *graph;
    TINE_VEC(line) lines;
} view;

enum column {
    INDEX,
    SHARE,
    SELF,
    CHILDREN,
    NAME,
    NAME_INDEX,
    RELATION
};

static const char *name_of(const view *v, uint32_t row)
{
    return tine_query_leaf(v->job->query, v->graph->rows.items[row].path).function->name;
}

// gprof2dot takes a number only with a decimal point and without a unit.
static tine_field weight_field(const view *v, uint64_t weight)
{
    tine_field field = tine_grid_weight(v->job->result, v->job->result->main_event, weight);
    if (v->job->request->format != TINE_FORMAT_TEXT)
        return field;
    return TINE_NUMBER(field.kind == TINE_FIELD_SECONDS ? field.number : (double)weight);
}

static tine_field get(const tine_sheet *sheet, size_t row, size_t column, tine_buffer *scratch)
{
    static const char *const relations[] = {"caller", "function", "callee"};
    const view *v = sheet->source;
    const line *at = &v->lines.items[row];
    bool is_json = v->job->request->format == TINE_FORMAT_JSON;
    if (at->relation == GAP || (column <= SHARE && at->relation != ITSELF && !is_json))
        return TINE_EMPTY;
    switch (column) {
    case SHARE:
        return TINE_NUMBER(tine_percent(at->total, v->graph->whole->weight));
    case SELF:
        return weight_field(v, at->self);
    case CHILDREN:
        return weight_field(v, at->total - TINE_MIN(at->self, at->total));
    case NAME:
        return TINE_TEXT(name_of(v, at->row));
    case RELATION:
        return TINE_TEXT(relations[at->relation]);
    default:
        if (is_json)
            return TINE_ID((column == INDEX ? at->entry : at->row) + 1);
        tine_buffer_printf(scratch, "[%" PRIu32 "]", at->row + 1);
        return TINE_TEXT(tine_buffer_string(scratch));
    }
}

static uint32_t indent(const tine_sheet *sheet, size_t row)
{
    const view *v = sheet->source;
    return v->lines.items[row].relation == ITSELF ? 0 : 2;
}

static int in_order(const void *left, const void *right)
{
    const line *a = left, *b = right;
    if (a->entry != b->entry)
        return TINE_ORDER(a->entry, b->entry);
    if (a->relation != b->relation)
        return TINE_ORDER(a->relation, b->relation);
    return a->total != b->total ? TINE_ORDER(b->total, a->total) : TINE_ORDER(a->row, b->row);
}

static void list_lines(view *v, size_t entries)
{
    const tine_graph *graph = v->graph;
    size_t width = graph->measures.count;
    for (uint32_t row = 0; row < entries; row++) {
        TINE_PUSH(&v->lines, (line){row, row, ITSELF, graph->self.items[row * width].weight,
                                    graph->total.items[row * width].weight});
        if (v->job->request->format != TINE_FORMAT_JSON)
            TINE_PUSH(&v->lines, (line){.entry = row, .relation = GAP});
    }
    for (size_t i = 0; i < graph->calls.count; i++) {
        tine_call call = graph->calls.items[i];
        uint64_t self = graph->call_self.items[i * width].weight;
        uint64_t total = graph->call_total.items[i * width].weight;
        // gprof2dot fails on a callee that has no entry.
        if (call.caller >= entries || call.callee >= entries)
            continue;
        TINE_PUSH(&v->lines, (line){call.callee, call.caller, CALLER, self, total});
        TINE_PUSH(&v->lines, (line){call.caller, call.callee, CALLEE, self, total});
    }
    TINE_SORT(&v->lines, in_order);
}

typedef struct {
    const char *name;
    uint32_t row;
} named;

static int by_name(const void *left, const void *right)
{
    const named *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : TINE_ORDER(a->row, b->row);
}

static char *make_index(const view *v, size_t entries)
{
    TINE_AUTO_VEC TINE_VEC(named) names = {0};
    for (uint32_t row = 0; row < entries; row++)
        TINE_PUSH(&names, (named){name_of(v, row), row});
    TINE_SORT(&names, by_name);
    int width = TINE_MAX(snprintf(NULL, 0, "[%zu]", entries), (int)strlen("Index"));
    tine_buffer text = {0};
    tine_buffer_printf(&text, "\nIndex by function name\n\n%-*s  Function\n%-*s  --------\n", width,
                       "Index", width, "-----");
    TINE_EACH (each, &names) {
        char index[16];
        snprintf(index, sizeof index, "[%" PRIu32 "]", each->row + 1);
        tine_buffer_printf(&text, "%-*s  ", width, index);
        TINE_AUTO_BUFFER name = {0};
        tine_text_escape(&name, each->name);
        size_t room = v->job->request->width, taken = (size_t)width + 2;
        if (room)
            tine_shorten_symbol(&name, room - TINE_MIN(room, taken));
        tine_buffer_append(&text, name.items, name.count);
        TINE_PUSH(&text, '\n');
    }
    return tine_buffer_finish(&text);
}

static void add_columns(tine_sheet *sheet, const tine_report_job *job)
{
    tine_arena *arena = &sheet->arena;
    const char *metric = tine_grid_event_title(job->result, job->result->main_event, arena);
    tine_sheet_column(sheet, "Index", TINE_COLUMN_KEY);
    tine_sheet_column(sheet, tine_arena_format(arena, "%% %s:Total", metric), TINE_COLUMN_BRIEF);
    tine_sheet_column(sheet, tine_arena_format(arena, "%s:Self", metric), TINE_COLUMN_BRIEF);
    tine_sheet_column(sheet, tine_arena_format(arena, "%s:Children", metric), TINE_COLUMN_BRIEF);
    tine_sheet_column(sheet, "Name", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL | TINE_COLUMN_INDENTED);
    tine_sheet_column(sheet, job->request->format == TINE_FORMAT_JSON ? "Name Index" : "Index",
                      TINE_COLUMN_KEY);
    tine_sheet_column(sheet, "Relation", TINE_COLUMN_OPTIONAL);
}

static tine_error *write_gprof(const tine_report_job *job)
{
    TINE_AUTO(tine_graph) graph = NULL;
    tine_error *err = tine_query_graph(job->query, &job->grouping, &graph);
    if (err)
        return err;
    // The limit counts entries, not lines.
    tine_report_request request = *job->request;
    size_t entries =
        request.limit ? (size_t)TINE_MIN(request.limit, graph->rows.count) : graph->rows.count;
    request.limit = 0;
    tine_report_job whole = *job;
    whole.request = &request;

    view v = {.job = job, .graph = graph};
    list_lines(&v, entries);
    TINE_AUTO_FREE char *index = make_index(&v, entries);
    TINE_AUTO_SHEET sheet = {.row_count = v.lines.count, .get = get, .source = &v, .footer = index};
    sheet.depth = request.format == TINE_FORMAT_TEXT ? indent : NULL;
    add_columns(&sheet, job);
    tine_report_explain_empty(job, graph->rows.count);
    err = tine_sheet_write(&sheet, &whole);
    TINE_RELEASE(&v.lines);
    return err;
}

const tine_report tine_report_gprof_cc = {
    .name = "gprof-cc",
    .summary = "every function with its callers and callees, as gprof lays them out",
    .abilities = TINE_REPORT_FILTERS | TINE_REPORT_LIMITS,
    .write = write_gprof,
};
