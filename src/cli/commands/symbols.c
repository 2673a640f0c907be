#include "report/symbols.h"

#include "cli/console.h"
#include "cli/groups.h"
#include "cli/system.h"

static const tine_parameter options[] = {
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "csv", "json", "html"),
     .help = "the format",
     .fallback = "text"},
    {0},
};

static tine_error *open_output(void *context, FILE **out)
{
    (void)context;
    tine_console_clear();
    *out = stdout;
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    tine_finalize_options search = tine_cli_finalize_options(cli);
    tine_report_request request = {
        .name = "symbols",
        .format = (enum tine_report_format)tine_cli_value(cli, "format").integer,
        .width = tine_system_columns(stdout),
        .progress = cli->progress,
        .open_output = open_output,
    };
    tine_error *err = tine_finalize_check(&search);
    return err ? err
               : tine_report_program_symbols(cli->operands.items[0], &search,
                                             &(tine_report_job){.request = &request});
}

const tine_command tine_command_symbols = {
    .name = "symbols",
    .summary = "before collecting, say what would be named in a program and its libraries",
    .operands = "PROGRAM",
    .least_operands = 1,
    .most_operands = 1,
    .options = TINE_OPTIONS(options, tine_search_options),
    .run = run,
};
