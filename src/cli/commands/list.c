#include "base/os/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/system.h"
#include "report/sheet.h"
#include "trace/result_dir.h"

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

enum column {
    RESULT,
    ANALYSIS,
    STARTED,
    ELAPSED,
    SIZE,
    STATE,
    TARGET,
    COLUMNS
};

static const tine_column columns[COLUMNS] = {
    {"Result", TINE_COLUMN_KEY},           {"Analysis", 0}, {"Started", 0}, {"Elapsed Time", 0},
    {"Trace Bytes", TINE_COLUMN_OPTIONAL}, {"State", 0},    {"Target", 0},
};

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
    if (trace->is_live)
        return "live";
    if (trace->damaged_bytes)
        return "damaged";
    return trace->totals.ending == TINE_ENDING_NONE ? "unfinished" : "finished";
}

// One bad result must not hide the others.
static void add_result(tine_sheet *sheet, const char *dir, const char *name)
{
    TINE_AUTO(tine_manifest) manifest = NULL;
    TINE_AUTO(tine_trace) trace = NULL;
    TINE_AUTO_BUFFER target = {0};
    TINE_AUTO(tine_error) err = tine_manifest_read(dir, &manifest);
    tine_field row[COLUMNS] = {[RESULT] = TINE_TEXT(name), [STATE] = TINE_TEXT("unreadable")};
    if (!err) {
        row[ANALYSIS] = TINE_TEXT(manifest->analysis);
        row[STARTED] = TINE_TEXT(manifest->started);
        row[TARGET] = TINE_TEXT(describe_target(manifest, &target));
        err = tine_trace_read(dir, TINE_TRACE_WITHOUT_SAMPLES, &trace);
    }
    if (!err) {
        row[ELAPSED] =
            trace->totals.elapsed ? TINE_SECONDS(trace->totals.elapsed) : TINE_UNMEASURED;
        row[SIZE] = TINE_INTEGER(trace->size);
        row[STATE] = TINE_TEXT(state_of(trace));
    } else {
        tine_console_warn("%s", err->cause);
    }
    tine_sheet_row(sheet, row);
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
        TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
        // Many other things have a manifest.json.
        if (tine_result_dir_is_result(dir) && tine_file_examine(trace).kind != TINE_FILE_MISSING)
            add_result(sheet, dir, names.items[i]);
    }
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    const char *folder =
        cli->operands.count ? cli->operands.items[0] : tine_cli_text(cli, "user-data-dir");
    TINE_AUTO_SHEET sheet = {0};
    for (size_t i = 0; i < COLUMNS; i++)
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
