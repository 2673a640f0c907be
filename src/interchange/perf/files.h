// Finds the binaries and perf maps of a recording. Unwinding needs the binaries during the import.
#ifndef TINE_INTERCHANGE_PERF_FILES_H
#define TINE_INTERCHANGE_PERF_FILES_H

#include "binary/finder.h"
#include "collect/record/modules.h"
#include "interchange/import.h"
#include "interchange/perf/kernel.h"

typedef struct {
    tine_locator locator;
    tine_perf_kernel *kernel;
    tine_finder *finder;
    tine_arena arena;
} tine_perf_files;

// Borrows `kernel`, which says whether the recording is from this machine.
tine_perf_files tine_perf_files_make(const tine_import_job *job, tine_perf_kernel *kernel);
void tine_perf_files_release(tine_perf_files *files);

#endif
