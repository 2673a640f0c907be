// One page that needs no other file and runs no script.
#include "report/format/formats.h"

static const char style[] =
    "<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:15px/1.5 system-ui,sans-serif;margin:2em}\n"
    "h1{font-size:1.4em}h2{font-size:1.1em;margin:1.4em 0 .3em}p{margin:.1em 0}\n"
    "table{border-collapse:collapse}\n"
    "th,td{padding:.15em .7em;text-align:left;border-bottom:1px solid #8884}\n"
    "td{white-space:pre-wrap;overflow-wrap:anywhere}\n"
    "td.n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    ".advice{border-left:4px solid #d90;margin:.5em 0;padding:.2em .7em;max-width:60em}\n"
    "</style>\n";

void tine_html_field(tine_printer *printer, tine_field field, unsigned flags)
{
    printer->escaped.count = 0;
    tine_field_for_people(&printer->escaped, field, flags);
    for (const char *at = tine_buffer_string(&printer->escaped); *at;) {
        size_t plain = strcspn(at, "<>&\"'");
        tine_buffer_append(&printer->text, at, plain);
        if (*(at += plain)) {
            tine_buffer_puts(&printer->text, "&#");
            tine_field_for_programs(&printer->text, TINE_ID((uint8_t)*at++));
            TINE_PUSH(&printer->text, ';');
        }
    }
}

static void put_element(tine_printer *printer, const char *start, const char *text, const char *end)
{
    tine_buffer_puts(&printer->text, start);
    tine_html_field(printer, TINE_TEXT(text), 0);
    tine_buffer_puts(&printer->text, end);
}

void tine_html_begin(tine_printer *printer)
{
    const tine_result *result = printer->job->result;
    TINE_AUTO_FREE char *title = tine_format("tine %s%s%s", printer->job->request->name,
                                             result ? ": " : "", result ? result->dir : "");
    tine_buffer_puts(&printer->text,
                     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    put_element(printer, "<title>", title, "</title>\n");
    tine_buffer_puts(&printer->text, style);
    put_element(printer, "</head>\n<body>\n<h1>", title, "</h1>\n");

    TINE_AUTO_TEXT_LIST caveats = {0};
    if (result)
        tine_result_caveats(result, &caveats);
    TINE_EACH (caveat, &caveats)
        put_element(printer, "<p class=\"advice\">", *caveat, "</p>\n");
}

void tine_html_end(tine_printer *printer)
{
    tine_buffer_puts(&printer->text, "</body>\n</html>\n");
}

static void put_cell(const tine_row_writer *writer, size_t row, size_t column)
{
    tine_printer *printer = writer->printer;
    tine_buffer *text = &printer->text;
    tine_field field = tine_layout_field(writer->layout, row, column, &printer->scratch);
    uint32_t indent = tine_layout_indent(writer->layout, row, column);
    if (indent) {
        tine_buffer_puts(text, "<td style=\"padding-left:");
        tine_field_for_programs(text, TINE_ID(indent));
        tine_buffer_puts(text, ".7em\">");
    } else {
        tine_buffer_puts(text, field.kind > TINE_FIELD_TEXT ? "<td class=\"n\">" : "<td>");
    }
    tine_html_field(printer, field, tine_layout_column(writer->layout, column)->flags);
    tine_buffer_puts(text, "</td>");
}

void tine_html_table(tine_printer *printer, const tine_layout *layout)
{
    tine_buffer *text = &printer->text;
    tine_buffer_puts(text, "<table>\n<tr>");
    for (size_t column = 0; column < layout->columns.count; column++)
        put_element(printer, "<th>", tine_layout_column(layout, column)->title, "</th>");
    tine_buffer_puts(text, "</tr>\n");
    TINE_AUTO_ROW_WRITER writer = {printer, layout, layout->columns.count, .put_cell = put_cell};
    for (size_t row = 0; row < layout->row_count && !printer->has_failed; row++) {
        tine_buffer_puts(text, "<tr>");
        tine_row_writer_put(&writer, row);
        tine_buffer_puts(text, "</tr>");
        tine_printer_end_line(printer);
    }
    tine_buffer_puts(text, "</table>\n");
}
