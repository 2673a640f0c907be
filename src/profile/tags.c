#include "profile/tags.h"

#include "base/map.h"

// `made` leads from a tag and a value to the tag that has both.
static void add_values(tine_tags *tags, enum tine_tag_kind kind, const uint32_t *values,
                       size_t count, tine_map *made, uint32_t **of_item)
{
    if (!values)
        return;
    if (!*of_item)
        *of_item = tine_alloc(count, sizeof **of_item);
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            continue;
        uint32_t before = (*of_item)[i], fresh = (uint32_t)tags->all.count;
        (*of_item)[i] = tine_map_intern(made, before, values[i], fresh);
        if ((*of_item)[i] == fresh) {
            TINE_PUSH(&tags->all, tags->all.items[before]);
            tags->all.items[fresh].values[kind] = values[i];
        }
    }
}

void tine_tags_add(tine_tags *tags, const tine_trace *trace, enum tine_tag_kind kind,
                   const uint32_t *of_sample, const uint32_t *of_interval)
{
    TINE_AUTO_MAP made = {0};
    TINE_EXTEND(&tags->all, 1);
    add_values(tags, kind, of_sample, trace->samples.count, &made, &tags->of_sample);
    add_values(tags, kind, of_interval, trace->intervals.count, &made, &tags->of_interval);
}

void tine_tags_release(tine_tags *tags)
{
    TINE_RELEASE(&tags->all);
    free(TINE_TAKE(tags->of_sample));
    free(TINE_TAKE(tags->of_interval));
}
