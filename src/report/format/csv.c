#include "report/format/formats.h"

static char delimiter(const tine_printer *printer)
{
    return printer->job->request->delimiter ? printer->job->request->delimiter : ',';
}

static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void put_field(tine_printer *printer, tine_field field, size_t indent)
{
    bool is_usual = delimiter(printer) == ',' || delimiter(printer) == '\t';
    if (field.kind != TINE_FIELD_TEXT && !indent && is_usual) { // No number needs quotes then.
        tine_field_for_programs(&printer->text, field);
        return;
    }
    tine_buffer *value = &printer->escaped;
    value->count = 0;
    if (field.kind == TINE_FIELD_TEXT && starts_formula(field.text))
        TINE_PUSH(value, '\'');
    tine_field_for_programs(value, field);
    const char special[] = {'"', delimiter(printer), '\0'};
    bool is_quoted =
        strpbrk(tine_buffer_string(value), special) || (indent && delimiter(printer) == ' ');

    // VTune's clients count the spaces before the quote, where RFC 4180 allows none.
    size_t outside = printer->job->request->is_vtune ? indent : 0;
    tine_printer_repeat(printer, ' ', is_quoted ? outside : indent);
    if (!is_quoted) {
        tine_buffer_append(&printer->text, value->items, value->count);
        return;
    }
    TINE_PUSH(&printer->text, '"');
    tine_printer_repeat(printer, ' ', indent - outside);
    TINE_EACH (byte, value) {
        if (*byte == '"')
            TINE_PUSH(&printer->text, '"');
        TINE_PUSH(&printer->text, *byte);
    }
    TINE_PUSH(&printer->text, '"');
}

// Replaces the delimiter that follows the last field.
static void end_record(tine_printer *printer)
{
    printer->text.count--;
    if (printer->job->request->uses_crlf)
        TINE_PUSH(&printer->text, '\r');
    tine_printer_end_line(printer);
}

static void put_delimited(tine_printer *printer, tine_field field, size_t indent)
{
    put_field(printer, field, indent);
    TINE_PUSH(&printer->text, (uint8_t)delimiter(printer));
}

void tine_csv_record(tine_printer *printer, const tine_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_delimited(printer, fields[i], 0);
    end_record(printer);
}

static void put_cell(const tine_row_writer *writer, size_t row, size_t column)
{
    put_delimited(writer->printer,
                  tine_layout_field(writer->layout, row, column, &writer->printer->scratch),
                  tine_layout_indent(writer->layout, row, column));
}

static void put_lead(const tine_row_writer *writer)
{
    const tine_field *lead = writer->context;
    if (lead->kind != TINE_FIELD_EMPTY)
        put_delimited(writer->printer, *lead, 0);
}

static void put_row(tine_row_writer *writer, size_t row)
{
    put_lead(writer);
    tine_row_writer_put(writer, row);
    end_record(writer->printer);
}

void tine_csv_table(tine_printer *printer, const tine_layout *layout, tine_field lead)
{
    TINE_AUTO_ROW_WRITER writer = {printer, layout, layout->columns.count, .put_cell = put_cell,
                                   &lead};
    put_lead(&writer);
    for (size_t column = 0; column < layout->columns.count; column++)
        put_delimited(printer, TINE_TEXT(tine_layout_column(layout, column)->title), 0);
    end_record(printer);
    tine_row_writer_run(&writer, put_row);
}
