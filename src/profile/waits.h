// What a result's intervals mean: the objects' names, and which waits delayed work.
#ifndef TINE_PROFILE_WAITS_H
#define TINE_PROFILE_WAITS_H

#include "profile/symbols.h"

// Each is an event of the result, named as its column, so queries sum it beside CPU time.
enum tine_wait_measure {
    TINE_WAIT_TIME,
    TINE_WAIT_COUNT,
    TINE_INACTIVE_TIME, // Ready to run, and kept off the CPU.
    TINE_WAKE_DELAY,    // The end of Wait Time: from the wake-up until the thread runs.
    TINE_WAIT_MEASURES,
};

typedef struct {
    enum tine_object_kind kind; // The trace's, corrected by the functions that waited.
    // "table_lock", "Mutex 0x55d0c8a012a0 in push", "File /var/log/app" or "Sleep". Objects that
    // differ only by their process have the same.
    const char *name;
} tine_sync_object;

// Nanoseconds, over the whole result.
typedef struct {
    uint64_t states[TINE_STATES];
    // Parts of the blocked time.
    uint64_t idle;
    uint64_t borrowed;   // Its stack and object are estimates.
    uint64_t unplaced;   // It has no stack.
    uint64_t truncated;  // Its stack is cut.
    uint64_t wait_count; // Not a time.
} tine_wait_totals;

typedef struct {
    bool is_recorded; // The result has intervals.
    bool is_sampled;  // Some have TINE_INTERVAL_SAMPLED.
    bool has_wakers;
    tine_event_id events[TINE_WAIT_MEASURES]; // 0 for one that was not measured.
    TINE_VEC(tine_sync_object) objects;       // By the trace's id, 0 included.
    tine_wait_totals totals;
    uint64_t lost_switches, lost_stacks; // Records that the kernel dropped.
    tine_arena arena;
} tine_waits;

// Adds the events to `trace`, and sets the flags of its intervals that are not stored.
// `roles` are those of tine_frame_roles().
void tine_waits_survey(tine_trace *trace, const tine_symbols *symbols, const uint8_t *roles,
                       tine_waits *out);
void tine_waits_release(tine_waits *waits);

bool tine_waits_has_event(const tine_waits *waits, tine_event_id event);

// Appends a sentence for each way in which the waits are estimated or incomplete.
void tine_waits_caveats(const tine_waits *waits, tine_text_list *to);

// Whether it belongs to the library of a language, which is compiled into programs.
bool tine_function_is_of_language(const tine_function *function);

// "running", "ready", "blocked" or "unknown".
const char *tine_state_name(enum tine_thread_state state);
// "Mutex", "Condition Variable", ...
const char *tine_object_kind_name(enum tine_object_kind kind);

#endif
