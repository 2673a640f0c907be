// How whole the selected samples of the main event are, before any mode hides a frame.
#ifndef TINE_PROFILE_QUALITY_H
#define TINE_PROFILE_QUALITY_H

#include "profile/query.h"

// All but the counts are weights.
typedef struct {
    uint64_t sample_count, lost_count; // No filter applies to what was lost.
    uint64_t sampled;
    uint64_t stacks[TINE_STACK_QUALITIES], truncated;
    // By the sampled instruction.
    uint64_t unnamed, unnamed_dynamic, kernel;
    uint64_t *modules; // By id.
} tine_quality;

// Release *out with tine_quality_release().
void tine_query_quality(tine_query *query, tine_quality *out);

void tine_quality_release(tine_quality *quality);
#define TINE_AUTO_QUALITY __attribute__((cleanup(tine_quality_release))) tine_quality

// The function that holds the code of `frame`. Borrowed.
const tine_function *tine_result_function_at(const tine_result *result, tine_frame_id frame);

#endif
