// Reads the rings of switches, and of the stacks at switches and wake-ups, into one series.
#ifndef TINE_COLLECT_PERF_SWITCH_LOG_H
#define TINE_COLLECT_PERF_SWITCH_LOG_H

#include "collect/perf/changes.h"
#include "collect/waits/objects.h"

enum tine_switch_kind {
    TINE_SWITCH_IN,
    TINE_SWITCH_BLOCKS,
    TINE_SWITCH_PREEMPTED,
    TINE_SWITCH_STACK, // Of the switch out that follows.
    TINE_SWITCH_WAKES, // `thread`, if it is the target's, wakes `kernel_tid`.
    TINE_SWITCH_BIRTH,
    TINE_SWITCH_DEATH,
    TINE_SWITCH_GAP_BEGINS, // Records are missing from here on.
    TINE_SWITCH_GAP_ENDS,
};

typedef struct {
    uint64_t time; // Monotonic: switches from before the collection began still have an order.
    uint32_t order;
    uint8_t kind, quality;
    uint16_t cpu;
    tine_thread_id thread;
    // Tracepoints number threads as the kernel does, whatever our namespace. 0 if unknown.
    uint32_t kernel_tid;
    tine_stack_id stack;
    tine_object_id object;
    union {
        struct {
            uint64_t site;  // Equal for stacks with the same innermost frames.
            uint64_t place; // From sp and pc: see tine_switch_place().
        };
        struct {
            bool is_interrupt, is_soft_in_call;
        };
        tine_task_event birth;
    };
} tine_switch;

typedef struct {
    tine_changes *changes;
    tine_recorder recorder;
    tine_objects objects;
    TINE_VEC(tine_switch) pending;
    uint32_t next_order;
    TINE_VEC(struct tine_switch_lane) lanes;
    tine_buffer spare;
    // A sample has every register but the number of the call, so that is learnt once for each site.
    tine_map calls;
    tine_event_id loss_events[2]; // Of switches, and of stacks.
    uint64_t lost[2];
} tine_switch_log;

void tine_switch_log_init(tine_switch_log *log, tine_changes *changes);
// Counts the losses that no record has reported yet.
void tine_switch_log_release(tine_switch_log *log);

// Adds what the rings hold to `pending`, in order of time. That is complete up to the time
// returned.
uint64_t tine_switch_log_read(tine_switch_log *log);
void tine_switch_log_drop(tine_switch_log *log, size_t count);

// The most times that the target's threads have left one CPU since the last call.
uint64_t tine_switch_log_take_busiest(tine_switch_log *log);

static inline uint64_t tine_switch_place(uint64_t sp, uint64_t pc)
{
    return tine_hash_pair(sp, 0) ^ pc;
}

void tine_switch_log_learn(tine_switch_log *log, uint64_t site, int32_t call);

#endif
