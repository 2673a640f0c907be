// What is known of a sample or an interval besides its stack, thread, CPU and event. A tag stands
// for one value of every kind, so the query engine carries one number however many kinds there are.
#ifndef TINE_PROFILE_TAGS_H
#define TINE_PROFILE_TAGS_H

#include "trace/trace.h"

enum tine_tag_kind {
    TINE_TAG_TASK,
    TINE_TAG_FRAME,
    TINE_TAG_DATA_OBJECT,
    TINE_TAG_DATA_SOURCE,
    TINE_TAG_KINDS
};

typedef struct {
    uint32_t values[TINE_TAG_KINDS]; // 0 for none. What the others mean is up to the kind's keys.
} tine_tag;

// A zeroed one gives everything tag 0, which has no values.
typedef struct {
    TINE_VEC(tine_tag) all;
    uint32_t *of_sample, *of_interval; // Either may be NULL.
} tine_tags;

// Gives each sample and each interval of `trace` its value of `kind`, which must be new to `tags`.
// Keeps neither array, and either may be NULL.
void tine_tags_add(tine_tags *tags, const tine_trace *trace, enum tine_tag_kind kind,
                   const uint32_t *of_sample, const uint32_t *of_interval);
void tine_tags_release(tine_tags *tags);

static inline uint32_t tine_tag_of_sample(const tine_tags *tags, size_t index)
{
    return tags->of_sample ? tags->of_sample[index] : 0;
}

static inline uint32_t tine_tag_of_interval(const tine_tags *tags, size_t index)
{
    return tags->of_interval ? tags->of_interval[index] : 0;
}

#endif
