// What samples can be grouped and filtered by. A new key is one row in keys.c.
#ifndef TINE_PROFILE_KEYS_H
#define TINE_PROFILE_KEYS_H

#include "base/buffer.h"
#include "profile/query.h"

enum tine_key_level {
    TINE_KEY_CONTEXT, // Who ran, and where: the same for a whole stack.
    TINE_KEY_CODE,    // Of one frame.
    TINE_KEY_STACK,
};

typedef struct {
    const char *name, *alias; // As typed. `alias` may be NULL.
    const char *title;        // Of its column.
    enum tine_key_level level;
    unsigned details; // The tine_detail flags that it needs.
    bool is_number;   // Its text is a decimal or hexadecimal number, or empty.
    // Names of the keys whose columns explain this one's, before it and after the metrics. Points
    // that are the same by this key are the same by those.
    const char *leading, *trailing[4];

    uint64_t (*identity)(tine_query *query, const tine_point *point);
    const char *(*text)(tine_query *query, const tine_point *point, tine_buffer *scratch);
    // Whether a filter's `value` is another way to write that text. May be NULL.
    bool (*is_spelled)(tine_query *query, const tine_point *point, const char *value);
} tine_key;

// Ends with a row whose name is NULL.
extern const tine_key tine_keys[];

// By name, alias or title, in any letter case. An error offers the nearest names.
tine_error *tine_key_find(const char *name, const tine_key **out);
// For a name that is known to exist.
TINE_NEVER_NULL const tine_key *tine_key_named(const char *name);

// Points belong to one group of `key` if and only if this is equal.
uint64_t tine_key_identity(const tine_key *key, tine_query *query, const tine_point *point);
// Raw text, valid until `scratch` or `query` is next used. A callstack's is a folded stack:
// outermost first, joined by ';', with ':' for any ';' in a name.
const char *tine_key_text(const tine_key *key, tine_query *query, const tine_point *point,
                          tine_buffer *scratch);

enum {
    TINE_KEY_CHAIN_LIMIT = 32
};

// A zeroed one has no keys: everything is one group.
typedef struct {
    const tine_key *keys[TINE_KEY_CHAIN_LIMIT];
    size_t count;
    bool splits_by_cpu; // Adds a measure of the main event for each CPU.
    // Add one for each kind of time, and one for the effective time in each band of utilization,
    // where the result can tell those apart.
    bool splits_by_kind, splits_by_band;
    bool omits_absent_kinds; // Where all time is effective, that is the only kind with a measure.
} tine_grouping;

// Appends the keys of a list such as "thread,function". One that is there already is skipped.
tine_error *tine_grouping_add(tine_grouping *grouping, const char *list);
bool tine_grouping_has(const tine_grouping *grouping, const char *name);

#endif
