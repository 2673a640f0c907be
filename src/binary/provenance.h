// Where a module's names came from, or why it has none. These values are stored: add to the end.
#ifndef TINE_BINARY_PROVENANCE_H
#define TINE_BINARY_PROVENANCE_H

#include "base/vec.h"

enum tine_name_status {
    TINE_NAMES_NOT_HIT,     // No frame is in the module, so nothing was searched.
    TINE_NAMES_COMPLETE,    // Functions, inline chains and lines.
    TINE_NAMES_PARTIAL,     // Debug information, less a file that it refers to.
    TINE_NAMES_NO_LINES,    // A symbol table, and no line table.
    TINE_NAMES_STRIPPED,    // Exported names only.
    TINE_NAMES_MISSING,     // The binary was not found.
    TINE_NAMES_OTHER_BUILD, // Only another build of it was.
    TINE_NAMES_UNREADABLE,  // It may not be read.
    TINE_NAMES_CORRUPT,     // It, or its debug information, is damaged.
    TINE_NAMES_KERNEL,      // The kernel's own list of its functions.
    TINE_NAMES_HIDDEN,      // The kernel hides its addresses from this user.
    TINE_NAMES_OTHER_BOOT,  // The kernel that was sampled is no longer running.
    TINE_NAMES_GIVEN,       // The trace holds the names.
    TINE_NAMES_DYNAMIC,     // Generated code that nothing describes.
    TINE_NAMES_NO_MODULE,   // Addresses outside any known mapping.
    TINE_NAMES_PDB_MISSING, // The binary was found, and its PDB was not.
    TINE_NAMES_PDB_OTHER_BUILD,
    TINE_NAMES_PUBLICS,      // Its PDB was stripped to public symbols.
    TINE_NAMES_FASTLINK,     // Its PDB only points into the object files.
    TINE_NAMES_OTHER_SYSTEM, // This system's tine does not read its format.
    TINE_NAME_STATUSES,
};

// What a file was wanted for.
enum tine_file_role {
    TINE_ROLE_BINARY,
    TINE_ROLE_DEBUG,
    TINE_ROLE_SHARED_DEBUG, // What dwz moved out of several debug files.
    TINE_ROLE_SPLIT_DEBUG,  // A .dwo or .dwp file.
    TINE_FILE_ROLES,
};

enum tine_file_outcome {
    TINE_OUTCOME_USED,
    TINE_OUTCOME_MISSING,
    TINE_OUTCOME_OTHER_BUILD,
    TINE_OUTCOME_STRIPPED,
    TINE_OUTCOME_NO_LINES,
    TINE_OUTCOME_UNREADABLE,
    TINE_OUTCOME_CORRUPT,
    TINE_OUTCOME_NO_CODE, // A debug file, where the binary itself was wanted.
    TINE_OUTCOME_TIMED_OUT,
    TINE_OUTCOME_UNREACHABLE,
    TINE_OUTCOME_NO_CLIENT, // libdebuginfod, or libcurl, is not installed.
    TINE_OUTCOME_PUBLICS,
    TINE_OUTCOME_FASTLINK,
    TINE_OUTCOME_NOT_OPENED, // A network path that only the result or the binary named.
    TINE_OUTCOME_TOO_LARGE,  // To download.
    TINE_FILE_OUTCOMES,
};

static inline bool tine_outcome_gives_names(enum tine_file_outcome outcome)
{
    return outcome == TINE_OUTCOME_USED || outcome == TINE_OUTCOME_NO_LINES ||
           outcome == TINE_OUTCOME_PUBLICS || outcome == TINE_OUTCOME_FASTLINK;
}

// One place that was searched: a file, a folder or a server.
typedef struct {
    const char *path;
    enum tine_file_role role;
    enum tine_file_outcome outcome;
} tine_place;

typedef TINE_VEC(tine_place) tine_places;

enum tine_fingerprint_kind {
    TINE_FINGERPRINT_NONE,
    TINE_FINGERPRINT_CRC, // tine's own, of the text without carriage returns.
    // A compiler's, of which the first four bytes are kept. They are even because an early reader
    // takes any odd kind for a CRC.
    TINE_FINGERPRINT_MD5 = 2,
    TINE_FINGERPRINT_SHA1 = 4,
    TINE_FINGERPRINT_SHA256 = 6,
    TINE_FINGERPRINT_KINDS,
};

// Tells whether a source file is still the text that was compiled. A zeroed one is none.
typedef struct {
    enum tine_fingerprint_kind kind;
    uint32_t value;
} tine_fingerprint;

#endif
