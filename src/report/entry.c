#include "report/entry.h"

#include "base/os/file.h"
#include "trace/ranks.h"
#include "trace/result_dir.h"

bool tine_entry_is_wanted(const char *dir)
{
    TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
    // Many other things have a manifest.json.
    return tine_result_dir_is_result(dir) &&
           (tine_file_examine(trace).kind != TINE_FILE_MISSING || tine_ranks_are_in(dir));
}

static const char *describe_target(const tine_manifest *manifest, tine_buffer *text)
{
    if (!manifest->command.count || strcmp(manifest->collector, "import") == 0)
        return manifest->target;
    TINE_EACH (word, &manifest->command) {
        tine_buffer_puts(text, text->count ? " " : "");
        tine_text_quote(text, *word);
    }
    return tine_buffer_string(text);
}

static const char *state_of(const tine_trace *trace)
{
    if (!trace)
        return "unreadable";
    if (trace->is_live)
        return "live";
    if (trace->damaged_bytes)
        return "damaged";
    return trace->totals.ending == TINE_ENDING_NONE ? "unfinished" : "finished";
}

static void set_text(tine_entry *entry, enum tine_entry_field field, const char *text)
{
    entry->fields[field] = TINE_TEXT(tine_arena_copy(&entry->arena, text));
}

void tine_entry_fill(tine_entry *entry, const char *dir, const tine_manifest *manifest,
                     const tine_trace *trace)
{
    TINE_AUTO_BUFFER target = {0};
    const char *slash = strrchr(dir, '/');
    set_text(entry, TINE_ENTRY_NAME, slash ? slash + 1 : dir);
    set_text(entry, TINE_ENTRY_STATE, state_of(trace));
    if (manifest) {
        set_text(entry, TINE_ENTRY_ANALYSIS, manifest->analysis);
        set_text(entry, TINE_ENTRY_STARTED, manifest->started);
        set_text(entry, TINE_ENTRY_TARGET, describe_target(manifest, &target));
    }
    if (trace) {
        entry->fields[TINE_ENTRY_ELAPSED] =
            trace->totals.elapsed ? TINE_SECONDS(trace->totals.elapsed) : TINE_UNMEASURED;
        entry->fields[TINE_ENTRY_SIZE] = TINE_INTEGER(trace->size);
    }
}

tine_error *tine_entry_read(tine_entry *entry, const char *dir)
{
    TINE_AUTO(tine_manifest) manifest = NULL;
    TINE_AUTO(tine_trace) trace = NULL;
    tine_error *err = tine_manifest_read(dir, &manifest);
    if (!err)
        err = tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace);
    tine_entry_fill(entry, dir, manifest, trace);
    return err;
}

void tine_entry_put(const tine_entry *entry, tine_printer *printer)
{
    static const char *const names[TINE_ENTRY_FIELDS] = {
        "name", "analysis", "started", "elapsed_time", "trace_bytes", "state", "target"};
    for (size_t i = 0; i < TINE_ENTRY_FIELDS; i++)
        tine_json_pair(printer, names[i], entry->fields[i]);
}
