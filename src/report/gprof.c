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
    uint32_t call; // For a caller and a callee.
} line;

typedef struct {
    const tine_report_job *job;
    const tine_graph *graph;
    TINE_VEC(line) lines;
    const char **names; // By row.
    size_t first_cpu;   // The first measure that is of one CPU. All the rest are too.
} view;

// Each CPU has a column for self and one for children, before NAME.
enum column {
    INDEX,
    SHARE,
    SELF,
    CHILDREN,
    NAME,
    NAME_INDEX,
    RELATION
};

static size_t split_columns(const view *v)
{
    return 2 * (v->graph->measures.count - v->first_cpu);
}

// gprof2dot takes a number only with a decimal point and without a unit.
static tine_field weight_field(const view *v, uint64_t weight)
{
    tine_field field = tine_grid_weight(v->job->result, v->job->result->main_event, weight);
    if (v->job->request->format != TINE_FORMAT_TEXT)
        return field;
    return TINE_NUMBER(field.kind == TINE_FIELD_SECONDS ? field.number : (double)weight);
}

static tine_field get_sum(const view *v, const line *at, size_t column, size_t measure)
{
    const tine_graph *graph = v->graph;
    bool is_call = at->relation != ITSELF;
    size_t place = (is_call ? at->call : at->row) * graph->measures.count + measure;
    uint64_t self = (is_call ? graph->call_self.items : graph->self.items)[place].weight;
    uint64_t total = (is_call ? graph->call_total.items : graph->total.items)[place].weight;
    if (column == SHARE)
        return TINE_NUMBER(tine_percent(total, graph->whole->weight));
    return weight_field(v, column == SELF ? self : total - TINE_MIN(self, total));
}

