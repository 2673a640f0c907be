#include "cli/help.h"
#include "cli/report_options.h"

static const tine_parameter options[] = {
    {.name = "per-cpu", .help = "add a column for each CPU"},
    {.name = "function",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME",
     .help = "the function whose callers or callees to show"},
    {.name = "source-object",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "function=NAME",
     .help = "show a function's source, or with -group-by address or basic-block its assembly"},
    {.name = "asm-syntax",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("intel", "att"),
     .fallback = "intel",
     .help = "how to write x86 assembly"},
    {0},
};

static tine_error *find_results(tine_cli *cli, tine_report_request *request)
{
    tine_words names = tine_cli_list(cli, "result-dir");
    for (size_t i = 0; i < TINE_MAX(names.count, 1); i++) {
        const char *dir = NULL;
        tine_error *err = tine_cli_find_result(cli, names.count ? names.items[i] : NULL, &dir);
        if (err)
            return err;
        TINE_PUSH(&request->dirs, dir);
    }
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    const tine_report *report = NULL;
    tine_error *err =
        tine_report_find(cli->operands.count ? cli->operands.items[0] : "summary", &report);
    if (err)
        return err;
    TINE_AUTO_REPORT_REQUEST request = {
        .name = report->name,
        .splits_by_cpu = tine_cli_flag(cli, "per-cpu"),
        .function = tine_cli_text(cli, "function"),
        .source_object = tine_cli_text(cli, "source-object"),
        .uses_att_syntax = tine_cli_value(cli, "asm-syntax").integer,
    };
    tine_finalize_options search = tine_cli_finalize_options(cli);
    TINE_EACH (dir, &search.search_dirs)
        TINE_PUSH(&request.search_dirs, *dir);
    TINE_EACH (dir, &search.source_search_dirs)
        TINE_PUSH(&request.source_search_dirs, *dir);

    tine_output output = {0};
    if ((err = tine_cli_report_request(cli, &output, &request)) ||
        (err = find_results(cli, &request)))
        return err;
    if (request.diagnostics && !cli->operands.count)
        request.name = "hotspots";
    return tine_cli_finish_report(&output, tine_report_write(&request, NULL));
}

static tine_error *explain(const char *subject, tine_buffer *to)
{
    const tine_report *only = NULL;
    tine_error *err = subject ? tine_report_find(subject, &only) : NULL;
    if (err)
        return err;
    tine_help_paragraph(to, only ? "The report:" : "Reports:");
    for (const tine_report *const *report = tine_reports; *report; report++)
        if (!only || *report == only)
            tine_help_entry(to, (*report)->name, (*report)->summary);
    tine_cli_explain_report_knobs(to);

    TINE_AUTO_BUFFER keys = {0};
    for (const tine_key *key = tine_keys; key->name; key++)
        tine_buffer_printf(&keys, "%s %s",
                           keys.count ? "," : "Keys of -group-by and -filter:", key->name);
    tine_help_paragraph(to, tine_buffer_string(&keys));
    return NULL;
}

const tine_command tine_command_report = {
    .name = "report",
    .letter = 'R',
    .summary = "print a report on a result, or with -r twice compare two",
    .operands = "[REPORT]",
    .most_operands = 1,
    .options = TINE_OPTIONS(tine_result_options, tine_table_options, options, tine_filter_options,
                            tine_mode_options, tine_search_options),
    .explain = explain,
    .run = run,
};
