// The end of a collection at so many samples.
#ifndef TINE_COLLECT_LIMIT_H
#define TINE_COLLECT_LIMIT_H

#include "collect/plan.h"
#include "trace/writer.h"

// Leaves a note if it is, so the caller then stops asking.
static inline bool tine_sample_limit_is_reached(const tine_plan *plan, tine_writer *writer)
{
    if (!plan->sample_limit || tine_writer_count(writer).samples < plan->sample_limit)
        return false;
    tine_writer_note(writer, &(tine_note){"the sample limit ended the collection, and CPU time is "
                                          "only that of the samples",
                                          "raise -sample-limit, or maxSamples"});
    return true;
}

#endif