static tine_field get(const tine_sheet *sheet, size_t row, size_t column, tine_buffer *scratch)
{
    enum {
        AHEAD = 16
    };
    static const char *const relations[] = {"caller", "function", "callee"};
    const view *v = sheet->source;
    const line *at = &v->lines.items[row];
    if (column == INDEX && row + AHEAD < v->lines.count) { // Lines take their sums from all over.
        __builtin_prefetch(v->graph->call_self.items + at[AHEAD].call * v->graph->measures.count);
        __builtin_prefetch(v->graph->call_total.items + at[AHEAD].call * v->graph->measures.count);
    }
    bool is_json = v->job->request->format == TINE_FORMAT_JSON;
    if (at->relation == GAP || (column <= SHARE && at->relation != ITSELF && !is_json))
        return TINE_EMPTY;
    if (column >= NAME && column < NAME + split_columns(v))
        return get_sum(v, at, SELF + (column - NAME) % 2, v->first_cpu + (column - NAME) / 2);
    switch (column < NAME ? column : column - split_columns(v)) {
    case SHARE:
    case SELF:
    case CHILDREN:
        return get_sum(v, at, column, 0);
    case NAME:
        return TINE_TEXT(v->names[at->row]);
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

static tine_likeness likeness(const tine_sheet *sheet, size_t row)
{
    const view *v = sheet->source;
    const line *at = &v->lines.items[row];
    return (tine_likeness){at->relation == GAP ? 0 : at->row * GAP + at->relation + 1,
                           NAME + (uint32_t)split_columns(v)};
}

// The calls of each entry in one relation, with the other end as their index.
typedef struct {
    uint32_t *ends; // By entry.
    tine_ranked *others;
    uint32_t *calls;
} neighbours;

static neighbours find_neighbours(const tine_graph *graph, size_t entries, enum relation relation,
                                  tine_arena *arena)
{
    neighbours found = {tine_arena_alloc(arena, graph->rows.count + 1, sizeof *found.ends),
                        tine_arena_alloc(arena, graph->calls.count, sizeof *found.others),
                        tine_arena_alloc(arena, graph->calls.count, sizeof *found.calls)};
    // gprof2dot fails on a callee that has no entry.
    TINE_EACH (call, &graph->calls)
        found.ends[(relation == CALLER ? call->callee : call->caller) + 1] +=
            call->caller < entries && call->callee < entries;
    for (size_t entry = 0; entry < entries; entry++)
        found.ends[entry + 1] += found.ends[entry];
    for (uint32_t i = 0; i < graph->calls.count; i++) {
        tine_call call = graph->calls.items[i];
        if (call.caller >= entries || call.callee >= entries)
            continue;
        uint32_t place = found.ends[relation == CALLER ? call.callee : call.caller]++;
        found.others[place] =
            (tine_ranked){graph->call_total.items[i * graph->measures.count].weight,
                          relation == CALLER ? call.caller : call.callee};
        found.calls[place] = i;
    }
    return found;
}

// Heaviest first. `call_of` is scratch, with room for each row.
static void add_neighbours(view *v, const neighbours *all, uint32_t entry, enum relation relation,
                           uint32_t *call_of)
{
    uint32_t first = entry ? all->ends[entry - 1] : 0, end = all->ends[entry];
    for (uint32_t i = first; i < end; i++)
        call_of[all->others[i].index] = all->calls[i];
    tine_rank(all->others + first, end - first);
    for (uint32_t i = first; i < end; i++)
        TINE_PUSH(&v->lines,
                  (line){entry, all->others[i].index, relation, call_of[all->others[i].index]});
}

static void list_lines(view *v, size_t entries)
{
    TINE_AUTO_ARENA arena = {0};
    neighbours callers = find_neighbours(v->graph, entries, CALLER, &arena);
    neighbours callees = find_neighbours(v->graph, entries, CALLEE, &arena);
    uint32_t *call_of = tine_arena_alloc(&arena, entries, sizeof *call_of);
    TINE_RESERVE(&v->lines, 2 * (entries + v->graph->calls.count));
    for (uint32_t entry = 0; entry < entries; entry++) {
        add_neighbours(v, &callers, entry, CALLER, call_of);
        TINE_PUSH(&v->lines, (line){entry, entry, .relation = ITSELF});
        add_neighbours(v, &callees, entry, CALLEE, call_of);
        if (v->job->request->format != TINE_FORMAT_JSON)
            TINE_PUSH(&v->lines, (line){entry, .relation = GAP});
    }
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
        TINE_PUSH(&names, (named){v->names[row], row});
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

static void add_columns(tine_sheet *sheet, const view *v)
{
    const tine_report_job *job = v->job;
    tine_arena *arena = &sheet->arena;
    const char *metric = tine_grid_event_title(job->result, job->result->main_event, arena);
    tine_sheet_column(sheet, "Index", TINE_COLUMN_KEY);
    tine_sheet_column(sheet, tine_arena_format(arena, "%% %s:Total", metric), TINE_COLUMN_BRIEF);
    tine_sheet_column(sheet, tine_arena_format(arena, "%s:Self", metric), TINE_COLUMN_BRIEF);
    tine_sheet_column(sheet, tine_arena_format(arena, "%s:Children", metric), TINE_COLUMN_BRIEF);
    for (size_t i = 0; i < split_columns(v); i++) {
        uint16_t cpu = v->graph->measures.items[v->first_cpu + i / 2].cpu;
        tine_sheet_column(sheet,
                          tine_arena_format(arena, "%s:%s:%s", metric,
                                            tine_grid_cpu_title(cpu, arena),
                                            i % 2 ? "Children" : "Self"),
                          0);
    }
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
    whole.shares_sheet = true;

    TINE_AUTO_FREE const char **names = tine_alloc(entries, sizeof *names);
    for (size_t row = 0; row < entries; row++)
        names[row] = tine_query_leaf(job->query, graph->rows.items[row].path).function->name;
    view v = {job, graph, .names = names, .first_cpu = job->result->events.count};
    list_lines(&v, entries);
    TINE_AUTO_FREE char *index = make_index(&v, entries);
    TINE_AUTO_SHEET sheet = {.row_count = v.lines.count, .get = get, .source = &v, .footer = index};
    sheet.depth = request.format == TINE_FORMAT_TEXT ? indent : NULL;
    sheet.likeness = likeness;
    add_columns(&sheet, &v);
    tine_report_explain_empty(job, graph->rows.count);
    err = tine_sheet_write(&sheet, &whole);
    TINE_RELEASE(&v.lines);
    return err;
}

const tine_report tine_report_gprof_cc = {
    .name = "gprof-cc",
    .summary = "every function with its callers and callees, as gprof lays them out",
    .abilities = TINE_REPORT_FILTERS | TINE_REPORT_LIMITS | TINE_REPORT_SPLITS,
    .write = write_gprof,
};
