// Finishes stacks that outgrew their copy, from the running thread. For one thread of ours.
//
// The read races with the target, so each sample waits here with its candidate tail until
// collect/trust.h has the evidence to accept it or to leave the stack truncated.
#ifndef TINE_COLLECT_RECORD_STITCHER_H
#define TINE_COLLECT_RECORD_STITCHER_H

#include "collect/record/sites.h"

typedef struct tine_stitcher tine_stitcher;

// `origin` is the monotonic time of a sample whose time is 0. Borrows the rest.
tine_stitcher *tine_stitcher_create(tine_sites *sites, const tine_tasks *tasks, uint64_t origin,
                                    uint64_t interval);
// Accepts NULL.
void tine_stitcher_free(tine_stitcher *stitcher);

typedef struct {
    tine_sample sample;
    const tine_walk *walk;       // Stopped for lack of memory, with the sites still focused on it.
    const tine_site *callee;     // Of the walk's last frame; NULL if that is the first.
    const tine_frame_id *frames; // Leaf first.
    size_t depth;
} tine_cut_sample;

// Takes the sample over and returns true, or else may correct the quality to write it with.
bool tine_stitcher_take(tine_stitcher *stitcher, const tine_cut_sample *cut,
                        enum tine_stack_quality *quality);

// Makes the repeat reads that are due. Returns the monotonic time of the next; UINT64_MAX for none.
uint64_t tine_stitcher_recheck(tine_stitcher *stitcher);

// How soon after it is taken a sample should be read.
enum tine_urgency {
    TINE_URGENCY_NONE,   // No stack has overflowed lately.
    TINE_URGENCY_STEADY, // Haste would gain nothing, so a few samples can share a read.
    TINE_URGENCY_AT_ONCE,
};
enum tine_urgency tine_stitcher_urgency(const tine_stitcher *stitcher, uint64_t now);

// Judges and writes the samples that are waiting.
void tine_stitcher_settle(tine_stitcher *stitcher);

// Drops the repeat reads, whose sites are about to be freed. No sample may be waiting.
void tine_stitcher_forget_sites(tine_stitcher *stitcher);

#endif
