// Hot lines in the form of a compiler's warnings, on which editors let one click.
#ifndef TINE_REPORT_DIAGNOSTICS_H
#define TINE_REPORT_DIAGNOSTICS_H

#include "report/report.h"

// Refuses the options that only a table has a use for.
tine_error *tine_diagnostics_check(const tine_report_request *request);
// In the style that the job's request has in `diagnostics`.
tine_error *tine_diagnostics_write(const tine_report_job *job);

#endif
