// The parts of the summary about memory.
#ifndef TINE_REPORT_SUMMARY_MEMORY_H
#define TINE_REPORT_SUMMARY_MEMORY_H

#include "report/outline.h"

// Holds what the outline borrows. A zeroed one is ready.
typedef struct {
    tine_sheet sheets[6];
    size_t sheet_count;
    tine_arena arena;
} tine_memory_summary;

// Does nothing for a result that has no addresses or allocations.
tine_error *tine_summary_add_memory(tine_memory_summary *summary, const tine_report_job *job,
                                    tine_outline *outline);
void tine_memory_summary_release(tine_memory_summary *summary);

#endif
