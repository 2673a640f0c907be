#include "base/strings.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

tine_string_id tine_strings_intern_bytes(tine_strings *strings, const char *text, size_t size)
{
    size = size ? strnlen(text, size) : 0;
    if (!size)
        return (tine_string_id){0};
    uint64_t hash = XXH3_64bits_withSeed(text, size, tine_hash_seed);
    uint32_t fresh = (uint32_t)strings->texts.count + 1;
    for (uint32_t collision = 0;; collision++) {
        tine_string_id id = {tine_map_intern(&strings->ids, hash, collision, fresh)};
        if (id.index == fresh) {
            TINE_PUSH(&strings->texts, tine_arena_copy_bytes(&strings->arena, text, size));
            return id;
        }
        const char *known = tine_strings_get(strings, id);
        if (strncmp(known, text, size) == 0 && !known[size])
            return id;
    }
}

tine_string_id tine_strings_intern(tine_strings *strings, const char *text)
{
    return tine_strings_intern_bytes(strings, text, text ? strlen(text) : 0);
}

tine_string_id tine_strings_find(const tine_strings *strings, const char *text, size_t size)
{
    uint64_t hash = XXH3_64bits_withSeed(text, size, tine_hash_seed);
    for (uint32_t collision = 0;; collision++) {
        tine_string_id id = {tine_map_get(&strings->ids, hash, collision)};
        const char *known = tine_strings_get(strings, id);
        if (!id.index || (strncmp(known, text, size) == 0 && !known[size]))
            return id;
    }
}

void tine_strings_release(tine_strings *strings)
{
    tine_arena_release(&strings->arena);
    TINE_RELEASE(&strings->texts);
    tine_map_release(&strings->ids);
}
