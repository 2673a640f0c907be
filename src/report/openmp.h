// Parallel regions as rows, for the report of their own and for the summary.
#ifndef TINE_REPORT_OPENMP_H
#define TINE_REPORT_OPENMP_H

#include "profile/regions.h"
#include "report/sheet.h"

#define TINE_OPENMP_ROUGH \
    "threads were often preempted at unknown places, so the times of short regions are rough"

// Fills an empty sheet.
void tine_openmp_columns(tine_sheet *sheet);
void tine_openmp_row(tine_sheet *sheet, const tine_result *result, const tine_region *region);

#endif
