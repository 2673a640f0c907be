#include "report/vectorization.h"

#include "base/text.h"
#include "profile/statistics.h"
#include "report/grid.h"

const char *tine_width_title(enum tine_width width)
{
    return (const char *const[]){"Scalar", "128-bit", "256-bit", "512-bit", "Scalable"}[width];
}

bool tine_width_applies(const tine_vectors *vectors, enum tine_width width)
{
    return width != TINE_WIDTH_SCALABLE || vectors->whole.widths[width] > 0;
}

static void add_row(tine_sheet *sheet, const tine_result *result, const tine_vectors *vectors,
                    const tine_vector_use *use)
{
    const tine_function *function = use->function;
    TINE_AUTO_BUFFER sets = {0};
    tine_instruction_sets_print(use->sets, &sets);
    TINE_AUTO_VEC TINE_VEC(tine_field) row = {0};
    TINE_PUSH(&row, TINE_TEXT(function->name));
    TINE_PUSH(&row, tine_grid_weight(result, result->main_event, use->weight));
    TINE_PUSH(&row, TINE_PERCENT(tine_percent(use->weight, vectors->whole.weight)));
    TINE_PUSH(&row, use->examined ? TINE_TEXT(tine_buffer_string(&sets)) : TINE_UNMEASURED);
    for (enum tine_width width = 0; width < TINE_WIDTHS; width++)
        if (tine_width_applies(vectors, width))
            TINE_PUSH(&row, use->examined ? TINE_PERCENT(tine_width_percent(use, width))
                                          : TINE_UNMEASURED);
    TINE_PUSH(&row,
              TINE_TEXT(tine_module_name(&result->trace->modules.items[function->module.index])));
    TINE_PUSH(&row, *function->file ? TINE_TEXT(tine_text_base_name(function->file)) : TINE_EMPTY);
    tine_sheet_row(sheet, row.items);
}

void tine_vectorization_fill(tine_sheet *sheet, const tine_result *result,
                             const tine_vectors *vectors, size_t limit)
{
    bool is_time = tine_result_is_cpu_time(result, result->main_event);
    tine_sheet_column(sheet, "Loop", TINE_COLUMN_KEY | TINE_COLUMN_SYMBOL);
    tine_sheet_column(sheet,
                      is_time ? "Effective Time"
                              : tine_grid_event_title(result, result->main_event, &sheet->arena),
                      0);
    tine_sheet_column(sheet, "% of Total", 0);
    tine_sheet_column(sheet, "Instruction Set", 0);
    for (enum tine_width width = 0; width < TINE_WIDTHS; width++)
        if (tine_width_applies(vectors, width))
            tine_sheet_column(sheet, tine_width_title(width), 0);
    if (!limit) {
        tine_sheet_column(sheet, "Module", TINE_COLUMN_EXPENDABLE);
        tine_sheet_column(sheet, "Source File", TINE_COLUMN_EXPENDABLE);
    }
    TINE_EACH (use, &vectors->list)
        if (!limit || (sheet->row_count < limit && use->is_loop))
            add_row(sheet, result, vectors, use);
}

static tine_error *write_vectorization(const tine_report_job *job)
{
    TINE_AUTO_VECTORS vectors = {0};
    tine_error *err =
        tine_vectors_find(job->result, &job->request->selection, job->request->progress, &vectors);
    if (err)
        return err;
    TINE_AUTO_SHEET sheet = {0};
    tine_vectorization_fill(&sheet, job->result, &vectors, 0);
    tine_report_explain_empty(job, sheet.row_count);
    return tine_sheet_write(&sheet, job);
}

const tine_report tine_report_vectorization = {
    .name = "vectorization",
    .summary = "each loop's instruction set, and its shares of scalar and vector code",
    .abilities = TINE_REPORT_COLUMNS | TINE_REPORT_SORTS | TINE_REPORT_LIMITS | TINE_REPORT_FILTERS,
    .write = write_vectorization,
};
