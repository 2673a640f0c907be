// Finding keys, asking them about a point, and chaining them.
#include "base/suggest.h"
#include "profile/query_state.h"

#include <strings.h>

static const tine_key *look_up(const char *name)
{
    for (const tine_key *key = tine_keys; key->name; key++)
        if (strcasecmp(name, key->name) == 0 || strcasecmp(name, key->title) == 0 ||
            (key->alias && strcasecmp(name, key->alias) == 0))
            return key;
    return NULL;
}

tine_error *tine_key_find(const char *name, const tine_key **out)
{
    const tine_key *found = look_up(name);
    if (found) {
        *out = found;
        return NULL;
    }
    TINE_AUTO_VEC tine_choices choices = {0};
    for (const tine_key *key = tine_keys; key->name; key++)
        TINE_PUSH(&choices, key->name);
    return tine_suggest("key", name, &choices);
}

const tine_key *tine_key_named(const char *name)
{
    const tine_key *key = look_up(name);
    if (!key)
        abort();
    return key;
}

// The marker that stands in for any value of `key` at `point`, or 0.
static uint32_t marker_for(const tine_key *key, const tine_query *query, const tine_point *point)
{
    if (key->level == TINE_KEY_CODE) {
        uint32_t function = tine_point_site(query, point)->function_index;
        return function < TINE_MARKERS_END ? function : 0;
    }
    return key->details && point->is_unsampled ? TINE_MARKER_UNSAMPLED : 0;
}

static uint64_t find_identity(const tine_key *key, tine_query *query, const tine_point *point)
{
    uint32_t marker = marker_for(key, query, point);
    return marker ? UINT64_MAX - marker : key->identity(query, point);
}

uint64_t tine_key_identity(const tine_key *key, tine_query *query, const tine_point *point)
{
    if (key->level != TINE_KEY_CODE)
        return find_identity(key, query, point);
    // Many paths end in one site, and its identity may take the hash of a file's name.
    size_t place = (size_t)(key - tine_keys);
    TINE_EXTEND(&query->code_values, place + 1);
    tine_code_values *values = &query->code_values.items[place];
    TINE_EXTEND(&values->of_site, query->sites.count);
    uint32_t *known = &values->of_site.items[query->paths.items[point->path.index].site.index];
    if (!*known)
        *known = tine_map_intern(&values->numbers, find_identity(key, query, point), 0,
                                 (uint32_t)values->numbers.count + 1);
    return *known;
}

const char *tine_key_text(const tine_key *key, tine_query *query, const tine_point *point,
                          tine_buffer *scratch)
{
    uint32_t marker = marker_for(key, query, point);
    scratch->count = 0;
    return marker ? query->functions.items[marker]->name : key->text(query, point, scratch);
}

bool tine_grouping_has(const tine_grouping *grouping, const char *name)
{
    for (size_t i = 0; i < grouping->count; i++)
        if (strcmp(grouping->keys[i]->name, name) == 0)
            return true;
    return false;
}

tine_error *tine_grouping_add(tine_grouping *grouping, const char *list)
{
    for (const char *at = list;; at++) {
        at += strspn(at, " ");
        size_t size = strcspn(at, ",");
        TINE_AUTO_FREE char *name = tine_copy_bytes(at, size);
        const tine_key *key = NULL;
        tine_error *err = tine_key_find(name, &key);
        if (!key)
            return err;
        // There are fewer keys than the limit, and none comes twice.
        if (!tine_grouping_has(grouping, key->name) && grouping->count < TINE_KEY_CHAIN_LIMIT)
            grouping->keys[grouping->count++] = key;
        at += size;
        if (!*at)
            return NULL;
    }
}
