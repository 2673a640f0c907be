// The records of a perf.data that change what runs and what is mapped.
#ifndef TINE_INTERCHANGE_PERF_CHANGES_H
#define TINE_INTERCHANGE_PERF_CHANGES_H

#include "collect/record/tasks.h"
#include "interchange/perf/kernel.h"
#include "interchange/perf/records.h"

// Ignores a record of any other type. `time` is that of the tasks, and `time_of_trace` that of the
// samples. False if it is malformed.
bool tine_perf_apply_change(tine_tasks *tasks, tine_perf_kernel *kernel,
                            const tine_perf_record *record, uint64_t time, uint64_t time_of_trace);

// The thread that a record names, made now if none was announced.
const tine_task_thread *tine_perf_find_thread(tine_tasks *tasks, uint32_t pid, uint32_t tid,
                                              uint64_t time);

#endif
