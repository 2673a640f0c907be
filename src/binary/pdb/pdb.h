// A program database: the debug information that Microsoft's linker and lld write.
//
// All that one returns is borrowed from it. It indexes itself as it is asked, so threads do not
// share one.
#ifndef TINE_BINARY_PDB_PDB_H
#define TINE_BINARY_PDB_PDB_H

#include "binary/pe/file.h"
#include "binary/provenance.h"

typedef struct tine_pdb tine_pdb;

// Borrows `bytes`. NULL unless they are a PDB whose directory is sound.
tine_pdb *tine_pdb_over(tine_bytes bytes);
// Accepts NULL.
void tine_pdb_free(tine_pdb *pdb);
TINE_DEFINE_AUTO(tine_pdb)

// TINE_OUTCOME_USED if it is that build's and has lines. Otherwise what it lacks, or what is wrong.
enum tine_file_outcome tine_pdb_judge(const tine_pdb *pdb, const tine_pe_identity *identity);
// As far as it has been read.
bool tine_pdb_is_damaged(const tine_pdb *pdb);
// Those of the binary.
const tine_pe_sections *tine_pdb_sections(const tine_pdb *pdb);

// Some binaries were rearranged after linking. Their PDBs describe the code where the linker put
// it, at its *linked* RVA, and hold a map (OMAP). In all others the two RVAs are the same.

bool tine_pdb_is_rearranged(const tine_pdb *pdb);
// Both give 0 for code that has no counterpart.
uint32_t tine_pdb_to_linked(const tine_pdb *pdb, uint32_t rva);
uint32_t tine_pdb_from_linked(const tine_pdb *pdb, uint32_t linked);
// The unbroken run around `rva` of the code that was linked in `linked`.
tine_pe_range tine_pdb_run(const tine_pdb *pdb, uint32_t rva, tine_pe_range linked);

// From here on, RVAs are linked ones.

typedef struct {
    const char *name;      // Qualified. Empty if unknown.
    const char *full_name; // In C++, with parameters.
    const char *file;
    uint32_t line;
    uint32_t user_data; // For the caller; 0 at first.
} tine_pdb_function;

typedef struct {
    tine_pdb_function *function; // NULL for the one frame of code that has no function.
    const char *file;            // Empty if unknown. Equal paths are equal pointers.
    uint32_t line;               // 0 if unknown.
} tine_pdb_frame;

enum tine_pdb_code {
    TINE_PDB_UNDESCRIBED,
    TINE_PDB_FUNCTION,
    TINE_PDB_SEPARATED,  // A part that the optimiser moved out of its function.
    TINE_PDB_THUNK,      // It has a name of its own.
    TINE_PDB_TRAMPOLINE, // A jump to `target`, which incremental linking put in.
};

typedef struct {
    enum tine_pdb_code kind;
    tine_pe_range range;
    uint32_t target;
    TINE_VEC(tine_pdb_frame) frames; // Innermost first; at least one.
} tine_pdb_answer;

// Valid until the next call; its functions and text last as long as `pdb`.
const tine_pdb_answer *tine_pdb_lookup(tine_pdb *pdb, uint32_t rva);

// Of a file that a lookup has named.
tine_fingerprint tine_pdb_fingerprint(tine_pdb *pdb, const char *file);

// Appends the public symbols of code, with their names as the linker saw them.
void tine_pdb_publics(tine_pdb *pdb, tine_pe_symbols *to);
// The piece of one object file that holds `rva`.
bool tine_pdb_contribution(tine_pdb *pdb, uint32_t rva, tine_pe_range *out);

typedef struct {
    uint32_t rva, size; // The size is 0 if unknown.
    const char *name;
    bool is_mangled;
} tine_pdb_variable;
typedef TINE_VEC(tine_pdb_variable) tine_pdb_variables;

// Appends the global and static variables, and every public symbol. One may come several times.
void tine_pdb_list_variables(tine_pdb *pdb, tine_pdb_variables *to);

// How a stretch of x86 code uses the stack. Sizes are in bytes.
typedef struct {
    uint32_t start, locals, parameters, saved_registers, prologue;
    const char *program;              // Finds the caller's registers. Empty in an old (FPO) record.
    bool has_frame_pointer, uses_ebp; // For an old record.
} tine_pdb_frame_data;

bool tine_pdb_find_frame_data(tine_pdb *pdb, uint32_t rva, tine_pdb_frame_data *out);
// The function that those records put around `rva`.
bool tine_pdb_frame_bounds(tine_pdb *pdb, uint32_t rva, tine_pe_range *out);

#endif
