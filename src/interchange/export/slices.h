// Tracks of tasks, frames, queues and counters, for the formats that have a time axis.
#ifndef TINE_INTERCHANGE_EXPORT_SLICES_H
#define TINE_INTERCHANGE_EXPORT_SLICES_H

#include "interchange/export.h"
#include "profile/slices.h"

// Appends a Trace Event, after a comma, for each selected slice.
tine_error *tine_export_slice_events(const tine_export_job *job, tine_buffer *to);

// The selected slices by the thread that began them.
void tine_export_slices_by_thread(const tine_export_job *job, tine_slice_list *out);
// Appends the members of a table of the Firefox Profiler's markers. Their names go to `names`.
void tine_export_markers(const tine_export_job *job, const tine_slice *const *slices, size_t count,
                         tine_strings *names, tine_buffer *to);

#endif
