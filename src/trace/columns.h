// The bulky tables, stored column by column. Each encoder stands beside its decoder.
#ifndef TINE_TRACE_COLUMNS_H
#define TINE_TRACE_COLUMNS_H

#include "base/buffer.h"
#include "trace/trace.h"

void tine_columns_put_frames(tine_buffer *to, const tine_frame *frames, size_t count);
void tine_columns_put_stacks(tine_buffer *to, tine_stack_id first, const tine_stack_node *nodes,
                             size_t count);
// Reorders `samples`.
void tine_columns_put_samples(tine_buffer *to, tine_sample *samples, size_t count);
void tine_columns_put_intervals(tine_buffer *to, const tine_thread_interval *intervals,
                                size_t count);

// These append to `trace`, or fail the cursor and append nothing.
void tine_columns_get_frames(tine_cursor *c, tine_trace *trace);
void tine_columns_get_stacks(tine_cursor *c, tine_trace *trace);
void tine_columns_get_samples(tine_cursor *input, tine_trace *trace);
void tine_columns_get_intervals(tine_cursor *input, tine_trace *trace);

// A block of samples that has its place in the trace, and is yet to be decoded.
typedef struct {
    tine_cursor columns;
    size_t first, count;
    size_t threads, stacks, events; // How many the trace had by then.
} tine_sample_block;
typedef TINE_VEC(tine_sample_block) tine_sample_blocks;

// The two halves of tine_columns_get_samples(). The first counts the samples in. The second empties
// `blocks` with several threads, and returns false if one made no sense: `trace` is then of no use.
void tine_columns_expect_samples(tine_cursor *input, tine_trace *trace, tine_sample_blocks *to);
bool tine_columns_fill_samples(tine_trace *trace, tine_sample_blocks *blocks);

#endif
