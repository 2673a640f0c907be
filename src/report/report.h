// The reports. A new one is one file, and one row in reports.c.
#ifndef TINE_REPORT_REPORT_H
#define TINE_REPORT_REPORT_H

#include "analysis/findings.h"
#include "profile/keys.h"

enum tine_report_format {
    TINE_FORMAT_TEXT,
    TINE_FORMAT_CSV,
    TINE_FORMAT_JSON,
    TINE_FORMAT_HTML
};

// Hot lines as a compiler's warnings, in place of a report's table.
enum tine_diagnostics {
    TINE_DIAGNOSTICS_NONE,
    TINE_DIAGNOSTICS_MSVC,
    TINE_DIAGNOSTICS_GCC
};

enum tine_show_as {
    TINE_SHOW_DEFAULT, // Values, but a percentage for a total.
    TINE_SHOW_VALUES,
    TINE_SHOW_SAMPLES,
    TINE_SHOW_PERCENT
};

typedef struct {
    const char *columns; // A list, as typed.
    bool is_descending;
} tine_sort;

// What a summary finds in a whole run. A zeroed one is not known yet.
typedef struct {
    bool is_known;
    tine_findings findings, causes; // `causes` are those of poor parallelism.
} tine_run_findings;
void tine_run_findings_release(tine_run_findings *run);

// A zeroed request with a `name` and one of `dirs` asks for every default. It borrows its text.
typedef struct {
    const char *name;
    TINE_VEC(const char *) dirs; // Two are compared.
    tine_selection selection;
    // For a comparison of results that are open: a query of each, with the selection. Else NULL.
    tine_query *const *compared;
    const char *compared_event; // Its name. NULL for the one that a table would rank by.

    // Each item of these is a list, as typed.
    TINE_VEC(const char *) group_by, columns;
    TINE_VEC(tine_sort) sorts;
    bool splits_by_cpu;
    uint64_t limit;              // Rows; 0 for all.
    double cumulative_threshold; // Percent; 0 for all.
    enum tine_show_as show_as;
    const char *function;                 // Whose callers and callees to show.
    const char *source_object;            // "function=NAME"
    const tine_function *chosen_function; // Which of those called NAME. May be NULL.
    uint32_t context_lines;               // Shown before and after the function.
    bool confines_sources;                // To the archive and `source_search_dirs`.
    bool uses_att_syntax;                 // In its assembly.
    TINE_VEC(const char *) search_dirs, source_search_dirs;

    enum tine_report_format format;
    enum tine_diagnostics diagnostics;
    char delimiter; // 0 for a comma.
    size_t width;   // Text is fitted to this many terminal cells; with 0 nothing is cut.
    bool is_vtune;  // Layouts are VTune's to the letter.

    bool uses_crlf;                   // At the end of each line of CSV.
    bool hides_issues;                // The summary gives no advice.
    tine_run_findings *kept_findings; // Spares later summaries of one result the work. May be NULL.
    bool lists_outline;               // Its JSON also has each item as people read it.
    size_t bin_count;                 // Of a timeline; 0 leaves it to the report.

    tine_progress *progress; // Gets what belongs on standard error. May be NULL.
    // Stands in for a `to` of NULL. Called once nothing but writing can fail, so that a mistyped
    // request empties no file.
    tine_error *(*open_output)(void *context, FILE **out);
    void *output_context;
    tine_buffer *buffer; // If it is not NULL, it takes the output in place of any file.
} tine_report_request;

void tine_report_request_release(tine_report_request *request);
#define TINE_AUTO_REPORT_REQUEST \
    __attribute__((cleanup(tine_report_request_release))) tine_report_request

// What a report works from.
typedef struct {
    const tine_report_request *request;
    const tine_result *result; // With `query`, NULL when results are compared.
    tine_query *query;         // With the request's selection.
    tine_grouping grouping;    // As requested, so perhaps empty.
    FILE *to;                  // May be NULL: see tine_report_output().
    bool shares_sheet;         // Its sheet's getters change nothing, so threads may call them.
} tine_report_job;

// Where the job writes. Ask as late as possible.
tine_error *tine_report_output(const tine_report_job *job, FILE **out);

// If a job has no `rows`, says why through a notice.
void tine_report_explain_empty(const tine_report_job *job, size_t rows);

// The parts of a request that a report heeds. Giving it any other is an error.
enum tine_report_ability {
    TINE_REPORT_GROUPS = 1 << 0, // group_by, splits_by_cpu
    TINE_REPORT_COLUMNS = 1 << 1,
    TINE_REPORT_SORTS = 1 << 2,
    TINE_REPORT_LIMITS = 1 << 3,
    TINE_REPORT_THRESHOLD = 1 << 4,
    TINE_REPORT_SHOWS_AS = 1 << 5,
    TINE_REPORT_FILTERS = 1 << 6, // selection.filters, begin and end
    TINE_REPORT_FUNCTION = 1 << 7,
    TINE_REPORT_SOURCE = 1 << 8,
    TINE_REPORT_COMPARES = 1 << 9,
    TINE_REPORT_SPLITS = 1 << 10, // splits_by_cpu alone
    TINE_REPORT_TABULAR = TINE_REPORT_GROUPS | TINE_REPORT_COLUMNS | TINE_REPORT_SORTS |
                          TINE_REPORT_LIMITS | TINE_REPORT_SHOWS_AS | TINE_REPORT_FILTERS,
};

typedef struct {
    const char *name, *summary;
    unsigned abilities;
    // Most fill a sheet and call tine_sheet_write(): see sheet.h.
    tine_error *(*write)(const tine_report_job *job);
} tine_report;

// Ends with NULL.
extern const tine_report *const tine_reports[];

// An error offers the nearest names.
tine_error *tine_report_find(const char *name, const tine_report **out);

// Opens the results and writes the report. After any error but one of writing, `to` is untouched.
tine_error *tine_report_write(const tine_report_request *request, FILE *to);
// The same into the request's `buffer`, from a query that has the request's selection.
tine_error *tine_report_write_from(const tine_report_request *request, tine_query *query);

#endif
