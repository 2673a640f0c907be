// Names the cause of poor parallelism in a result that has threads' states.
#ifndef TINE_ANALYSIS_PARALLELISM_H
#define TINE_ANALYSIS_PARALLELISM_H

#include "analysis/findings.h"
#include "profile/concurrency.h"
#include "profile/contention.h"
#include "profile/cpu_limits.h"
#include "profile/regions.h"
#include "profile/utilization.h"

// The evidence, over the whole run.
typedef struct {
    tine_cpu_limits limits;
    tine_utilization utilization;
    tine_concurrency concurrency;
    tine_contentions contentions;
    tine_regions regions;
} tine_parallelism;

// Whether the result has what this needs.
bool tine_parallelism_applies(const tine_result *result);
// `everything` is a query with no filter.
void tine_parallelism_survey(tine_query *everything, tine_parallelism *out);
// Accepts a zeroed one.
void tine_parallelism_release(tine_parallelism *parallelism);

// Appends a finding for each cause that the evidence bears out.
void tine_findings_of_parallelism(const tine_result *result, const tine_parallelism *evidence,
                                  tine_findings *to);

#endif
