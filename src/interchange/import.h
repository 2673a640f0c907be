// Reads other profilers' files into a result. A new format is one file in import/, and one row in
// import.c.
#ifndef TINE_INTERCHANGE_IMPORT_H
#define TINE_INTERCHANGE_IMPORT_H

#include "base/progress.h"
#include "trace/manifest.h"
#include "trace/writer.h"

// What the weights of a format stand for, if it does not say.
enum tine_import_unit {
    TINE_IMPORT_UNSTATED,
    TINE_IMPORT_MICROSECONDS,
    TINE_IMPORT_NANOSECONDS,
    TINE_IMPORT_MILLISECONDS,
    TINE_IMPORT_SAMPLES,
    TINE_IMPORT_EVENTS,
    TINE_IMPORT_BYTES,
};

// Where else to look for binaries.
typedef TINE_VEC(const char *) tine_import_folders;

// What a format is read with. A reader fills in what it knows of the manifest and the totals.
typedef struct {
    tine_bytes input;
    enum tine_import_unit unit;
    tine_writer *writer;
    tine_manifest *manifest;
    tine_totals totals;
    tine_import_folders search_dirs;
    tine_progress *progress; // May be NULL.
} tine_import_job;

typedef struct {
    const char *name, *summary;
    bool takes_unit;
    // By the first bytes, since the rest may be damaged.
    bool (*recognizes)(tine_bytes input);
    // At damage it writes all that came before, and returns TINE_CORRUPT with the offset.
    tine_error *(*read)(tine_import_job *job);
} tine_importer;

// In the order in which they are tried. Ends with NULL.
extern const tine_importer *const tine_importers[];

// It borrows what it points to.
typedef struct {
    tine_bytes input;   // May be gzipped.
    const char *name;   // Of the input, for the manifest and for messages.
    const char *format; // NULL to go by the contents.
    enum tine_import_unit unit;
    tine_import_folders search_dirs;
    tine_progress *progress;
} tine_import_request;

// Writes a manifest and a trace in the empty folder `dir`. *samples is set even after an error: if
// it is not 0, the folder is a result that holds what came before the error.
tine_error *tine_import(const tine_import_request *request, const char *dir, uint64_t *samples);

// For readers: a TINE_CORRUPT error that names the offset.
TINE_PRINTF(2, 3)
TINE_NEVER_NULL tine_error *tine_import_damage(uint64_t offset, const char *format, ...);

#endif
