// What the files of the PDB reader share.
#ifndef TINE_BINARY_PDB_STATE_H
#define TINE_BINARY_PDB_STATE_H

#include "base/buffer.h"
#include "base/strings.h"
#include "binary/pdb/msf.h"
#include "binary/pdb/pdb.h"
#include "binary/spans.h"

// The kinds of symbol record that are read, by Microsoft's names for them.
enum {
    S_THUNK32 = 0x1102,
    S_LDATA32 = 0x110c,
    S_GDATA32 = 0x110d,
    S_PUB32 = 0x110e,
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_COMPILE2 = 0x1116,
    S_TRAMPOLINE = 0x112c,
    S_SEPCODE = 0x1132,
    S_COMPILE3 = 0x113c,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114d,
    S_INLINESITE_END = 0x114e,
    S_INLINESITE2 = 0x115d,
};

// Of a symbol or a type.
typedef struct {
    uint16_t kind;
    tine_cursor body;
} tine_pdb_record;

// False at the end of `c`, and at damage, which fails `c`.
static inline bool tine_pdb_next_record(tine_cursor *c, tine_pdb_record *out)
{
    if (!tine_cursor_left(c))
        return false;
    out->body = tine_cursor_slice(c, tine_cursor_le16(c));
    out->kind = tine_cursor_le16(&out->body);
    return !c->failed;
}

static inline tine_cursor tine_pdb_cursor_at(tine_bytes bytes, uint64_t offset)
{
    tine_cursor c = tine_cursor_over(bytes);
    tine_cursor_seek(&c, offset);
    return c;
}

static inline tine_bytes tine_pdb_take(tine_cursor *c, uint64_t size)
{
    tine_cursor slice = tine_cursor_slice(c, size);
    return (tine_bytes){slice.data, slice.size};
}

// A file is the place of its checksum in its unit's list.
typedef struct {
    uint32_t file, line;
} tine_pdb_place;

typedef struct {
    uint32_t rva, order;
    tine_pdb_place place;
} tine_pdb_line;

typedef struct {
    uint32_t caller;  // The site that it is in, counting from 1; 0 for the function itself.
    uint32_t inlinee; // An id in the stream of ids.
    tine_pdb_function *function;
} tine_pdb_site;

// A run of one site's code that is one line.
typedef struct {
    uint32_t site;
    tine_pdb_place place;
} tine_pdb_site_line;

typedef struct {
    TINE_VEC(tine_pdb_site) sites;
    TINE_VEC(tine_pdb_site_line) lines;
    TINE_VEC(tine_spans) levels; // For each depth of inlining, the ranges of `lines`.
} tine_pdb_inlining;

typedef struct {
    enum tine_pdb_code kind;
    tine_pe_range range;
    uint32_t target; // Of a trampoline; for a separated part, the start of its function.
    uint32_t type;
    bool has_id; // `type` is an id.
    const char *name;
    uint32_t body, body_end;     // Its own records, among its unit's symbols.
    tine_pdb_function *function; // These two are made when first needed.
    tine_pdb_inlining *inlining;
} tine_pdb_piece;

// One object file, which the format calls a module.
typedef struct {
    const char *name;
    uint32_t stream, symbols_size, old_lines_size, lines_size;

    bool is_read, is_cpp;
    tine_bytes symbols, checksums;
    TINE_VEC(tine_pdb_piece) pieces;
    tine_spans piece_ranges;
    tine_map piece_at;  // From a function's start to its number.
    tine_map separated; // From a function's start, and n, to its nth part; with 0, their count.
    TINE_VEC(tine_pdb_line) lines;
    tine_spans line_ranges; // A value holds the index of the first line, then their number.
    TINE_VEC(tine_pdb_place) definitions;
    tine_map definition_of;       // From an inlinee.
    TINE_VEC(tine_bytes) imports; // For each unit whose ids it uses: a name, a count and the ids.
    tine_map exports;             // From an id that others use to its place in the stream of ids.
} tine_pdb_unit;

typedef struct {
    tine_bytes records;
    uint32_t first;
    TINE_VEC(uint32_t) offsets;
    bool is_read;
} tine_pdb_types;

struct tine_pdb {
    tine_msf msf;
    tine_pe_identity identity;
    bool is_fastlink, is_damaged;
    uint32_t names_stream, symbols_stream, fpo_stream, frame_data_stream;
    tine_pe_sections sections, linked_sections;
    tine_bytes to_linked, from_linked, contribution_list;
    TINE_VEC(tine_pdb_unit) units;

    // Read when first needed.
    bool has_contributions, has_frames;
    tine_spans contributions; // A value is a unit.
    tine_spans frames, framed_functions;
    tine_pdb_types types, ids;
    tine_map unit_named;

    tine_strings strings;
    tine_map file_at; // From a place in the stream of names to a string's id.
    tine_map fingerprint_of, inlinees;
    TINE_VEC(tine_fingerprint) fingerprints;
    TINE_VEC(tine_pdb_function *) inlined;
    tine_pdb_function *cut_marker;
    tine_pdb_answer answer;
    tine_arena arena;
};

// 0 if there is no such section.
uint32_t tine_pdb_rva(const tine_pdb *pdb, uint16_t section, uint32_t offset);
// From the stream of names. Empty if there is none.
const char *tine_pdb_name(tine_pdb *pdb, uint32_t offset);
// No more of `text` than a name may have.
const char *tine_pdb_keep(tine_pdb *pdb, const char *text);
// NULL if no unit's code holds `rva`.
tine_pdb_unit *tine_pdb_unit_at(tine_pdb *pdb, uint32_t rva);

void tine_pdb_unit_read(tine_pdb *pdb, tine_pdb_unit *unit);
void tine_pdb_unit_release(tine_pdb_unit *unit);
const char *tine_pdb_unit_file(tine_pdb *pdb, const tine_pdb_unit *unit, uint32_t file);
// Where an inlined function starts. Its line is 0 if that is unknown.
tine_pdb_place tine_pdb_unit_definition(const tine_pdb_unit *unit, uint32_t inlinee);

// Appends a frame to the answer for each function that is inlined in `piece` at `rva`.
void tine_pdb_add_inlined(tine_pdb *pdb, tine_pdb_unit *unit, tine_pdb_piece *piece, uint32_t rva);
void tine_pdb_inlining_free(tine_pdb_inlining *inlining);

// In bytes; 0 if unknown.
uint32_t tine_pdb_type_size(tine_pdb *pdb, uint32_t type);
// Appends the qualified name of the function with that id, and gives its type.
uint32_t tine_pdb_put_id(tine_pdb *pdb, uint32_t id, tine_buffer *to);
// Names a function. `type` gives its parameters, unless it is 0.
tine_pdb_function *tine_pdb_new_function(tine_pdb *pdb, const char *name, uint32_t type,
                                         const char *file, uint32_t line);

#endif
