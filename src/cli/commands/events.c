#include "cli/command.h"
#include "cli/console.h"
#include "cli/system.h"
#include "collect/event_list.h"
#include "report/sheet.h"
#include "view/job.h"

static const tine_parameter options[] = {
    {.name = "all",
     .kind = TINE_PARAMETER_FLAG,
     .help = "also tracepoints, and the vendor's whole table if libpfm4 has it; TEXT implies this"},
    // In the order of tine_report_format.
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "csv", "json"),
     .help = "how to write the list",
     .fallback = "text"},
    {0},
};

static const tine_column columns[] = {{"Event", TINE_COLUMN_KEY},
                                      {"Source", 0},
                                      {"Use", 0},
                                      {"Description", 0},
                                      {"Other Names", TINE_COLUMN_UNMEASURED}};

static tine_error *run(tine_cli *cli)
{
    const char *wanted = cli->operands.count ? cli->operands.items[0] : NULL;
    __attribute__((cleanup(tine_event_list_release))) tine_event_list events = {0};
    tine_event_list_fill(wanted || tine_cli_flag(cli, "all"), &events);
    TINE_AUTO_SHEET sheet = {0};
    for (size_t i = 0; i < TINE_COUNT(columns); i++)
        tine_sheet_column(&sheet, columns[i].title, columns[i].flags);
    TINE_EACH (event, &events.list)
        if (!wanted || tine_text_holds(event->name, wanted) ||
            tine_text_holds(event->other_names, wanted))
            tine_sheet_row(
                &sheet, (tine_field[]){TINE_TEXT(event->name), TINE_TEXT(event->kind),
                                       TINE_TEXT(event->is_only_counted ? "count" : "sample"),
                                       TINE_TEXT(event->summary), TINE_TEXT(event->other_names)});
    tine_report_request request = {
        .name = "events",
        .format = (enum tine_report_format)tine_cli_value(cli, "format").integer,
        .width = tine_system_columns(stdout),
    };
    tine_error *err = NULL;
    if (sheet.row_count || request.format != TINE_FORMAT_TEXT)
        err = tine_sheet_write(&sheet, &(tine_report_job){.request = &request, .to = stdout});
    if (wanted && !sheet.row_count)
        tine_console_status("no event here has '%s' in its name", wanted);
    TINE_EACH (gap, &events.gaps)
        tine_console_status("%s%s%s", (*gap)->cause, (*gap)->remedy ? "; " : "",
                            (*gap)->remedy ? (*gap)->remedy : "");
    return err;
}

const tine_command tine_command_events = {
    .name = "events",
    .summary = "list the events that can be sampled here, or those with TEXT in a name",
    .operands = "[TEXT]",
    .most_operands = 1,
    .options = TINE_OPTIONS(options),
    .run = run,
};
