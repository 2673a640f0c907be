// Turns raw samples into the trace's: unwinds at once, keeps the stack and drops the bytes.
// Each thread of ours has its own. Calls look up tasks, so those must not change meanwhile.
#ifndef TINE_COLLECT_RECORD_RECORDER_H
#define TINE_COLLECT_RECORD_RECORDER_H

#include "collect/record/stitcher.h"
#include "unwind/access.h"

// What a sample caught of a thread.
typedef struct {
    const uint64_t *kernel; // Return addresses, after the interrupted one.
    size_t kernel_depth;

    const tine_isa *isa; // NULL if the thread has no user side, as in the kernel's own threads.
    tine_registers registers;
    tine_window stack; // Starts at the stack pointer.
    bool skips_stack;  // Only the pc is there.

    // Beside the stack, if the kernel followed the frame pointers too.
    const uint64_t *chain;
    size_t chain_depth;

    // In place of registers and stack: the pc and return addresses, as someone else walked them.
    const uint64_t *user;
    size_t user_depth;
    enum tine_stack_quality user_quality;
} tine_capture;

// What to do about a stack that goes on past its copy.
enum tine_overflow {
    TINE_OVERFLOW_CUT,     // The thread is long gone, as in an imported recording.
    TINE_OVERFLOW_STITCH,  // It is running.
    TINE_OVERFLOW_READ_ON, // It is stopped or blocked, so its memory is as good as the copy.
};

typedef struct {
    tine_sites sites;
    enum tine_overflow overflow;
    tine_stitcher *stitcher; // The owner's to set and drive, for TINE_OVERFLOW_STITCH.

    tine_site_list found; // The user frames of the last capture, leaf first.
    TINE_VEC(tine_frame_id) frames;
    tine_stack_hint hint;
    tine_buffer memory;
    tine_map frame_sizes; // By frame: one above its size, or 1 if that varies.
    uint64_t stack_top;   // How far up the last capture's frames are known to reach.
    tine_access_estimator estimator;
} tine_recorder;

tine_recorder tine_recorder_make(tine_writer *writer, tine_modules *modules,
                                 enum tine_overflow overflow);
// Frees the stitcher too.
void tine_recorder_release(tine_recorder *recorder);

// Has the stitcher write what it holds, and drops the known addresses if there are very many.
// Call it before each flush of the trace.
void tine_recorder_settle(tine_recorder *recorder);

// Writes `sample` with the thread, stack and quality that it lacks.
void tine_recorder_add(tine_recorder *recorder, const tine_task_thread *thread,
                       const tine_capture *capture, tine_sample sample);

// The same in two halves, so that a stopped thread can go on in between, or be unwound again.
enum tine_stack_quality tine_recorder_unwind(tine_recorder *recorder,
                                             const tine_task_thread *thread,
                                             const tine_capture *capture, uint64_t time,
                                             tine_walk *walk);
tine_stack_id tine_recorder_stack(tine_recorder *recorder);
void tine_recorder_write(tine_recorder *recorder, tine_sample sample);

#endif
