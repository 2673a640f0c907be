// Stores each distinct string once. A zeroed set is empty.
#ifndef TINE_BASE_STRINGS_H
#define TINE_BASE_STRINGS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

// 0 is the empty string; the rest count up from 1.
typedef struct {
    uint32_t index;
} tine_string_id;

typedef struct {
    tine_arena arena;
    TINE_VEC(const char *) texts; // Of id 1 onwards.
    tine_map ids;
} tine_strings;

// The string ends at its first NUL or after `size` bytes.
tine_string_id tine_strings_intern_bytes(tine_strings *strings, const char *text, size_t size);
// NULL counts as empty.
tine_string_id tine_strings_intern(tine_strings *strings, const char *text);

// 0 unless it is there already. None of the `size` bytes is a NUL.
tine_string_id tine_strings_find(const tine_strings *strings, const char *text, size_t size);

// Valid until the set is released.
static inline const char *tine_strings_get(const tine_strings *strings, tine_string_id id)
{
    return id.index ? strings->texts.items[id.index - 1] : "";
}

void tine_strings_release(tine_strings *strings);
#define TINE_AUTO_STRINGS __attribute__((cleanup(tine_strings_release))) tine_strings

#endif
