#include "cli/report_options.h"

#include "base/suggest.h"
#include "cli/help.h"
#include "cli/system.h"

#include <strings.h>

const tine_parameter tine_table_options[] = {
    {.name = "group-by",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "KEY,...",
     .help = "one row for each process, thread, cpu, module, function, source-line, callstack, "
             "...; '?' lists the keys"},
    {.name = "column",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "TEXT,...",
     .help = "show the keys and the columns whose titles hold TEXT; '?' lists the titles"},
    {.name = "sort-asc",
     .letter = 's',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "COLUMN,...",
     .help = "sort by COLUMN, lowest first"},
    {.name = "sort-desc",
     .letter = 'S',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "COLUMN,...",
     .help = "sort by COLUMN, highest first"},
    {.name = "limit",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .choices = TINE_CHOICES("unlimited"),
     .help = "show only the first N rows"},
    {.name = "cumulative-threshold-percent",
     .kind = TINE_PARAMETER_NUMBER,
     .placeholder = "P",
     .most = 100,
     .help = "show only the heaviest rows that together make up P percent"},
    {.name = "show-as",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("values", "samples", "percent"),
     .help = "how to show times and counts"},
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "csv", "json", "html", "msvc", "gcc"),
     .help = "the format; msvc and gcc print hot lines for an editor (default: text; with "
             "-csv-delimiter, csv)"},
    {.name = "csv-delimiter",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "CHAR",
     .help = "comma, semicolon, colon, tab or one character (default: comma; as vtune, tab)"},
    {.name = "report-output",
     .letter = 'o',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "FILE",
     .help = "write to FILE instead of standard output"},
    {.name = "report-width",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .most = 100000,
     .help = "fit text to N characters, or with 0 cut nothing (default: the terminal's width; in "
             "a pipe or file, 0)"},
    {.name = "report-knob",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME=VALUE",
     .help = "set one of the knobs below; may be repeated"},
    {0},
};

enum {
    SHOW_ISSUES,
    CRLF,
    BIN_COUNT
};

const tine_parameter tine_report_knobs[] = {
    [SHOW_ISSUES] = {.name = "show-issues",
                     .help = "give advice in the summary",
                     .fallback = "true"},
    [CRLF] = {.name = "crlf", .help = "end each line of CSV with CR LF", .fallback = "false"},
    [BIN_COUNT] = {.name = "bin-count",
                   .kind = TINE_PARAMETER_INTEGER,
                   .placeholder = "N",
                   .most = 1000000,
                   .help =
                       "cut a timeline into N parts; 0 fits the drawing, and gives 100 otherwise",
                   .fallback = "0"},
    {0},
};

void tine_cli_explain_report_knobs(tine_buffer *to)
{
    tine_help_paragraph(to, "Report knobs:");
    tine_help_knobs(to, tine_report_knobs);
}

static tine_error *read_knob(const char *text, tine_report_request *request)
{
    size_t size = strcspn(text, "=");
    TINE_AUTO_FREE char *name = tine_copy_bytes(text, size);
    TINE_AUTO_VEC tine_choices names = {0};
    for (const tine_parameter *knob = tine_report_knobs; knob->name; knob++) {
        TINE_PUSH(&names, knob->name);
        if (strcasecmp(knob->name, name) != 0)
            continue;
        tine_value value;
        tine_error *err =
            tine_parameter_parse(knob, knob->name, text[size] ? text + size + 1 : "true", &value);
        if (!err && knob == &tine_report_knobs[SHOW_ISSUES])
            request->hides_issues = !value.integer;
        else if (!err && knob == &tine_report_knobs[BIN_COUNT])
            request->bin_count = (size_t)value.integer;
        else if (!err)
            request->uses_crlf = value.integer;
        return err;
    }
    return tine_suggest("report knob", name, &names);
}

static tine_error *read_delimiter(const char *text, char *out)
{
    static const char *const names[][2] = {
        {"comma", ","}, {"semicolon", ";"}, {"colon", ":"}, {"tab", "\t"}, {"\\t", "\t"}};
    const char *meant = text;
    for (size_t i = 0; i < TINE_COUNT(names); i++)
        meant = strcasecmp(text, names[i][0]) == 0 ? names[i][1] : meant;
    if (strlen(meant) != 1 || *meant == '"' || (*meant != '\t' && (*meant < ' ' || *meant > '~')))
        return tine_error_remedy(tine_error_new(TINE_USAGE, "'%s' cannot delimit CSV", text),
                                 "give comma, semicolon, colon, tab, or one ASCII character other "
                                 "than a quote");
    *out = *meant;
    return NULL;
}

static tine_error *read_format(const tine_cli *cli, tine_report_request *request)
{
    const char *delimiter = tine_cli_text(cli, "csv-delimiter");
    request->format = delimiter ? TINE_FORMAT_CSV : TINE_FORMAT_TEXT;
    unsigned format = (unsigned)tine_cli_value(cli, "format").integer;
    if (tine_cli_has(cli, "format"))
        request->format = format > TINE_FORMAT_HTML ? TINE_FORMAT_TEXT : format;
    request->diagnostics = format - TINE_MIN(format, (unsigned)TINE_FORMAT_HTML);
    if (request->diagnostics && strcmp(cli->command->name, "report") != 0)
        return tine_error_remedy(tine_error_new(TINE_USAGE,
                                                "tine %s does not take -format msvc or gcc",
                                                cli->command->name),
                                 "use: tine report hotspots");
    if (tine_cli_has(cli, "report-width"))
        request->width = (size_t)tine_cli_value(cli, "report-width").integer;
    else if (!tine_cli_has(cli, "report-output"))
        request->width = tine_system_columns(stdout);
    if (!delimiter)
        delimiter = cli->is_vtune ? "tab" : "comma";
    return read_delimiter(delimiter, &request->delimiter);
}

static tine_error *open_output(void *context, FILE **out)
{
    tine_output *output = context;
    tine_error *err = output->file ? NULL : tine_output_open(output->path, output);
    if (!err)
        *out = output->file;
    return err;
}

tine_error *tine_cli_report_request(tine_cli *cli, tine_output *output,
                                    tine_report_request *request)
{
    tine_error *err = NULL;
    TINE_EACH (value, &cli->values) {
        const char *name = value->parameter->name;
        if (strcmp(name, "group-by") == 0)
            TINE_PUSH(&request->group_by, value->text);
        else if (strcmp(name, "column") == 0)
            TINE_PUSH(&request->columns, value->text);
        else if (strcmp(name, "sort-asc") == 0 || strcmp(name, "sort-desc") == 0)
            TINE_PUSH(&request->sorts, (tine_sort){value->text, strcmp(name, "sort-desc") == 0});
        else if (strcmp(name, "report-knob") == 0 && (err = read_knob(value->text, request)))
            return err;
    }
    request->limit = tine_cli_value(cli, "limit").integer;
    request->cumulative_threshold = tine_cli_value(cli, "cumulative-threshold-percent").number;
    if (tine_cli_has(cli, "show-as"))
        request->show_as = TINE_SHOW_VALUES + (unsigned)tine_cli_value(cli, "show-as").integer;
    request->is_vtune = cli->is_vtune;
    request->progress = cli->progress;
    output->path = tine_cli_text(cli, "report-output");
    request->open_output = open_output;
    request->output_context = output;
    err = read_format(cli, request);
    return err ? err : tine_cli_selection(cli, &request->selection);
}

tine_error *tine_cli_finish_report(tine_output *output, tine_error *err)
{
    return output->file ? tine_output_close(output, err) : err;
}
