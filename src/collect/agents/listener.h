// The part of the collector that makes sense of one family of records from agents.
#ifndef TINE_COLLECT_AGENTS_LISTENER_H
#define TINE_COLLECT_AGENTS_LISTENER_H

#include "collect/agents/layout.h"

#ifdef _WIN32
#include "collect/windows/backend.h"
#else
#include "collect/linux/backend.h"
#endif

typedef struct {
    uint64_t time; // As the trace counts it. Pauses drop nothing here: see the job's schedule.
    uint8_t type;
    tine_bytes payload; // Untrusted, aligned to 8 bytes, and borrowed for the call.
    uint32_t pid, tid;
    tine_process_id process; // An exec starts another. Never 0, like `thread`.
    tine_thread_id thread;
    tine_process_id parent; // That it was forked from, or replaced; 0 if unknown.
    tine_stack_id stack;    // 0 if it came without one.
    enum tine_stack_quality quality;
} tine_agent_record;

// One thread at a time makes these calls.
typedef struct tine_listener {
    uint64_t setting; // For tine_agent_setting().
    // In order of time, but that a thread which was held up as it sent one may deliver it late.
    // A record that was sent before another was begun always comes first. The sampler waits
    // meanwhile, so be quick.
    void (*take)(struct tine_listener *self, const tine_agent_record *record);
    // Once an agent has connected, about every 10 ms. Everything before `time` has been taken.
    // `lost` counts the family's records that were not sent, in all. May be NULL.
    void (*tend)(struct tine_listener *self, uint64_t time, uint64_t lost);
    // Writes what it holds, and frees `self`. The collection ended at `time`, or with 0 never
    // began.
    void (*close)(struct tine_listener *self, uint64_t time, uint64_t lost);
} tine_listener;

typedef struct {
    enum tine_record_family family;
    // Puts the agent in the environment if the plan wants it; see offer.h. Only for a launch.
    tine_error *(*offer)(const tine_plan *plan, tine_progress *progress);
    // NULL if the plan has no use for it. The job has its writer, and has not started.
    tine_listener *(*listen)(tine_job *job);
} tine_agent_kind;

// Ends with NULL.
extern const tine_agent_kind *const tine_agent_kinds[];

#endif
