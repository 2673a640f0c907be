#include "report/format/formats.h"

void tine_sheet_column(tine_sheet *sheet, const char *title, unsigned flags)
{
    TINE_PUSH(&sheet->columns, (tine_column){title, flags});
}

void tine_sheet_row(tine_sheet *sheet, const tine_field *fields)
{
    for (size_t i = 0; i < sheet->columns.count; i++) {
        tine_field field = fields[i];
        if (field.kind == TINE_FIELD_TEXT)
            field.text = tine_arena_copy(&sheet->arena, field.text ? field.text : "");
        TINE_PUSH(&sheet->fields, field);
    }
    sheet->row_count++;
}

void tine_sheet_release(tine_sheet *sheet)
{
    TINE_RELEASE(&sheet->columns);
    TINE_RELEASE(&sheet->fields);
    tine_arena_release(&sheet->arena);
}

static tine_error *list_columns(const tine_sheet *sheet, const tine_report_job *job)
{
    tine_printer printer = {0};
    tine_error *err = tine_printer_open(job, &printer);
    if (err)
        return err;
    TINE_EACH (column, &sheet->columns) {
        tine_text_escape(&printer.text, column->title);
        tine_printer_end_line(&printer);
    }
    tine_printer_close(&printer);
    return NULL;
}

static void write_whole(tine_printer *printer, const tine_layout *layout)
{
    const tine_sheet *sheet = layout->sheet;
    switch (layout->request->format) {
    case TINE_FORMAT_TEXT:
        tine_buffer_puts(&printer->text, sheet->heading ? sheet->heading : "");
        tine_plain_table(printer, layout);
        tine_buffer_puts(&printer->text, sheet->footer ? sheet->footer : "");
        break;
    case TINE_FORMAT_CSV:
        tine_csv_table(printer, layout, TINE_EMPTY);
        break;
    case TINE_FORMAT_JSON:
        tine_json_begin(printer);
        tine_json_columns(printer, layout);
        tine_json_member(printer, "rows");
        tine_json_rows(printer, layout);
        tine_json_end(printer);
        break;
    case TINE_FORMAT_HTML:
        tine_html_begin(printer);
        tine_html_table(printer, layout);
        tine_html_end(printer);
        break;
    }
}

tine_error *tine_sheet_write(const tine_sheet *sheet, const tine_report_job *job)
{
    TINE_EACH (list, &job->request->columns)
        if (strcmp(*list, "?") == 0)
            return list_columns(sheet, job);
    TINE_EACH (sort, &job->request->sorts)
        if (strcmp(sort->columns, "?") == 0)
            return list_columns(sheet, job);

    TINE_AUTO_LAYOUT layout = {0};
    tine_printer printer = {0};
    tine_error *err = tine_layout_make(sheet, job->request, &layout);
    if (err || (err = tine_printer_open(job, &printer)))
        return err;
    write_whole(&printer, &layout);
    tine_printer_close(&printer);
    return NULL;
}
