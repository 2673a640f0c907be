// A result opened for questions: its manifest, trace and symbols.
#ifndef TINE_PROFILE_RESULT_H
#define TINE_PROFILE_RESULT_H

#include "base/progress.h"
#include "profile/symbols.h"
#include "profile/tags.h"
#include "profile/tasks.h"
#include "profile/teams.h"
#include "profile/time_kinds.h"
#include "profile/waits.h"
#include "trace/manifest.h"

// A stretch of the run between pauses.
typedef struct {
    uint64_t begin, end;
    uint64_t before; // The length of those before it.
} tine_active_range;

// Read-only, so threads may share one.
typedef struct {
    char *dir;
    tine_manifest *manifest;
    tine_trace *trace;
    tine_symbols *symbols;

    // What reports rank by: CPU time if it was sampled, else the first event that has samples.
    tine_event_id main_event;
    uint64_t sampled;   // The weight of all its samples.
    uint64_t unsampled; // CPU time, by the system's accounts, that those do not cover.

    // The main one, then the others that have samples, then the measures of waits.
    TINE_VEC(tine_event_id) events;
    TINE_VEC(uint16_t) cpus; // Those that ran the target, in order. TINE_CPU_UNKNOWN may be last.

    bool has_times; // Imported totals have none.
    TINE_VEC(tine_active_range) active;

    uint8_t *roles; // An enum tine_frame_role for each frame.
    tine_time_kinds kinds;
    struct tine_data *data; // See data.h.
    tine_tags tags;
    tine_task_places task_places;
    tine_teams teams;
    tine_waits waits;
} tine_result;

// Copies `dir`. A live, unfinished or damaged result opens too. The caller owns *out.
tine_error *tine_result_open(const char *dir, tine_result **out);

// The same from parts in memory, which it takes over.
tine_result *tine_result_assemble(const char *dir, tine_manifest *manifest, tine_trace *trace,
                                  tine_symbols *symbols);

// Accepts NULL. Ends the life of everything borrowed from `result`.
void tine_result_free(tine_result *result);
TINE_DEFINE_AUTO(tine_result)

// Whether `text` is its name, in any letter case and with hyphens for spaces: wait-time.
bool tine_event_is_called(const tine_event *event, const char *text);
// Whether the weights of `event` are time spent on a CPU.
bool tine_result_is_cpu_time(const tine_result *result, tine_event_id event);
// Whether it is counted by the processor, or by the kernel on perf's behalf.
bool tine_result_is_hardware(const tine_result *result, tine_event_id event);

// How much of the run up to `time` was not paused.
uint64_t tine_result_active_until(const tine_result *result, uint64_t time);

// NULL if it has intervals; else an error that says how to get them.
tine_error *tine_result_check_waits(const tine_result *result);

// "finished", "live" or "unfinished". Damage is a separate matter: see `trace->damaged_bytes`.
const char *tine_result_state(const tine_result *result);

// Appends a sentence for each way in which the result is not whole: live, unfinished, damaged, or
// with waits that are estimated or lost.
void tine_result_caveats(const tine_result *result, tine_text_list *to);
// Gives each of those as a notice. Every report and export must. Accepts a NULL `progress`.
void tine_result_warn(const tine_result *result, tine_progress *progress);

#endif
