// One sample of a perf.data: its fields, and the stack that they give.
#ifndef TINE_INTERCHANGE_PERF_SAMPLE_H
#define TINE_INTERCHANGE_PERF_SAMPLE_H

#include "collect/record/recorder.h"
#include "interchange/perf/kernel.h"
#include "interchange/perf/records.h"

typedef TINE_VEC(uint64_t) tine_addresses;

// The reading of a counter that came with the sample.
typedef struct {
    uint64_t value, id;
} tine_perf_reading;

// Zeroed, it is ready for many samples in turn. It borrows from the last record.
typedef struct {
    const struct perf_event_attr *attr;
    unsigned mode; // PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER, ...
    uint64_t ip, period;
    uint32_t pid, tid;
    uint16_t cpu;
    TINE_VEC(tine_perf_reading) readings;
    tine_addresses kernel, user; // The chain that the kernel walked, leaf first.
    bool is_chain_full, is_chain_deferred;
    tine_capture capture;
    tine_access access;
} tine_perf_sample;

// False if the record is malformed.
bool tine_perf_sample_read(tine_perf_sample *sample, const tine_perf_record *record,
                           const struct perf_event_attr *attr, enum tine_arch machine);
void tine_perf_sample_release(tine_perf_sample *sample);

typedef struct {
    tine_recorder recorder;
    tine_perf_kernel kernel;
    enum tine_arch machine;
    TINE_VEC(tine_frame_id) frames;
    const char *missing_file; // One that unwinding needed; NULL if there was none.
    bool has_walked_stacks;   // Some user stack came from frame pointers.
    bool has_deferred_stacks; // Some was put off to a record of its own.
} tine_perf_stacks;

// Sets the stack and the quality of `out`. `time` is that of the tasks.
void tine_perf_sample_stack(tine_perf_stacks *stacks, const tine_perf_sample *sample,
                            const tine_task_thread *thread, uint64_t time, tine_sample *out);

#endif
