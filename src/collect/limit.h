// The end of a collection at so many samples.
#ifndef TINE_COLLECT_LIMIT_H
#define TINE_COLLECT_LIMIT_H

#include "collect/plan.h"
#include "trace/writer.h"

static inline bool tine_sample_limit_is_reached(const tine_plan *plan, tine_writer *writer)
{
    return plan->sample_limit && tine_writer_count(writer).samples >= plan->sample_limit;
}

// Once the samples are in. If it was reached, the system's accounts went on past the last of them,
// and must be left out.
static inline bool tine_sample_limit_explain(const tine_plan *plan, tine_writer *writer)
{
    if (!tine_sample_limit_is_reached(plan, writer))
        return false;
    tine_writer_note(writer, &(tine_note){"the sample limit ended the collection, and CPU time is "
                                          "only that of the samples",
                                          "raise -sample-limit, or maxSamples"});
    return true;
}

#endif
