// What finalization found out about each frame of a trace.
#ifndef TINE_PROFILE_SYMBOLS_H
#define TINE_PROFILE_SYMBOLS_H

#include "base/buffer.h"
#include "base/strings.h"
#include "binary/binary.h"
#include "trace/trace.h"

// clang-format off
typedef struct { uint32_t index; } tine_function_id;
// clang-format on

// One function of one module. All its inlined copies there are the same function.
typedef struct {
    const char *name;      // Demangled, without parameters; or "func@0x1a2b", "[Dynamic code]", ...
    const char *full_name; // With parameters, where the language has them.
    const char *file;      // Where it is defined; empty if unknown.
    tine_module_id module;
    uint64_t start; // Its link-time address; 0 if unknown, or if it was only ever inlined.
    bool is_named;  // False when `name` is a placeholder.
} tine_function;

// A place in the source: what runs there, or the call that leads further in.
typedef struct {
    tine_function_id function;
    uint32_t line;    // 0 if unknown.
    const char *file; // Empty if unknown. Equal paths are equal pointers.
} tine_location;

// locations[first] is the innermost inlined function, and locations[first + count - 1] the real
// function that holds the code. `count` is at least 1.
typedef struct {
    uint32_t first, count;
    uint64_t address; // Link-time, as objdump shows it.
    uint8_t marks;    // tine_mark_flag values; 0 if its code was not read.
} tine_frame_symbols;

// A source file as finalization found it.
typedef struct {
    const char *file, *path; // As locations name it, and where it was.
    // The compiler's, or else that of the file if it was no newer than its binary.
    tine_fingerprint fingerprint;
} tine_source_print;

typedef struct {
    uint64_t start, size; // Link-time.
    const char *name;
} tine_variable;
typedef TINE_VEC(tine_variable) tine_variables;

typedef struct {
    enum tine_name_status status;
    bool has_kept_names; // Some are from an earlier finalization, whose files have since gone.
    tine_places places;  // In the order searched.
    tine_segments segments;
    TINE_VEC(tine_source_print) sources;
    tine_variables variables; // Those that threads waited on, in order and without overlaps.
    tine_buffer loops;        // A tine_loop_table, packed. Empty if none was made.
} tine_module_symbols;

// Read-only, so threads may share one. Text is raw bytes and never NULL.
typedef struct {
    TINE_VEC(tine_frame_symbols) frames; // One for each frame of the trace, by id, 0 included.
    TINE_VEC(tine_location) locations;
    TINE_VEC(tine_function) functions;
    TINE_VEC(tine_module_symbols) modules; // One for each module of the trace, by id.
    // Why the stored symbols could not be used, so that all were resolved now. Empty if they could.
    const char *damage;

    tine_strings strings; // Holds all the text.
    tine_arena arena;
} tine_symbols;

// Gives symbols for every frame of `trace`, the trace of the result `dir`. What is stored there
// needs no binaries. Frames that it does not cover, as in a result that is still growing or was
// never finalized, are resolved now, in memory. The caller owns *out.
tine_error *tine_symbols_load(const char *dir, const tine_trace *trace, tine_symbols **out);

// Accepts NULL.
void tine_symbols_free(tine_symbols *symbols);
TINE_DEFINE_AUTO(tine_symbols)

#endif
