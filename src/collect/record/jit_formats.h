// The two ways in which runtimes describe their code to profilers. Both are untrusted.
#ifndef TINE_COLLECT_RECORD_JIT_FORMATS_H
#define TINE_COLLECT_RECORD_JIT_FORMATS_H

#include "base/buffer.h"

enum tine_map_line_kind {
    TINE_MAP_LINE_CODE,
    TINE_MAP_LINE_BLANK,
    TINE_MAP_LINE_BAD
};

typedef struct {
    uint64_t start, size;
    tine_bytes name; // Borrowed from the line.
} tine_map_line;

// One line of perf-PID.map, without its newline: START SIZE NAME, the numbers in hexadecimal.
enum tine_map_line_kind tine_jit_parse_map_line(tine_bytes line, tine_map_line *out);

enum {
    TINE_DUMP_HEADER_SIZE = 40,
    TINE_DUMP_PREFIX_SIZE = 16, // Of a record.
};

typedef struct {
    uint32_t size;
    bool has_own_clock; // Its times are not those of the monotonic clock.
    bool is_v8;
} tine_dump_header;

bool tine_jit_parse_dump_header(tine_bytes bytes, tine_dump_header *out);

enum tine_dump_kind {
    TINE_DUMP_LOAD,
    TINE_DUMP_MOVE,
    TINE_DUMP_LINES, // Of the code that is next loaded at `start`.
    TINE_DUMP_OTHER,
};

// Borrows from the bytes that it was read from.
typedef struct {
    enum tine_dump_kind kind;
    uint64_t time, start, size;
    uint64_t index; // What a move knows its code by.
    const char *name;
    tine_bytes body; // The code, or the entries of lines.
} tine_dump_record;

// The size of the record that starts with these TINE_DUMP_PREFIX_SIZE bytes.
uint32_t tine_jit_dump_record_size(tine_bytes prefix);
bool tine_jit_parse_dump_record(tine_bytes bytes, tine_dump_record *out);

// Appends a record of lines to `to` as a tine_given_name holds them, and returns their file, which
// it borrows from them or from `function`, the name of the code. Code that was inlined from another
// file gets no line.
tine_bytes tine_jit_convert_lines(const tine_dump_header *header, const tine_dump_record *lines,
                                  const char *function, tine_buffer *to);

#endif
