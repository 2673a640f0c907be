// Errors are values. NULL means success; a caller frees an error or returns it.
#ifndef TINE_BASE_ERROR_H
#define TINE_BASE_ERROR_H

#include "base/memory.h"

// For programs; the values are stable across releases.
enum tine_code {
    TINE_FAILED = 1,  // Anything that no other code fits.
    TINE_USAGE,       // The request itself is wrong.
    TINE_NOT_FOUND,   // A file, process or name does not exist.
    TINE_EXISTS,      // Going on would overwrite something.
    TINE_DENIED,      // A permission is missing.
    TINE_CORRUPT,     // Input is damaged, or is not what it claims to be.
    TINE_UNSUPPORTED, // This machine or this version cannot do it.
    TINE_LIMIT,       // A stated limit, or the disk, is exhausted.
    TINE_CANCELLED,   // The user asked to stop.
    TINE_NO_PROGRAM,  // The target program does not exist.
    TINE_CANNOT_RUN,  // The target program exists and cannot be started.
};

typedef struct tine_error {
    enum tine_code code;
    char *cause;  // What failed, on what, with the values seen. Raw text: escape it to print it.
    char *remedy; // What to do next; NULL if nothing helps.
} tine_error;

TINE_PRINTF(2, 3)
TINE_NEVER_NULL tine_error *tine_error_new(enum tine_code code, const char *format, ...);

// Takes the code from `errnum`, and ends the cause with its description.
TINE_PRINTF(2, 3) TINE_NEVER_NULL tine_error *tine_error_os(int errnum, const char *format, ...);

// Sets or replaces the remedy. Returns `err`.
TINE_PRINTF(2, 3)
TINE_NEVER_NULL tine_error *tine_error_remedy(tine_error *err, const char *format, ...);

// Puts "CONTEXT: " before the cause. Returns `err`.
TINE_PRINTF(2, 3)
TINE_NEVER_NULL tine_error *tine_error_context(tine_error *err, const char *format, ...);

// Accepts NULL.
void tine_error_free(tine_error *err);
TINE_DEFINE_AUTO(tine_error)

// clang's analyser ignores returns_nonnull, and would take a new error for a possible success.
#if defined(__clang_analyzer__) && !defined(TINE_DEFINES_ERRORS)
static inline tine_error *tine_error_certain(tine_error *err)
{
    if (!err)
        abort();
    return err;
}
#define tine_error_new(...) tine_error_certain(tine_error_new(__VA_ARGS__))
#define tine_error_os(...) tine_error_certain(tine_error_os(__VA_ARGS__))
#define tine_error_remedy(...) tine_error_certain(tine_error_remedy(__VA_ARGS__))
#define tine_error_context(...) tine_error_certain(tine_error_context(__VA_ARGS__))
#endif

#endif
