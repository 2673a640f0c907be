// Where each module's names come from, why some are missing, and what to do about it.
#ifndef TINE_REPORT_SYMBOLS_H
#define TINE_REPORT_SYMBOLS_H

#include "profile/finalize.h"
#include "report/report.h"

// The symbols report for a program that has not been run, and the libraries that it loads.
tine_error *tine_report_program_symbols(const char *program, const tine_finalize_options *options,
                                        const tine_report_job *job);

// The rest is shared by the files of this report.

typedef struct {
    const tine_module *module;
    const tine_module_symbols *about;
    uint64_t weight, unnamed;
} tine_module_row;
typedef TINE_VEC(tine_module_row) tine_module_rows;

// Without a `result` in the job, there are no columns for time.
tine_error *tine_module_rows_write(const tine_module_rows *rows, const tine_report_job *job);

#define TINE_THEN_FINALIZE "finalize again"
#define TINE_THEN_COLLECT "collect again"
#define TINE_THEN_REBUILD "rebuild and collect again"

typedef struct {
    const char *remedy; // Empty if nothing is amiss, or nothing helps.
    const char *then;   // One of the above, or empty.
} tine_advice;

// `install` is the command that installs the module's debug package, or NULL. Text is raw, and
// lasts as long as `arena`.
tine_advice tine_advise(const tine_module_row *row, const char *install, tine_arena *arena);
// For a Windows module. The remedy is NULL where the advice for any other module holds.
tine_advice tine_advise_on_pe(const tine_module_row *row, tine_arena *arena);
// Whether the search for any of its files had that outcome.
bool tine_module_row_met(const tine_module_row *row, enum tine_file_outcome outcome);
// Whether the module's debug package would help.
bool tine_advice_needs_package(const tine_module_row *row);

// These are fields of CSV and JSON, and never change.
const char *tine_status_word(enum tine_name_status status);
const char *tine_role_word(enum tine_file_role role);
const char *tine_outcome_word(enum tine_file_outcome outcome);
// A sentence on what the status means for the module's names.
const char *tine_status_meaning(const tine_module_row *row);

#endif
