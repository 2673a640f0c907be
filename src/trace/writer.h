// Appends records to a result's trace. Threads may share a writer.
//
// Records wait in memory until a flush, or until there are enough for a chunk. The first failure
// sticks: later records are dropped, and every flush reports it. Text may be NULL for empty.
#ifndef TINE_TRACE_WRITER_H
#define TINE_TRACE_WRITER_H

#include "base/buffer.h"
#include "base/error.h"
#include "trace/records.h"
#include "trace/stacks.h"

typedef struct tine_writer tine_writer;

// Starts the trace of the result `dir`, which must have none.
tine_error *tine_writer_create(const char *dir, tine_writer **out);
// The same, appending to `memory`, which it borrows.
tine_writer *tine_writer_over(tine_buffer *memory);
// Drops what was not flushed. Accepts NULL.
void tine_writer_free(tine_writer *writer);
TINE_DEFINE_AUTO(tine_writer)

// From now on it forgets its stacks whenever it knows over `most_stacks`, and writes again the ones
// that come back. Equal stacks may then have several ids.
void tine_writer_limit_memory(tine_writer *writer, size_t most_stacks);

// From now on it drops every sample past the first `most`, unless that is 0.
void tine_writer_limit_samples(tine_writer *writer, uint64_t most);

// Writes what is waiting as one chunk.
tine_error *tine_writer_flush(tine_writer *writer);

typedef struct {
    uint64_t bytes, samples, intervals, lost;
} tine_writer_counts;
tine_writer_counts tine_writer_count(tine_writer *writer);

// Each call makes a new id.
tine_event_id tine_writer_event(tine_writer *writer, const tine_event *event);
tine_module_id tine_writer_module(tine_writer *writer, const tine_module *module);
tine_process_id tine_writer_process(tine_writer *writer, const tine_process *process);
tine_thread_id tine_writer_thread(tine_writer *writer, const tine_thread *thread);
tine_object_id tine_writer_object(tine_writer *writer, const tine_wait_object *object);

// Replace the description, for the whole of its life.
void tine_writer_update_process(tine_writer *writer, tine_process_id id,
                                const tine_process *process);
void tine_writer_update_thread(tine_writer *writer, tine_thread_id id, const tine_thread *thread);

// Equal arguments give equal ids. `hint` may be NULL; threads do not share one.
tine_frame_id tine_writer_frame(tine_writer *writer, tine_frame frame);
tine_stack_id tine_writer_stack(tine_writer *writer, const tine_frame_id *leaf_first, size_t depth,
                                tine_stack_hint *hint);
// The stack `caller`, with one more frame.
tine_stack_id tine_writer_callee(tine_writer *writer, tine_stack_id caller, tine_frame_id frame);

// In any order of time.
void tine_writer_sample(tine_writer *writer, const tine_sample *sample);
void tine_writer_loss(tine_writer *writer, const tine_loss *loss);
void tine_writer_mark(tine_writer *writer, const tine_mark *mark);
void tine_writer_note(tine_writer *writer, const tine_note *note);
void tine_writer_cpu(tine_writer *writer, const tine_cpu *cpu);
void tine_writer_affinity(tine_writer *writer, const tine_affinity *affinity);
void tine_writer_quota(tine_writer *writer, const tine_cpu_quota *quota);
void tine_writer_region(tine_writer *writer, const tine_timed_region *region);
void tine_writer_name(tine_writer *writer, const tine_given_name *name);
void tine_writer_wake_delay(tine_writer *writer, const tine_wake_delay *delay);
// A block that its own file encodes. It may refer to any id given out so far.
void tine_writer_block(tine_writer *writer, unsigned type, tine_bytes body);
// Each thread's in order of time.
void tine_writer_intervals(tine_writer *writer, const tine_thread_interval *intervals,
                           size_t count);
// A finished trace ends with totals whose `ending` is set.
void tine_writer_totals(tine_writer *writer, const tine_totals *totals);

#endif
