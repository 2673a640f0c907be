#include "report/outline.h"

#include "report/format/formats.h"

enum {
    INDENT = 4
};

static bool is_heading(const tine_outline_item *item)
{
    return !item->advice && (item->table || item->value.kind == TINE_FIELD_EMPTY);
}

// A table of an outline is whole: the request's columns, sorts and limit are not about it.
static void put_table(tine_printer *printer, const tine_outline_item *item)
{
    tine_report_request request = *printer->job->request;
    request.columns.count = request.sorts.count = request.limit = 0;
    TINE_AUTO_LAYOUT layout = {0};
    tine_error_free(tine_layout_make(item->table, &request, &layout));
    if (request.format == TINE_FORMAT_TEXT)
        tine_plain_table(printer, &layout);
    else if (request.format == TINE_FORMAT_CSV)
        tine_csv_table(printer, &layout, TINE_ID(item->level + 1));
    else if (request.format == TINE_FORMAT_JSON)
        tine_json_rows(printer, &layout);
    else
        tine_html_table(printer, &layout);
}

// The item as one raw line, for the caller to free.
static char *describe(const tine_outline_item *item)
{
    const tine_finding *advice = item->advice;
    if (advice) {
        // A collector's note is a phrase.
        size_t size = strlen(advice->text);
        const char *stop = size && advice->text[size - 1] != '.' ? ";" : "";
        return tine_format("%s%s%s%s", advice->text, *advice->remedy ? stop : "",
                           *advice->remedy ? " " : "", advice->remedy);
    }
    tine_buffer line = {0};
    tine_buffer_printf(&line, "%s%s", item->title, is_heading(item) ? "" : ": ");
    tine_field_for_people(&line, item->value, 0);
    if (item->remark)
        tine_buffer_printf(&line, " (%s)", item->remark);
    return tine_buffer_finish(&line);
}

static void put_text(tine_printer *printer, const tine_outline_item *item,
                     const tine_outline_item *previous)
{
    if (previous && !item->level &&
        (is_heading(item) || previous->table || previous->advice || item->advice))
        tine_printer_end_line(printer);
    TINE_AUTO_FREE char *line = describe(item);
    TINE_AUTO_FREE char *lead =
        tine_format("%*s%s", (int)item->level * INDENT, "", item->advice ? " | " : "");
    tine_plain_paragraph(printer, lead, line);
    // A command stays on one line, so that it can be copied.
    if (item->advice && *item->advice->command) {
        tine_buffer_printf(&printer->text, "%s  ", lead);
        tine_text_escape(&printer->text, item->advice->command);
        tine_printer_end_line(printer);
    }
}

static void put_html(tine_printer *printer, const tine_outline_item *item)
{
    bool is_title = is_heading(item) && !item->level;
    TINE_AUTO_FREE char *line = describe(item);
    if (item->advice)
        tine_buffer_puts(&printer->text, "<p class=\"advice\">");
    else if (is_title)
        tine_buffer_puts(&printer->text, "<h2>");
    else
        tine_buffer_printf(&printer->text, "<p style=\"margin-left:%uem\">", 2 * item->level);
    tine_html_field(printer, TINE_TEXT(line), 0);
    if (item->advice && *item->advice->command) {
        tine_buffer_puts(&printer->text, " <code>");
        tine_html_field(printer, TINE_TEXT(item->advice->command), 0);
        tine_buffer_puts(&printer->text, "</code>");
    }
    tine_buffer_puts(&printer->text, is_title ? "</h2>\n" : "</p>\n");
}

static void put_csv(tine_printer *printer, const tine_outline_item *item)
{
    tine_field fields[] = {TINE_ID(item->level), TINE_TEXT(item->title), item->value};
    TINE_AUTO_FREE char *advice = NULL;
    if (item->advice) {
        TINE_AUTO_FREE char *line = describe(item);
        advice =
            tine_format("%s%s%s", line, *item->advice->command ? " " : "", item->advice->command);
        fields[1] = TINE_TEXT("Issue");
        fields[2] = TINE_TEXT(advice);
    }
    tine_csv_record(printer, fields, TINE_COUNT(fields));
}

