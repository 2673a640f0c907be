// What stands out in a result's use of memory.
#ifndef TINE_ANALYSIS_MEMORY_FINDINGS_H
#define TINE_ANALYSIS_MEMORY_FINDINGS_H

#include "analysis/findings.h"

// `everything` is a query with no filter. Appends nothing for a result that has no data objects.
void tine_findings_of_memory(tine_query *everything, tine_findings *to);

#endif
