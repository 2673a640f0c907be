// One module's names by offset: what is resolved, stored and merged. A zeroed table is empty.
#ifndef TINE_PROFILE_SYMBOLS_TABLE_H
#define TINE_PROFILE_SYMBOLS_TABLE_H

#include "base/buffer.h"
#include "profile/finalize.h"
#include "profile/symbols.h"

typedef struct {
    uint64_t offset; // See tine_frame_site().
    tine_frame_symbols symbols;
} tine_site;

// Ids are the table's own, and text is in `strings`. A site with no locations has no name.
typedef struct {
    TINE_VEC(tine_site) sites; // By rising offset.
    TINE_VEC(tine_location) locations;
    TINE_VEC(tine_function) functions;
    tine_module_symbols about;
    tine_strings strings;
} tine_name_table;

// One for each module of a trace, by id.
typedef TINE_VEC(tine_name_table) tine_name_tables;
typedef TINE_VEC(uint64_t) tine_offsets;

void tine_name_table_release(tine_name_table *table);
void tine_name_tables_release(tine_name_tables *tables);
#define TINE_AUTO_NAME_TABLES __attribute__((cleanup(tine_name_tables_release))) tine_name_tables
void tine_module_symbols_release(tine_module_symbols *about);

// The copy of `text` that `strings` holds.
static inline const char *tine_keep_text(tine_strings *strings, const char *text)
{
    return tine_strings_get(strings, tine_strings_intern(strings, text));
}

// symbols_variables.c. `addresses` are link-time.
void tine_name_table_find_variables(tine_name_table *table, tine_binary *binary,
                                    const tine_offsets *addresses);
void tine_name_table_merge_variables(tine_name_table *to, const tine_name_table *from);
void tine_name_table_put_variables(const tine_name_table *table, tine_buffer *to);
// Accepts a cursor at its end, as in a file from before there were any.
void tine_name_table_get_variables(tine_name_table *table, tine_cursor *c);

// NULL if the table does not cover `offset`.
const tine_site *tine_name_table_find(const tine_name_table *table, uint64_t offset);

// Sets the marks of sites that were just looked up in `binary`. `has_runtime` says that the trace
// has a module that is a threading runtime.
void tine_name_table_mark(tine_name_table *table, tine_binary *binary, enum tine_arch arch,
                          bool has_runtime);

// Gives `table` the better names of the two for every site of either, and empties `fresh`.
void tine_name_table_merge(tine_name_table *table, tine_name_table *fresh);

// Appends what symbols.bin holds once unpacked.
void tine_name_tables_encode(const tine_name_tables *tables, const tine_trace *trace,
                             tine_buffer *to);
// Fills the empty `tables` for the modules that are the same in `trace`. False on damage.
bool tine_name_tables_decode(tine_bytes bytes, const tine_trace *trace, tine_name_tables *tables);

// Sizes `tables` for `trace`, and fills them from the result `dir`. A file that is absent leaves
// them empty, and so does a damaged one, which is an error too.
tine_error *tine_name_tables_read(const char *dir, const tine_trace *trace,
                                  tine_name_tables *tables);
tine_error *tine_name_tables_write(const char *dir, const tine_trace *trace,
                                   const tine_name_tables *tables);

enum tine_resolve_scope {
    TINE_RESOLVE_UNCOVERED, // Only modules with frames that the tables lack, and from no server.
    TINE_RESOLVE_FLEETING,  // Only held modules that are not at their paths, and from no server.
    TINE_RESOLVE_ALL,
};

// Looks up the frames of `trace`, the trace of `dir`, and merges what it finds into `tables`.
tine_error *tine_name_tables_resolve(const char *dir, const tine_trace *trace,
                                     const tine_finalize_options *options,
                                     enum tine_resolve_scope scope, tine_name_tables *tables);

// For each frame, the last of the trace's given names that covers it, counting from 1; else 0.
// The caller frees it.
uint32_t *tine_match_given_names(const tine_trace *trace);

#endif
