// A profile.proto taken apart. Its messages may come in any order, so they are found first, and
// read when a sample needs them.
#ifndef TINE_INTERCHANGE_IMPORT_PPROF_MESSAGE_H
#define TINE_INTERCHANGE_IMPORT_PPROF_MESSAGE_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"
#include "interchange/pprof.h"

typedef struct {
    uint64_t number; // Of the field.
    unsigned wire;
    uint64_t value;   // Unless `wire` is WIRE_BYTES.
    tine_bytes bytes; // If it is.
} tine_wire_field;

// False at the end of the message, or if the cursor fails.
bool tine_wire_next(tine_cursor *c, tine_wire_field *out);

enum {
    TINE_SCALAR_FIELDS = PROFILE_DEFAULT_TYPE + 1,
    TINE_MOST_PPROF_TYPES = 256
};

// The numbers in a message, by field; 0 for one that is absent.
typedef struct {
    uint64_t of[TINE_SCALAR_FIELDS];
} tine_scalars;
tine_scalars tine_message_scalars(tine_bytes message);

typedef TINE_VEC(tine_bytes) tine_messages;

typedef struct {
    tine_messages messages;
    tine_map positions; // From an id to its message, counting from 1.
} tine_message_table;

// It borrows the input.
typedef struct {
    tine_messages sample_types, samples; // Of the types, at most one past the limit.
    tine_message_table mappings, locations, functions;
    TINE_VEC(const char *) strings;
    tine_bytes period_type;
    tine_scalars scalars;
    tine_arena arena;
} tine_pprof;

// After an error, `out` has what came before the damage.
tine_error *tine_pprof_parse(tine_bytes input, tine_pprof *out);
void tine_pprof_release(tine_pprof *profile);

// Empty if there is no such string.
static inline const char *tine_pprof_text(const tine_pprof *profile, uint64_t index)
{
    return index < profile->strings.count ? profile->strings.items[index] : "";
}

#endif
