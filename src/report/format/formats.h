// Text, CSV, JSON and HTML, in pieces from which sheets and the summary are both written.
#ifndef TINE_REPORT_FORMAT_FORMATS_H
#define TINE_REPORT_FORMAT_FORMATS_H

#include "base/text.h"
#include "report/layout.h"

// Gathers text, and writes it a block at a time. Whoever closes the file reports a failed write.
typedef struct {
    const tine_report_job *job;
    FILE *file;
    tine_buffer text;
    bool has_failed; // Long loops stop at this.
    tine_buffer scratch, escaped;
    bool follows_value; // In JSON, so that a comma comes next.
    bool holds_text;    // It writes nothing by itself.
} tine_printer;

tine_error *tine_printer_open(const tine_report_job *job, tine_printer *out);
void tine_printer_end_line(tine_printer *printer);
// Writes and empties `text`.
void tine_printer_write(tine_printer *printer, tine_buffer *text);
void tine_printer_close(tine_printer *printer);
void tine_printer_repeat(tine_printer *printer, char character, size_t count);

// Writes the cells of a table's rows, and copies the text of those that an earlier row had too.
typedef struct tine_row_writer {
    tine_printer *printer;
    const tine_layout *layout;
    size_t count; // Of cells in a row.
    // For each cell, its column of the layout. NULL if those are the same.
    const size_t *columns;
    void (*put_cell)(const struct tine_row_writer *writer, size_t row, size_t cell);
    const void *context; // For that.

    TINE_VEC(struct tine_kept_cells) kept; // By likeness.
    tine_buffer kept_text;
} tine_row_writer;

void tine_row_writer_put(tine_row_writer *writer, size_t row);
// Calls `put_row` for each row of the layout, in order as far as the output shows. Where the job
// allows it, that is with copies of `writer` and its printer, on several threads.
void tine_row_writer_run(tine_row_writer *writer,
                         void (*put_row)(tine_row_writer *writer, size_t row));
// How many threads should share a pass over the rows.
size_t tine_row_parts(const tine_printer *printer, const tine_layout *layout);
void tine_row_writer_release(tine_row_writer *writer);
#define TINE_AUTO_ROW_WRITER __attribute__((cleanup(tine_row_writer_release))) tine_row_writer

// Both append a field, escaped. People get "1,234", "0.560s" and "12.3%"; programs get every
// digit and no unit. `flags` are those of its column.
void tine_field_for_people(tine_buffer *to, tine_field field, unsigned flags);
void tine_field_for_programs(tine_buffer *to, tine_field field);

void tine_plain_table(tine_printer *printer, const tine_layout *layout);
// Writes raw `text`, with `lead` before each line, broken at spaces to fit the request's width.
void tine_plain_paragraph(tine_printer *printer, const char *lead, const char *text);

void tine_csv_record(tine_printer *printer, const tine_field *fields, size_t count);
// `lead` starts each record, unless it is empty.
void tine_csv_table(tine_printer *printer, const tine_layout *layout, tine_field lead);

// Opens the outermost object, with the members that every report has.
void tine_json_begin(tine_printer *printer);
void tine_json_end(tine_printer *printer);
// A value must follow.
void tine_json_member(tine_printer *printer, const char *name);
void tine_json_value(tine_printer *printer, tine_field field);
// A member and its value, on the present line.
void tine_json_pair(tine_printer *printer, const char *name, tine_field value);
void tine_json_flag(tine_printer *printer, const char *name, bool value);
void tine_json_texts(tine_printer *printer, const char *name, const char *const *texts,
                     size_t count);
// The unit of such a field, as text; empty if it has none.
tine_field tine_json_unit(enum tine_field_kind kind);
// '{' or '[', and '}' or ']'.
void tine_json_open(tine_printer *printer, char bracket);
void tine_json_close(tine_printer *printer, char bracket);
void tine_json_columns(tine_printer *printer, const tine_layout *layout);
void tine_json_rows(tine_printer *printer, const tine_layout *layout);

void tine_html_begin(tine_printer *printer);
void tine_html_end(tine_printer *printer);
void tine_html_field(tine_printer *printer, tine_field field, unsigned flags);
void tine_html_table(tine_printer *printer, const tine_layout *layout);

#endif
