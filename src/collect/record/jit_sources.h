// Follows a perf map or a jitdump file as its runtime adds to it.
#ifndef TINE_COLLECT_RECORD_JIT_SOURCES_H
#define TINE_COLLECT_RECORD_JIT_SOURCES_H

#include "base/strings.h"
#include "collect/record/jit_formats.h"
#include "trace/records.h"

// Limits for each file.
#define TINE_JIT_MAP_LIMIT ((uint64_t)1 << 30)
#define TINE_JIT_ENTRY_LIMIT ((size_t)1 << 23)
#define TINE_JIT_RECORD_LIMIT ((size_t)64 << 20)

// One piece of code at one address.
typedef struct {
    uint64_t start, size;
    uint64_t since;             // On the monotonic clock.
    uint64_t load_at, lines_at; // Its records in a jitdump file; 0 for none.
    tine_string_id name;        // In a map.
    bool is_written;
} tine_jit_entry;

// A map has no times, so each line gets that at which the file was seen to reach its end.
typedef struct {
    uint64_t size, time;
} tine_jit_growth;
typedef TINE_VEC(tine_jit_growth) tine_jit_growths;

typedef struct {
    int fd; // -1 if there is none.
    uint64_t offset;
    TINE_VEC(tine_jit_entry) entries;
    uint64_t bad_count, first_bad; // Lines or records that made no sense, and the first's offset.
    bool is_over_limit;
    tine_buffer scratch;

    // Of a map.
    tine_strings names;
    tine_buffer tail; // What came just before `offset`. If that changes, the file was rewritten.
    size_t rewritten; // The entries that were read before it last was.
    bool is_in_long_line;

    // Of a jitdump file.
    tine_dump_header header;
    uint64_t lines_at, lines_for;
    bool is_broken;

    tine_map known; // To entries: by start in a map, by index in a jitdump file.
} tine_jit_source;

// Closes the file.
void tine_jit_source_release(tine_jit_source *source);

// Passes over the first `size` bytes, unless they are later rewritten.
void tine_jit_map_skip(tine_jit_source *map, uint64_t size);
// Reads as far as `growths` say that the file went. Only with `is_final` does a last line count
// that has no newline.
void tine_jit_map_read(tine_jit_source *map, const tine_jit_growths *growths, bool is_final);
// Reads the whole records that are new. One without a usable time gets `guess`.
void tine_jit_dump_read(tine_jit_source *dump, uint64_t guess, uint64_t now);

// Fills in all but the module and the time. It borrows from `source` and `arena`.
// False if the file no longer has the entry.
bool tine_jit_source_describe(tine_jit_source *source, const tine_jit_entry *entry,
                              tine_arena *arena, tine_given_name *out);

#endif
