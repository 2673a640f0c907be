// Results side by side, with what changed between them.
#ifndef TINE_REPORT_COMPARISON_H
#define TINE_REPORT_COMPARISON_H

#include "profile/statistics.h"
#include "report/report.h"

// Compares the first `before` of the request's results with the rest. With a `gate` it adds the
// total and a verdict on each row. Given `regressions` too, it appends a sentence on each row that
// fails the gate.
tine_error *tine_comparison_write(const tine_report_job *job, size_t before, const tine_gate *gate,
                                  tine_text_list *regressions);

#endif
