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

#endif
