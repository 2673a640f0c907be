// One module's code and names, whether it is an ELF or a PE file.
//
// Addresses are link-time ones, as objdump shows them. All that a binary returns is borrowed from
// it. A binary indexes itself as it is asked, so threads do not share one.
#ifndef TINE_BINARY_BINARY_H
#define TINE_BINARY_BINARY_H

#include "binary/finder.h"
#include "binary/provenance.h"
#include "trace/records.h"

typedef struct tine_binary tine_binary;

// `size` bytes at `offset` in the file, or for a PE file at that RVA, are loaded at `address`.
typedef struct {
    uint64_t offset, size, address;
} tine_segment;
typedef TINE_VEC(tine_segment) tine_segments;

typedef struct {
    uint64_t start, end;
} tine_extent;
typedef TINE_VEC(tine_extent) tine_extents;

typedef struct {
    const tine_module *module; // A file, an image or the kernel. Must outlive the binary.
    const char *file, *root;   // As in tine_held_module. May be NULL.
    // From an earlier opening. With them a debug file gives names even if the binary has gone.
    const tine_segments *segments;
    const tine_places *earlier_places; // Those that were used are tried again. May be NULL.
    uint64_t last_offset;              // No later one will be looked up. 0 if not known.
} tine_binary_request;

// Finds the module and its debug information. What is not found shows in the status, and gives no
// answers. `finder` must outlive the binary.
TINE_NEVER_NULL tine_binary *tine_binary_open(tine_finder *finder,
                                              const tine_binary_request *request);
// Accepts NULL.
void tine_binary_free(tine_binary *binary);
TINE_DEFINE_AUTO(tine_binary)

// Describes the file at `path` as a collector would. Text and build id are put in `arena`.
tine_error *tine_binary_identify(const char *path, tine_arena *arena, tine_module *out);

// The path of the binary that tine_binary_open() would use, for the caller to free; else NULL.
char *tine_binary_locate(tine_finder *finder, const tine_module *module);

// Lookups may add to both of these, as they come upon damage or the need for further files.
enum tine_name_status tine_binary_status(const tine_binary *binary);
const tine_places *tine_binary_places(const tine_binary *binary);
// The status of a module whose binary was not found in these places.
enum tine_name_status tine_binary_explain_absence(const tine_places *places);

// The executable ones.
const tine_segments *tine_binary_segments(const tine_binary *binary);
// Turns the offset of a frame into an address. False if it is in no segment.
bool tine_binary_address(const tine_binary *binary, uint64_t offset, uint64_t *out);
// The loaded bytes, code or data, from `address` to the end of its segment. Empty if there are
// none.
tine_bytes tine_binary_bytes(const tine_binary *binary, uint64_t address);
// The unbroken run of code around `address` that is one function, one .cold part or one PLT stub.
bool tine_binary_bounds(tine_binary *binary, uint64_t address, tine_extent *out);

// A function and all its inlined copies are one of these, so equal pointers mean the same function.
typedef struct {
    const char *name, *full_name, *file; // As in tine_function.
    uint64_t start; // Of the first copy looked up that is not inlined; 0 until there is one.
    uint32_t line;  // Where it is defined; 0 if unknown.
    uint32_t index; // Counts up from 0 in each binary.
    bool is_named;  // False for func@0x1a2b.
} tine_binary_function;

typedef struct {
    const tine_binary_function *function;
    const char *file; // Empty if unknown. Equal paths are equal pointers.
    uint32_t line;    // 0 if unknown.
} tine_binary_frame;

// In a longer chain, one frame of this name stands for the innermost functions.
#define TINE_DEEPER_INLINED "[Deeper inlined functions]"
enum {
    TINE_INLINE_LIMIT = 1024
};

// Gives the length of the inline chain at `address`, 0 if nothing is known. *out holds it,
// innermost first, until the next call; its functions and text last as long as the binary.
size_t tine_binary_lookup(tine_binary *binary, uint64_t address, const tine_binary_frame **out);

// The name of the global or static variable that holds `address`, or NULL.
const char *tine_binary_variable(tine_binary *binary, uint64_t address, tine_extent *out);

// What the compiler recorded of the text of a `file` that a lookup has named, if anything.
tine_fingerprint tine_binary_fingerprint(tine_binary *binary, const char *file);

// Looks for every file that the debug information refers to, and not just those that lookups need.
void tine_binary_survey(tine_binary *binary);

#endif
