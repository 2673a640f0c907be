// Rows and columns, ready for any format. The writers escape all text.
#ifndef TINE_REPORT_SHEET_H
#define TINE_REPORT_SHEET_H

#include "report/report.h"

enum tine_field_kind {
    TINE_FIELD_EMPTY,      // Does not apply.
    TINE_FIELD_UNMEASURED, // Empty in CSV, null in JSON, "n/a" in text.
    TINE_FIELD_TEXT,       // `text`, raw.
    TINE_FIELD_COUNT,      // `count`
    TINE_FIELD_ID,         // `count`, without commas: a line number, a pid.
    TINE_FIELD_ADDRESS,    // `count`
    TINE_FIELD_SECONDS,    // `number`, and so for the rest.
    TINE_FIELD_PERCENT,
    TINE_FIELD_NUMBER,
};

typedef struct {
    enum tine_field_kind kind;
    union {
        const char *text;
        uint64_t count;
        double number;
    };
} tine_field;

// clang-format off
#define TINE_EMPTY ((tine_field){.kind = TINE_FIELD_EMPTY})
#define TINE_UNMEASURED ((tine_field){.kind = TINE_FIELD_UNMEASURED})
#define TINE_TEXT(value) ((tine_field){.kind = TINE_FIELD_TEXT, .text = (value)})
#define TINE_INTEGER(value) ((tine_field){.kind = TINE_FIELD_COUNT, .count = (value)})
#define TINE_ID(value) ((tine_field){.kind = TINE_FIELD_ID, .count = (value)})
#define TINE_ADDRESS(value) ((tine_field){.kind = TINE_FIELD_ADDRESS, .count = (value)})
#define TINE_SECONDS(nanoseconds) ((tine_field){.kind = TINE_FIELD_SECONDS, .number = (double)(nanoseconds) / 1e9})
#define TINE_PERCENT(value) ((tine_field){.kind = TINE_FIELD_PERCENT, .number = (value)})
#define TINE_NUMBER(value) ((tine_field){.kind = TINE_FIELD_NUMBER, .number = (value)})
// clang-format on

enum tine_column_flag {
    TINE_COLUMN_KEY = 1 << 0,        // -column keeps it.
    TINE_COLUMN_OPTIONAL = 1 << 1,   // Only in JSON, or when -column gives its whole title.
    TINE_COLUMN_UNMEASURED = 1 << 2, // Text leaves it out, unless asked for or run as vtune.
    TINE_COLUMN_EXPENDABLE = 1 << 3, // Dropped, from the right, when text does not fit.
    TINE_COLUMN_SYMBOL = 1 << 4,     // Shortened as the name of a function is.
    TINE_COLUMN_INDENTED = 1 << 5,   // By the depth of its row.
    TINE_COLUMN_SELF = 1 << 6,       // -column knows it as "TITLE:Self".
    TINE_COLUMN_FOR_TEXT = 1 << 7,   // As OPTIONAL, but text shows it unless run as vtune.
    TINE_COLUMN_SIGNED = 1 << 8,     // Text puts + before what is above zero.
    TINE_COLUMN_BRIEF =
        1 << 9, // Text that does not fit keeps only what follows the title's last colon.
    TINE_COLUMN_FINE = 1 << 10, // People get a short time in ms, us or ns.
};

typedef struct {
    const char *title;
    unsigned flags;
} tine_column;

// Rows of equal `id` have the same fields and indents from `first_column` on.
typedef struct {
    uint32_t id; // Small, or 0 for a row like no other.
    uint32_t first_column;
} tine_likeness;

// A zeroed sheet is empty. Add the columns, then either add rows or set `row_count` and `get`.
typedef struct tine_sheet {
    TINE_VEC(tine_column) columns;
    size_t row_count;

    // For sheets too large to store. Text need last only until `scratch` is next used.
    tine_field (*get)(const struct tine_sheet *sheet, size_t row, size_t column,
                      tine_buffer *scratch);
    const void *source; // For `get` and `depth`.
    // Makes the rows a tree, each followed by those below it: sorting then orders siblings. JSON
    // gives it as "Depth".
    uint32_t (*depth)(const struct tine_sheet *sheet, size_t row);
    // Lets what many rows repeat be formatted once. May be NULL.
    tine_likeness (*likeness)(const struct tine_sheet *sheet, size_t row);
    bool limits_top_rows; // -limit counts only the rows of depth 0.
    // Text prints these as they are, before and after the table. Either may be NULL.
    const char *heading, *footer;

    TINE_VEC(tine_field) fields;
    tine_arena arena; // For any text that the sheet should own.
} tine_sheet;

// Borrows `title`.
void tine_sheet_column(tine_sheet *sheet, const char *title, unsigned flags);
// Takes one field for each column, and copies their text.
void tine_sheet_row(tine_sheet *sheet, const tine_field *fields);

void tine_sheet_release(tine_sheet *sheet);
#define TINE_AUTO_SHEET __attribute__((cleanup(tine_sheet_release))) tine_sheet

// Whether -column or a sort gives the whole of `title`: for a column that is costly to fill.
bool tine_sheet_is_asked_for(const tine_report_request *request, const char *title);

// Applies the request's columns, sorts and limit, and writes the sheet in its format. Uses only
// `request`, `to` and, if it is not NULL, `result` of the job.
tine_error *tine_sheet_write(const tine_sheet *sheet, const tine_report_job *job);

#endif
