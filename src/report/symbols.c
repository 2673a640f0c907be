#include "report/symbols.h"

#include "base/text.h"
#include "binary/installed.h"
#include "binary/pe/identity.h"
#include "report/sheet.h"

static const char *searched(const tine_places *places, tine_buffer *text)
{
    text->count = 0;
    TINE_EACH (place, places)
        tine_buffer_printf(text, "%s%s: %s: %s", text->count ? "; " : "",
                           tine_role_word(place->role), tine_outcome_word(place->outcome),
                           place->path);
    return tine_buffer_string(text);
}

static void put_line(tine_buffer *to, const char *label, const char *text)
{
    tine_buffer_puts(to, label);
    tine_text_escape(to, text);
    tine_buffer_puts(to, "\n");
}

// "finalize again" would mean nothing before a first collection.
static void put_next_step(tine_buffer *to, const char *then, const tine_result *result)
{
    TINE_AUTO_FREE char *dir = tine_text_quoted(result->dir);
    TINE_AUTO_FREE char *step = tine_text_starts_with(then, "finalize")
                                    ? tine_format("no new run is needed: tine finalize -r %s", dir)
                                    : tine_copy(then);
    put_line(to, "    Then: ", step);
}

static void put_details(tine_buffer *to, const tine_module_row *row, tine_advice advice,
                        const tine_result *result)
{
    put_line(to, "\n", tine_module_path(row->module));
    put_line(to, "    ", tine_status_meaning(row));
    if (row->about->has_kept_names)
        put_line(to, "    ", "Names are kept from an earlier finalization, which found more.");
    TINE_EACH (place, &row->about->places) {
        tine_buffer_printf(to, "        %-7s %-14s ", tine_role_word(place->role),
                           tine_outcome_word(place->outcome));
        put_line(to, "", place->path);
    }
    if (*advice.remedy)
        put_line(to, "    Remedy: ", advice.remedy);
    if (*advice.then && result)
        put_next_step(to, advice.then, result);
}

static void add_columns(tine_sheet *sheet, const tine_report_job *job)
{
    const tine_result *result = job->result;
    bool is_text = job->request->format == TINE_FORMAT_TEXT;
    tine_sheet_column(sheet, "Module", TINE_COLUMN_KEY);
    if (result) {
        bool is_time = !result->sampled || tine_result_is_cpu_time(result, result->main_event);
        tine_sheet_column(sheet, is_time ? "CPU Time" : "Weight", 0);
        tine_sheet_column(sheet, "Share", 0);
        tine_sheet_column(sheet, "Unnamed", 0);
    }
    tine_sheet_column(sheet, "Status", 0);
    // Text gives these under the table, where there is room.
    static const char *const details[] = {"Remedy", "Then", "Searched", "Module Path", "Build ID"};
    for (size_t i = 0; i < TINE_COUNT(details); i++)
        tine_sheet_column(sheet, details[i], is_text ? TINE_COLUMN_OPTIONAL : 0);
}

// That of a Windows module is as symbol stores and debuggers write it.
static void put_build_id(tine_buffer *to, const tine_module *module, tine_arena *arena)
{
    tine_pe_identity identity;
    if (!tine_pe_identity_load(module, &identity))
        tine_text_hex(to, module->kind == TINE_MODULE_KERNEL ? (tine_bytes){0} : module->build_id);
    else if (tine_pe_identity_has_pdb(&identity))
        tine_buffer_puts(to, tine_pe_identity_pdb_key(&identity, arena));
    else if (identity.image_size)
        tine_buffer_puts(to, tine_pe_identity_binary_key(&identity, arena));
}

