// One unit's table of source lines, in DWARF 2 to 5.
//
// libdw sorts all of a unit's rows together. That is a third of the time of a finalization, and it
// mixes the rows of functions that the linker discarded, which start at address 0, with real ones.
#ifndef TINE_BINARY_LINUX_LINE_TABLE_H
#define TINE_BINARY_LINUX_LINE_TABLE_H

#include "base/cursor.h"
#include "binary/spans.h"

// The sections that a table's names may be in.
typedef struct {
    tine_bytes strings, line_strings, shared_strings;
} tine_line_texts;

typedef struct {
    const char *name;
    uint64_t folder;
    const char *path; // For the caller to keep what it made of the two.
} tine_line_file;

typedef struct {
    uint64_t address;
    uint32_t file, line;
} tine_line_row;

// It borrows from the sections. A zeroed one is empty.
typedef struct {
    TINE_VEC(const char *) folders; // The first is the one that the compiler ran in.
    TINE_VEC(tine_line_file) files; // By number.
    bool is_damaged;

    tine_cursor program;
    tine_bytes operand_counts;
    uint8_t instruction_size, line_range;
    int8_t line_base;
    TINE_VEC(tine_line_row) rows;
    tine_spans sequences; // A value holds the index of the first row, then the number of rows.
} tine_line_table;

// Reads the header at the start of `bytes`. `folder` is the unit's, and may be NULL.
void tine_line_table_read(tine_line_table *table, tine_bytes bytes, const tine_line_texts *texts,
                          const char *folder);
void tine_line_table_release(tine_line_table *table);

// NULL if no row covers `address`. The first call reads the rows, less any sequence below `lowest`.
const tine_line_row *tine_line_table_find(tine_line_table *table, uint64_t address,
                                          uint64_t lowest);

// The full path of one of `files`, for the caller to free.
char *tine_line_table_path(const tine_line_table *table, const tine_line_file *file);

#endif
