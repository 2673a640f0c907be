// Writes a result in other tools' formats. A new format is one file in export/, and one row in
// export.c.
#ifndef TINE_INTERCHANGE_EXPORT_H
#define TINE_INTERCHANGE_EXPORT_H

#include "profile/keys.h"

typedef struct tine_export_request tine_export_request;

// What a format is written from.
typedef struct {
    const tine_export_request *request;
    const tine_result *result;
    tine_query *query;
    tine_grouping grouping; // Keys of context only, for a format that `takes_groups`.
    // The main event first. Only one, unless the format `takes_events`.
    TINE_VEC(tine_event_id) events;
    tine_progress *progress; // May be NULL.
    FILE *to;                // The caller checks it for errors.
} tine_export_job;

typedef struct {
    const char *name, *alias; // `alias` may be NULL.
    const char *summary;
    bool is_binary, takes_groups, takes_events;
    tine_error *(*check)(const tine_export_request *request); // Comes first. May be NULL.
    tine_error *(*write)(const tine_export_job *job);
} tine_exporter;

// Ends with NULL.
extern const tine_exporter *const tine_exporters[];

// By name or alias, in any letter case. An error offers the nearest names.
tine_error *tine_exporter_find(const char *name, const tine_exporter **out);

// It borrows its text.
struct tine_export_request {
    const tine_exporter *format;
    const char *dir;
    tine_selection selection;
    const char *group_by; // Such as "process,thread". May be NULL.
    const char *event;    // By name. NULL for all that the format can hold.
    TINE_VEC(const char *) source_search_dirs;
    tine_settings labels; // For each sample, in pprof.
    tine_progress *progress;
};

typedef struct tine_export tine_export;

// Does all that the request can make fail, so that no file need be opened for it before. The
// request must outlive *out, which the caller owns.
tine_error *tine_export_prepare(const tine_export_request *request, tine_export **out);
tine_error *tine_export_write(tine_export *prepared, FILE *to);

// Accepts NULL.
void tine_export_free(tine_export *prepared);
TINE_DEFINE_AUTO(tine_export)

#endif