static void add_row(tine_sheet *sheet, const tine_module_row *row, tine_advice advice,
                    const tine_result *result)
{
    TINE_AUTO_VEC TINE_VEC(tine_field) fields = {0};
    TINE_PUSH(&fields, TINE_TEXT(tine_module_name(row->module)));
    if (result) {
        bool is_time = !result->sampled || tine_result_is_cpu_time(result, result->main_event);
        double whole = (double)TINE_MAX(result->sampled, 1);
        TINE_PUSH(&fields, is_time ? TINE_SECONDS(row->weight) : TINE_INTEGER(row->weight));
        TINE_PUSH(&fields, TINE_PERCENT(100 * (double)row->weight / whole));
        TINE_PUSH(&fields, TINE_PERCENT(100 * (double)row->unnamed / whole));
    }
    TINE_AUTO_BUFFER places = {0};
    TINE_AUTO_BUFFER id = {0};
    put_build_id(&id, row->module, &sheet->arena);
    TINE_PUSH(&fields, TINE_TEXT(tine_status_word(row->about->status)));
    TINE_PUSH(&fields, TINE_TEXT(advice.remedy));
    TINE_PUSH(&fields, TINE_TEXT(advice.then));
    TINE_PUSH(&fields, TINE_TEXT(searched(&row->about->places, &places)));
    TINE_PUSH(&fields, TINE_TEXT(tine_module_path(row->module)));
    TINE_PUSH(&fields, TINE_TEXT(tine_buffer_string(&id)));
    tine_sheet_row(sheet, fields.items);
}

tine_error *tine_module_rows_write(const tine_module_rows *rows, const tine_report_job *job)
{
    TINE_AUTO_SHEET sheet = {0};
    const char **paths = tine_arena_alloc(&sheet.arena, rows->count, sizeof *paths);
    const char **commands = tine_arena_alloc(&sheet.arena, rows->count, sizeof *commands);
    for (size_t i = 0; i < rows->count; i++)
        paths[i] = tine_advice_needs_package(&rows->items[i]) ? rows->items[i].module->path : NULL;
    tine_installed_debug_commands(paths, rows->count, &sheet.arena, commands);

    add_columns(&sheet, job);
    TINE_AUTO_BUFFER details = {0};
    for (size_t i = 0; i < rows->count; i++) {
        tine_advice advice = tine_advise(&rows->items[i], commands[i], &sheet.arena);
        add_row(&sheet, &rows->items[i], advice, job->result);
        if (!job->request->limit || i < job->request->limit)
            put_details(&details, &rows->items[i], advice, job->result);
    }
    sheet.footer = tine_buffer_string(&details);
    return tine_sheet_write(&sheet, job);
}

// Whatever the request's modes, time counts in the module where it was spent.
static tine_error *weigh_modules(const tine_result *result, tine_module_row *rows)
{
    TINE_AUTO(tine_query) query = NULL;
    tine_selection everything = {0};
    tine_error *err = tine_query_open(result, &everything, NULL, &query);
    if (err)
        return err;
    TINE_AUTO_VEC tine_buckets buckets = {0};
    tine_query_sum(query, 0, &buckets);
    TINE_EACH (bucket, &buckets) {
        if (bucket->point.is_unsampled || bucket->point.event.index != result->main_event.index)
            continue;
        const tine_function *function = tine_query_leaf(query, bucket->point.path).function;
        rows[function->module.index].weight += bucket->sum.weight;
        rows[function->module.index].unnamed += function->is_named ? 0 : bucket->sum.weight;
    }
    return NULL;
}

static int heaviest_first(const void *left, const void *right)
{
    const tine_module_row *a = left, *b = right;
    return a->weight != b->weight ? TINE_ORDER(b->weight, a->weight)
                                  : TINE_ORDER(a->module, b->module);
}

static tine_error *write_symbols(const tine_report_job *job)
{
    const tine_trace *trace = job->result->trace;
    TINE_AUTO_FREE tine_module_row *all = tine_alloc(trace->modules.count, sizeof *all);
    tine_error *err = weigh_modules(job->result, all);
    if (err)
        return err;
    TINE_AUTO_VEC tine_module_rows rows = {0};
    for (size_t id = 0; id < trace->modules.count; id++) {
        all[id].module = &trace->modules.items[id];
        all[id].about = &job->result->symbols->modules.items[id];
        // Frame 0 is in module 0 of every trace, and proves nothing.
        if (all[id].weight || (id && all[id].about->status != TINE_NAMES_NOT_HIT))
            TINE_PUSH(&rows, all[id]);
    }
    TINE_SORT(&rows, heaviest_first);
    tine_report_explain_empty(job, 1);
    return tine_module_rows_write(&rows, job);
}

const tine_report tine_report_symbols = {
    .name = "symbols",
    .summary = "where each module's names came from, and how to get those that are missing",
    .abilities = TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS,
    .write = write_symbols,
};
