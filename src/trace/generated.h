// The names of generated code, where one address may hold different code at different times.
#ifndef TINE_TRACE_GENERATED_H
#define TINE_TRACE_GENERATED_H

#include "trace/trace.h"

// For the reader. Fills `frame_names`, and gives each sample in code that was later replaced frames
// and stacks of its own, so that from here on a frame has one name.
void tine_trace_date_names(tine_trace *trace);

// The name of a frame of generated code, with the frame's own `line`; else NULL.
static inline const tine_given_name *tine_trace_generated_name(const tine_trace *trace,
                                                               tine_frame_id frame)
{
    uint32_t number = trace->frame_names ? trace->frame_names[frame.index] : 0;
    return number ? &trace->names.items[number - 1] : NULL;
}

// The line of the code at `offset`; 0 if unknown.
uint32_t tine_given_line(const tine_given_name *name, uint64_t offset);

#endif
