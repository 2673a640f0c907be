#include "interchange/export.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/help.h"
#include "cli/system.h"

static const tine_parameter options[] = {
    {.name = "output",
     .letter = 'o',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "FILE",
     .help = "write to FILE, in place of standard output"},
    {.name = "group-by",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "KEYS",
     .help = "for folded and flamegraph: start each stack with its process, thread, cpu, ..."},
    {.name = "event",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME",
     .help = "export this one of a result's several events"},
    {.name = "source-search-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "for html: look in DIR for source files; may be repeated"},
    {0},
};

static tine_error *explain(const char *subject, tine_buffer *to)
{
    const tine_exporter *only = NULL;
    tine_error *err = subject ? tine_exporter_find(subject, &only) : NULL;
    tine_buffer_puts(to, "Formats:\n");
    for (const tine_exporter *const *format = tine_exporters; *format; format++)
        if (!only || only == *format)
            tine_help_entry(to, (*format)->name, (*format)->summary);
    return err;
}

// The keys of every -group-by as one list; NULL if there are none.
static const char *joined_keys(tine_cli *cli)
{
    const char *keys = NULL;
    tine_words lists = tine_cli_list(cli, "group-by");
    TINE_EACH (list, &lists)
        keys = keys ? tine_arena_format(&cli->arena, "%s,%s", keys, *list) : *list;
    return keys;
}

static tine_error *export_result(tine_cli *cli, tine_export_request *request)
{
    const char *path = tine_cli_text(cli, "output");
    tine_error *err = tine_exporter_find(cli->operands.items[0], &request->format);
    if (err)
        return err;
    if (request->format->is_binary && !path && tine_system_is_terminal(stdout))
        return tine_error_remedy(tine_error_new(TINE_USAGE, "%s is binary, and this is a terminal",
                                                request->format->name),
                                 "add -o FILE");
    TINE_AUTO(tine_export) prepared = NULL;
    tine_output output = {0};
    if ((err = tine_cli_selection(cli, &request->selection)) ||
        (err = tine_cli_result(cli, &request->dir)) ||
        (err = tine_export_prepare(request, &prepared)) || (err = tine_output_open(path, &output)))
        return err;
    return tine_output_close(&output, tine_export_write(prepared, output.file));
}

static tine_error *run(tine_cli *cli)
{
    tine_export_request request = {.group_by = joined_keys(cli),
                                   .event = tine_cli_text(cli, "event"),
                                   .progress = cli->progress};
    tine_finalize_options search = {0};
    tine_words dirs = tine_cli_list(cli, "source-search-dir");
    request.source_search_dirs.items = search.source_search_dirs.items = dirs.items;
    request.source_search_dirs.count = search.source_search_dirs.count = dirs.count;
    tine_error *err = tine_finalize_check(&search);
    if (!err)
        err = export_result(cli, &request);
    TINE_RELEASE(&request.selection.filters);
    return err;
}

const tine_command tine_command_export = {
    .name = "export",
    .summary = "write a result in another tool's format",
    .operands = "FORMAT",
    .least_operands = 1,
    .most_operands = 1,
    .options = TINE_OPTIONS(tine_result_options, options, tine_filter_options, tine_mode_options),
    .explain = explain,
    .run = run,
};
