// Puts a trace's intervals in order. For the reader.
#ifndef TINE_TRACE_LIVES_H
#define TINE_TRACE_LIVES_H

#include "trace/trace.h"

// Groups them by thread, joins the pieces that flushes cut, and drops any that go back in time.
void tine_trace_arrange_lives(tine_trace *trace);

#endif