static void write_lines(tine_printer *printer, const tine_outline *outline)
{
    const tine_report_request *request = printer->job->request;
    const tine_outline_item *previous = NULL;
    TINE_EACH (item, outline) {
        if (request->format == TINE_FORMAT_CSV)
            put_csv(printer, item);
        else if (item->is_minor && !request->is_vtune)
            continue;
        else if (request->format == TINE_FORMAT_HTML)
            put_html(printer, item);
        else
            put_text(printer, item, previous);
        if (item->table && item->table->row_count)
            put_table(printer, item);
        previous = item;
    }
}

static void write_json_findings(tine_printer *printer, const tine_outline *outline)
{
    static const char *const names[] = {"id", "text", "remedy", "command"};
    tine_json_member(printer, "findings");
    tine_json_open(printer, '[');
    TINE_EACH (item, outline) {
        const tine_finding *advice = item->advice;
        if (!advice)
            continue;
        const char *const texts[] = {advice->id, advice->text, advice->remedy, advice->command};
        tine_json_open(printer, '{');
        for (size_t i = 0; i < TINE_COUNT(names); i++) {
            tine_json_member(printer, names[i]);
            tine_json_value(printer, *texts[i] ? TINE_TEXT(texts[i]) : TINE_EMPTY);
        }
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

static tine_field text_or_null(const char *text)
{
    return text ? TINE_TEXT(text) : TINE_EMPTY;
}

static void write_json_outline(tine_printer *printer, const tine_outline *outline)
{
    tine_json_member(printer, "outline");
    tine_json_open(printer, '[');
    TINE_EACH (item, outline) {
        if (item->advice)
            continue;
        tine_json_open(printer, '{');
        tine_json_pair(printer, "level", TINE_ID(item->level));
        tine_json_pair(printer, "id", text_or_null(item->id));
        tine_json_pair(printer, "title", text_or_null(item->title));
        tine_json_pair(printer, "value", item->value);
        tine_json_pair(printer, "unit", tine_json_unit(item->value.kind));
        tine_json_pair(printer, "remark", text_or_null(item->remark));
        tine_json_flag(printer, "is_heading", is_heading(item));
        tine_json_flag(printer, "is_minor", item->is_minor);
        if (item->table) {
            TINE_AUTO_LAYOUT layout = {0};
            tine_report_request request = {.format = TINE_FORMAT_JSON};
            tine_error_free(tine_layout_make(item->table, &request, &layout));
            tine_json_member(printer, "table");
            tine_json_open(printer, '{');
            tine_json_columns(printer, &layout);
            tine_json_member(printer, "rows");
            tine_json_rows(printer, &layout);
            tine_json_close(printer, '}');
        }
        tine_json_close(printer, '}');
    }
    tine_json_close(printer, ']');
}

static void write_json(tine_printer *printer, const tine_outline *outline)
{
    tine_json_begin(printer);
    write_json_findings(printer, outline);
    if (printer->job->request->lists_outline)
        write_json_outline(printer, outline);
    bool is_inside = false;
    TINE_EACH (item, outline) {
        if (!item->id || (item->level && is_heading(item) && !item->table))
            continue;
        if (is_inside && !item->level)
            tine_json_close(printer, '}');
        is_inside &= item->level > 0;
        tine_json_member(printer, item->id);
        if (item->table) {
            put_table(printer, item);
        } else if (is_heading(item)) {
            tine_json_open(printer, '{');
            is_inside = true;
        } else {
            tine_json_value(printer, item->value);
        }
    }
    if (is_inside)
        tine_json_close(printer, '}');
    tine_json_end(printer);
}

tine_error *tine_outline_write(const tine_outline *outline, const tine_report_job *job)
{
    enum tine_report_format format = job->request->format;
    tine_printer printer = {0};
    tine_error *err = tine_printer_open(job, &printer);
    if (err)
        return err;
    if (format == TINE_FORMAT_CSV)
        tine_csv_record(&printer,
                        (tine_field[]){TINE_TEXT("Hierarchy Level"), TINE_TEXT("Metric Name"),
                                       TINE_TEXT("Metric Value")},
                        3);
    if (format == TINE_FORMAT_HTML)
        tine_html_begin(&printer);
    if (format == TINE_FORMAT_JSON)
        write_json(&printer, outline);
    else
        write_lines(&printer, outline);
    if (format == TINE_FORMAT_HTML)
        tine_html_end(&printer);
    tine_printer_close(&printer);
    return NULL;
}
