// The graphs that lie above the lanes of the timeline.
#ifndef TINE_VIEW_SERIES_H
#define TINE_VIEW_SERIES_H

#include "profile/timeline.h"
#include "view/job.h"

// Writes the member "series", over the same bins.
void tine_put_series(tine_view_job *job, const tine_bins *bins);

#endif
