// For formats that hold totals by stack, with names and without times.
#ifndef TINE_INTERCHANGE_IMPORT_TOTALS_H
#define TINE_INTERCHANGE_IMPORT_TOTALS_H

#include "base/strings.h"
#include "interchange/import.h"

enum {
    TINE_IMPORT_DEPTH_LIMIT = 1 << 20
};

typedef TINE_VEC(tine_frame_id) tine_frame_list;

// Zeroed but for `job`, it is ready.
typedef struct {
    tine_import_job *job;
    tine_strings strings;
    tine_map places, frames;
    tine_stack_hint hint;
    uint64_t weight;                     // Of all that was added.
    uint64_t cpu_sampled, cpu_unsampled; // Of the event that is CPU time.
    uint64_t spread;                     // Samples that were made from counts.
    bool has_lumps;                      // Some total became one sample.
} tine_totals_reader;

// The frame of a TINE_MODULE_NAMED module with this name, file and line.
tine_frame_id tine_totals_frame(tine_totals_reader *reader, tine_module_id module, const char *name,
                                const char *file, uint32_t line);

typedef struct {
    tine_thread_id thread;
    tine_stack_id stack;
    bool is_truncated, is_unsampled;
} tine_total_place;

// `outermost` is the name of the last of `leaf_first`, in case it is one of tine's own markers.
tine_total_place tine_totals_place(tine_totals_reader *reader, const tine_frame_list *leaf_first,
                                   const char *outermost);

typedef struct {
    tine_event_id event;
    bool is_cpu_time;
    uint64_t weight;
    uint64_t samples; // How many it is the sum of; 0 if that is not known.
} tine_total;

// False if the weights add up to more than 63 bits hold.
bool tine_totals_add(tine_totals_reader *reader, const tine_total_place *place,
                     const tine_total *total);

// Notes what such a result lacks, sets the job's totals, and releases `reader`.
void tine_totals_finish(tine_totals_reader *reader);

#endif
