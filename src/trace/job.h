// The records that place a trace among others: when it began, and which rank each process is of.
#ifndef TINE_TRACE_JOB_H
#define TINE_TRACE_JOB_H

#include "trace/trace.h"
#include "trace/writer.h"

// In a trace they are in order of number, and of process.
typedef struct tine_job_rank {
    uint32_t number;
    const char *host;
    tine_process_id first_process;
    uint32_t processes;
    uint64_t start;
    tine_totals totals; // Only `elapsed`, `ending` and `status` are stored.
} tine_job_rank;

void tine_writer_rank(tine_writer *writer, const tine_job_rank *rank);
// `time` is that of the trace's time 0, in nanoseconds since 1970.
void tine_writer_wall_start(tine_writer *writer, uint64_t time);

// For the reader.
void tine_job_get_rank(tine_cursor *c, tine_trace *trace);
void tine_job_get_wall_start(tine_cursor *c, tine_trace *trace);

#endif
