// The parts of the summary and of the timeline that show tasks, frames and other tracks.
#ifndef TINE_REPORT_SLICES_H
#define TINE_REPORT_SLICES_H

#include "profile/timeline.h"
#include "report/outline.h"

// Holds what the outline borrows. A zeroed one is ready.
typedef struct {
    tine_sheet tasks, frames, histogram, waits, counters;
} tine_slices_summary;

// Adds nothing for a result without tracks.
void tine_summary_add_slices(tine_slices_summary *summary, const tine_report_job *job,
                             tine_outline *outline);
void tine_slices_summary_release(tine_slices_summary *summary);

// The length of the longest title that the next function gives a lane.
size_t tine_tracks_title_width(const tine_report_job *job);
// Adds a row of a title, nothing and a drawing for each of `limit` lanes at most, in the bins of
// `scale`. Returns their legend, which the sheet owns, and which is empty if there are none.
const char *tine_tracks_draw(const tine_report_job *job, const tine_bins *scale, size_t limit,
                             tine_sheet *to);

#endif
