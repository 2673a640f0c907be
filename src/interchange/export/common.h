// Small things that several formats need.
#ifndef TINE_INTERCHANGE_EXPORT_COMMON_H
#define TINE_INTERCHANGE_EXPORT_COMMON_H

#include "base/map.h"
#include "interchange/export.h"

static inline const tine_event *tine_export_event(const tine_export_job *job, size_t column)
{
    return &job->result->trace->events.items[job->events.items[column].index];
}

// Where `event` is among the job's events; their count if it is not.
size_t tine_export_column(const tine_export_job *job, tine_event_id event);

// For the loop over `total` items: reports progress now and then.
static inline tine_error *tine_export_step(const tine_export_job *job, size_t done, size_t total)
{
    return done % 1024 ? NULL : tine_progress_step(job->progress, "exporting", done, total);
}

// What was profiled, for a heading. Raw text, for the caller to free.
char *tine_export_title(const tine_export_job *job);

// Empty for a marker such as "[truncated]".
static inline const tine_module *tine_export_module(const tine_export_job *job,
                                                    const tine_function *function)
{
    return &job->result->trace->modules.items[function->module.index];
}

// What the kernel's module has in its place is the id of a boot.
static inline tine_bytes tine_export_build_id(const tine_module *module)
{
    return module->kind == TINE_MODULE_KERNEL ? (tine_bytes){0} : module->build_id;
}

// Appends a JSON string, quotes included.
void tine_export_json_text(tine_buffer *to, const char *text);
// Appends `value` / `divisor` exactly; the divisor is a power of ten.
void tine_export_decimal(tine_buffer *to, uint64_t value, uint64_t divisor);

// Writes the text out and empties it; with `is_last` false, only once there is much of it.
void tine_export_flush(const tine_export_job *job, tine_buffer *text, bool is_last);

#endif
