// The source and assembly views of one function.
#ifndef TINE_REPORT_SOURCE_VIEW_H
#define TINE_REPORT_SOURCE_VIEW_H

#include "report/report.h"

// For a request with a `source_object`. Reads its `group_by` itself.
tine_error *tine_source_view_write(const tine_report_job *job);

#endif
