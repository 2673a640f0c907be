// What a list of results says of each.
#ifndef TINE_REPORT_ENTRY_H
#define TINE_REPORT_ENTRY_H

#include "report/format/formats.h"

enum tine_entry_field {
    TINE_ENTRY_NAME,
    TINE_ENTRY_ANALYSIS,
    TINE_ENTRY_STARTED,
    TINE_ENTRY_ELAPSED,
    TINE_ENTRY_SIZE,
    TINE_ENTRY_STATE,
    TINE_ENTRY_TARGET,
    TINE_ENTRY_FIELDS
};

// A zeroed one is empty. It owns its text.
typedef struct {
    tine_field fields[TINE_ENTRY_FIELDS];
    tine_arena arena;
} tine_entry;

// Whether `dir` belongs in a list of results.
bool tine_entry_is_wanted(const char *dir);

// Fills in what is known. Either of `manifest` and `trace` is NULL if it could not be read.
void tine_entry_fill(tine_entry *entry, const char *dir, const tine_manifest *manifest,
                     const tine_trace *trace);
// The same from the files. After an error the entry says that the result is unreadable.
tine_error *tine_entry_read(tine_entry *entry, const char *dir);

// Writes the fields as members.
void tine_entry_put(const tine_entry *entry, tine_printer *printer);

#endif
