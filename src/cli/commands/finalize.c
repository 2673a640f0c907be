#include "base/text.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/help.h"
#include "profile/symbols.h"
#include "trace/merge.h"

static const tine_parameter options[] = {
    {.name = "finalization-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("full", "fast", "deferred", "none"),
     .needless = "finalize always resolves every frame"},
    {.name = "discard-raw-data", .needless = "a result holds no raw stack bytes"},
    {0},
};

static tine_error *tell_outcome(const char *dir)
{
    TINE_AUTO(tine_trace) trace = NULL;
    TINE_AUTO(tine_symbols) symbols = NULL;
    tine_error *err = tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace);
    if (err || (err = tine_symbols_load(dir, trace, &symbols)))
        return err;
    size_t count = symbols->frames.count - 1, named = 0, with_lines = 0;
    for (size_t i = 1; i <= count; i++) {
        const tine_location *location = &symbols->locations.items[symbols->frames.items[i].first];
        named += symbols->functions.items[location->function.index].is_named;
        with_lines += location->line != 0;
    }
    tine_console_status("Finalized %s: of %zu addresses, %zu have a name and %zu a line", dir,
                        count, named, with_lines);
    TINE_AUTO_FREE char *quoted = tine_text_quoted(dir);
    if (with_lines < count)
        tine_console_status("To see what the rest lack, run: tine report symbols -r %s", quoted);
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    const char *dir = NULL;
    tine_finalize_options search = tine_cli_finalize_options(cli);
    tine_error *err = tine_cli_result(cli, &dir);
    if (err || (err = tine_finalize_check(&search)) ||
        (tine_merge_is_due(dir) && (err = tine_merge_store(dir, cli->progress))) ||
        (err = tine_finalize(dir, &search)))
        return err;
    return tine_cli_flag(cli, "quiet") ? NULL : tell_outcome(dir);
}

static tine_error *explain(const char *subject, tine_buffer *to)
{
    (void)subject;
    tine_help_paragraph(
        to, "A collection finalizes its result. Do it again after an interruption, after "
            "installing debug information, or on a machine that has the binaries. It "
            "never loses a name that the result had, and never uses a file of another "
            "build. With DEBUGINFOD_URLS set, it asks those servers.");
    return NULL;
}

const tine_command tine_command_finalize = {
    .name = "finalize",
    .summary = "resolve a result's addresses to names and lines again",
    .options = TINE_OPTIONS(tine_result_options, tine_search_options, options),
    .explain = explain,
    .run = run,
};
