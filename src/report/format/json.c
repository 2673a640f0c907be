// Written as it is made, since a tree of a million rows would not fit in memory as objects.
#include "report/format/formats.h"

#include <math.h>

static void separate(tine_printer *printer)
{
    if (printer->follows_value)
        tine_buffer_puts(&printer->text, ", ");
    printer->follows_value = true;
}

// The next value starts a line.
static void break_line(tine_printer *printer)
{
    if (printer->follows_value)
        TINE_PUSH(&printer->text, ',');
    printer->follows_value = false;
    tine_printer_end_line(printer);
}

void tine_json_value(tine_printer *printer, tine_field field)
{
    separate(printer);
    if (field.kind < TINE_FIELD_TEXT ||
        (field.kind >= TINE_FIELD_SECONDS && !isfinite(field.number))) {
        tine_buffer_puts(&printer->text, "null");
        return;
    }
    if (field.kind != TINE_FIELD_TEXT && field.kind != TINE_FIELD_ADDRESS) {
        tine_field_for_programs(&printer->text, field);
        return;
    }
    // Escaped text is valid UTF-8 without control characters, which leaves these two.
    printer->escaped.count = 0;
    tine_field_for_programs(&printer->escaped, field);
    TINE_PUSH(&printer->text, '"');
    for (const char *at = tine_buffer_string(&printer->escaped); *at;) {
        size_t plain = strcspn(at, "\"\\");
        tine_buffer_append(&printer->text, at, plain);
        if (*(at += plain)) {
            TINE_PUSH(&printer->text, '\\');
            TINE_PUSH(&printer->text, (uint8_t)*at++);
        }
    }
    TINE_PUSH(&printer->text, '"');
}

static void put_name(tine_printer *printer, const char *name)
{
    tine_json_value(printer, TINE_TEXT(name));
    tine_buffer_puts(&printer->text, ": ");
    printer->follows_value = false;
}

void tine_json_member(tine_printer *printer, const char *name)
{
    break_line(printer);
    put_name(printer, name);
}

void tine_json_pair(tine_printer *printer, const char *name, tine_field value)
{
    put_name(printer, name);
    tine_json_value(printer, value);
}

void tine_json_flag(tine_printer *printer, const char *name, bool value)
{
    put_name(printer, name);
    separate(printer);
    tine_buffer_puts(&printer->text, value ? "true" : "false");
}

void tine_json_open(tine_printer *printer, char bracket)
{
    separate(printer);
    TINE_PUSH(&printer->text, (uint8_t)bracket);
    printer->follows_value = false;
}

void tine_json_close(tine_printer *printer, char bracket)
{
    TINE_PUSH(&printer->text, (uint8_t)bracket);
    printer->follows_value = true;
}

void tine_json_texts(tine_printer *printer, const char *name, const char *const *texts,
                     size_t count)
{
    tine_json_member(printer, name);
    tine_json_open(printer, '[');
    for (size_t i = 0; i < count; i++)
        tine_json_value(printer, TINE_TEXT(texts[i]));
    tine_json_close(printer, ']');
}

void tine_json_begin(tine_printer *printer)
{
    const tine_result *result = printer->job->result;
    tine_json_open(printer, '{');
    tine_json_pair(printer, "report", TINE_TEXT(printer->job->request->name));
    if (!result)
        return;
    tine_json_member(printer, "result");
    tine_json_open(printer, '{');
    tine_json_pair(printer, "path", TINE_TEXT(result->dir));
    tine_json_pair(printer, "state", TINE_TEXT(tine_result_state(result)));
    tine_json_pair(printer, "damaged_bytes", TINE_INTEGER(result->trace->damaged_bytes));
    tine_json_close(printer, '}');
}

void tine_json_end(tine_printer *printer)
{
    tine_buffer_puts(&printer->text, "\n}\n");
}

tine_field tine_json_unit(enum tine_field_kind kind)
{
    static const char *const units[] = {
        [TINE_FIELD_COUNT] = "count",
        [TINE_FIELD_SECONDS] = "seconds",
        [TINE_FIELD_PERCENT] = "percent",
        [TINE_FIELD_NUMBER] = NULL,
    };
    return units[kind] ? TINE_TEXT(units[kind]) : TINE_EMPTY;
}

static tine_field unit_of(tine_printer *printer, const tine_layout *layout, size_t column)
{
    enum {
        ROWS_LOOKED_AT = 1000
    };
    for (size_t row = 0; row < TINE_MIN(layout->row_count, (size_t)ROWS_LOOKED_AT); row++) {
        tine_field unit =
            tine_json_unit(tine_layout_field(layout, row, column, &printer->scratch).kind);
        if (unit.kind != TINE_FIELD_EMPTY)
            return unit;
    }
    return TINE_EMPTY;
}

void tine_json_columns(tine_printer *printer, const tine_layout *layout)
{
    tine_json_member(printer, "columns");
    tine_json_open(printer, '[');
    for (size_t column = 0; column < layout->columns.count; column++) {
        break_line(printer);
        tine_json_open(printer, '{');
        tine_json_pair(printer, "title", TINE_TEXT(tine_layout_column(layout, column)->title));
        tine_json_pair(printer, "unit", unit_of(printer, layout, column));
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

// The context holds the text that goes before each column's value.
static void put_cell(const tine_row_writer *writer, size_t row, size_t column)
{
    const tine_bytes *names = writer->context;
    tine_printer *printer = writer->printer;
    tine_buffer_append(&printer->text, names[column].data, names[column].size);
    printer->follows_value = false;
    tine_json_value(printer, tine_layout_field(writer->layout, row, column, &printer->scratch));
}

static void put_row(tine_row_writer *writer, size_t row)
{
    tine_printer *printer = writer->printer;
    printer->follows_value = row;
    break_line(printer);
    tine_json_open(printer, '{');
    if (writer->layout->sheet->depth) {
        tine_buffer_puts(&printer->text, "\"Depth\": ");
        tine_json_value(printer, TINE_ID(tine_layout_depth(writer->layout, row)));
    }
    tine_row_writer_put(writer, row);
    tine_json_close(printer, '}');
}

void tine_json_rows(tine_printer *printer, const tine_layout *layout)
{
    TINE_AUTO_ARENA arena = {0};
    tine_bytes *names = tine_arena_alloc(&arena, layout->columns.count, sizeof *names);
    tine_json_open(printer, '[');
    for (size_t column = 0, start = printer->text.count; column < layout->columns.count; column++) {
        printer->follows_value = column || layout->sheet->depth;
        put_name(printer, tine_layout_column(layout, column)->title);
        size_t size = printer->text.count - start;
        names[column] =
            (tine_bytes){tine_arena_copy_bytes(&arena, printer->text.items + start, size), size};
        printer->text.count = start;
    }
    TINE_AUTO_ROW_WRITER writer = {printer, layout, layout->columns.count, .put_cell = put_cell,
                                   names};
    tine_row_writer_run(&writer, put_row);
    tine_json_close(printer, ']');
}
