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
    TINE_OUTCOME_NO_CLIENT, // libdebuginfod is not installed.
    TINE_FILE_OUTCOMES,
};

// One place that was searched: a file, a folder or a server.
typedef struct {
    const char *path;
    enum tine_file_role role;
    enum tine_file_outcome outcome;
} tine_place;

typedef TINE_VEC(tine_place) tine_places;

#endif
