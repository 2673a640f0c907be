// manifest.json: what was collected, where and how. It holds descriptions only; every measurement
// is in the checksummed trace.
#ifndef TINE_TRACE_MANIFEST_H
#define TINE_TRACE_MANIFEST_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

enum {
    TINE_FORMAT_VERSION = 1
};

typedef struct {
    const char *name, *value;
} tine_setting;
typedef TINE_VEC(tine_setting) tine_settings;

// Text may be NULL for writing; once read, what was absent is empty.
typedef struct {
    const char *tine_version;
    const char *analysis;
    const char *started;            // In UTC: 2026-01-31T23:59:59Z.
    TINE_VEC(const char *) command; // Empty unless tine launched the target.
    const char *target;             // If it did not: "process 42", "the whole system", a file.
    const char *working_dir;
    const char *collector;        // The one that ran: "perf", "ptrace" or "import".
    const char *collector_reason; // Why that one, and what more a privilege would give.
    TINE_VEC(tine_setting) knobs; // All of the analysis's, defaults included.
    const char *host, *os, *arch, *cpu_name;

    tine_arena arena; // For whatever text the manifest owns.
} tine_manifest;

// Replaces the manifest of the result `dir` in one step. Text is stored escaped.
tine_error *tine_manifest_write(const char *dir, const tine_manifest *manifest);

// The caller owns *out.
tine_error *tine_manifest_read(const char *dir, tine_manifest **out);
tine_error *tine_manifest_parse(tine_bytes json, tine_manifest **out);

// For a manifest that was read, or made with TINE_NEW. Accepts NULL.
void tine_manifest_free(tine_manifest *manifest);
TINE_DEFINE_AUTO(tine_manifest)

#endif
