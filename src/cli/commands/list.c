#include "base/os/file.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/system.h"
#include "report/entry.h"

static const tine_parameter options[] = {
    {.name = "user-data-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "another way to name the folder"},
    // In the order of tine_report_format.
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "csv", "json"),
     .help = "how to write the list",
     .fallback = "text"},
    {0},
};

static const tine_column columns[TINE_ENTRY_FIELDS] = {
    {"Result", TINE_COLUMN_KEY},           {"Analysis", 0}, {"Started", 0}, {"Elapsed Time", 0},
    {"Trace Bytes", TINE_COLUMN_OPTIONAL}, {"State", 0},    {"Target", 0},
};

// One bad result must not hide the others.
static void add_result(tine_sheet *sheet, const char *dir)
{
    tine_entry entry = {0};
    TINE_AUTO(tine_error) err = tine_entry_read(&entry, dir);
    if (err)
        tine_console_warn("%s", err->cause);
    tine_sheet_row(sheet, entry.fields);
    tine_arena_release(&entry.arena);
}

static tine_error *add_results(const tine_cli *cli, const char *folder, tine_sheet *sheet)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error *err = tine_folder_list(folder, &names);
    if (err)
        return tine_error_remedy(err, "name a folder that holds results");
    for (size_t i = 0; i < names.count; i++) {
        if ((err = tine_progress_step(cli->progress, "reading results", i, names.count)))
            return err;
        TINE_AUTO_FREE char *dir = tine_path_join(folder, names.items[i]);
        if (tine_entry_is_wanted(dir))
            add_result(sheet, dir);
    }
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    const char *folder =
        cli->operands.count ? cli->operands.items[0] : tine_cli_text(cli, "user-data-dir");
    TINE_AUTO_SHEET sheet = {0};
    for (size_t i = 0; i < TINE_ENTRY_FIELDS; i++)
        tine_sheet_column(&sheet, columns[i].title, columns[i].flags);
    tine_error *err = add_results(cli, folder ? folder : ".", &sheet);
    if (err)
        return err;
    tine_report_request request = {
        .name = "list",
        .format = (enum tine_report_format)tine_cli_value(cli, "format").integer,
        .width = tine_system_columns(stdout),
    };
    if (!sheet.row_count)
        tine_console_status("there are no results in %s; to make one, run: tine -- ./app",
                            folder ? folder : "this folder");
    if (!sheet.row_count && request.format == TINE_FORMAT_TEXT)
        return NULL;
    tine_console_clear();
    return tine_sheet_write(&sheet, &(tine_report_job){.request = &request, .to = stdout});
}

const tine_command tine_command_list = {
    .name = "list",
    .summary = "show the results in a folder",
    .operands = "[FOLDER]",
    .most_operands = 1,
    .options = TINE_OPTIONS(options),
    .run = run,
};
