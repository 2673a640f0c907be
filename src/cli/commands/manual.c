// The man page, in roff, from the tables that the parser reads.
#include "analysis/analysis.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/help.h"
#include "cli/report_options.h"
#include "cli/vocabulary.h"

static const char opening[] =
    ".TH TINE 1 \"\" \"tine " TINE_VERSION "\"\n"
    ".ad l\n.nh\n"
    ".SH NAME\n"
    "tine \\- find where a program spends its time\n"
    ".SH SYNOPSIS\n"
    ".B tine \\-\\-\n.IR PROGRAM \" [\" ARGUMENTS ]\n.br\n"
    ".B tine\n.IR COMMAND \" [\" OPTIONS ]\n"
    ".SH DESCRIPTION\n"
    "The first form profiles a program, stores a result in the current folder\n"
    "and prints its summary.\n"
    "Other commands read the newest result, unless\n.B \\-r\nnames one.\n"
    ".PP\n"
    "A command may be spelled as an option, as in VTune:\n.BR \\-collect .\n"
    "An option takes \\- or \\-\\-, then = or a space, and may be shortened.\n"
    ".SH OPTIONS OF EVERY COMMAND\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    "A collection exits as its target did.\n"
    "If tine itself fails, it exits with 125,\n"
    "or with 126 or 127 for a target that cannot start or does not exist.\n"
    ".PP\n"
    "Other commands exit with 0 when done, 1 on failure, 2 for wrong usage\n"
    "and 3 for a regression.\n"
    ".SH SEE ALSO\n"
    "The manual, with tutorials, is in\n.I share/doc/tine\nwhere tine is installed.\n";

// One line of text, in which nothing is a request or an escape.
static void append_line(tine_buffer *to, const char *text)
{
    tine_buffer_puts(to, "\\&");
    for (; *text; text++) {
        if (*text == '\\' || *text == '-' || *text == '\'')
            tine_buffer_puts(to, *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : "\\e");
        else
            tine_buffer_append(to, text, 1);
    }
    tine_buffer_puts(to, "\n");
}

static void append_entry(tine_buffer *to, const char *term, const char *meaning)
{
    tine_buffer_puts(to, ".TP\n.B\n");
    append_line(to, term);
    append_line(to, meaning);
}

static void append_heading(tine_buffer *to, const char *title, const char *summary)
{
    tine_buffer_puts(to, ".SS\n");
    append_line(to, title);
    TINE_AUTO_FREE char *sentence = tine_help_sentence(summary);
    append_line(to, sentence);
}

static void append_commands(tine_buffer *to)
{
    tine_buffer_puts(to, ".SH COMMANDS\n");
    for (const tine_command *const *each = tine_commands; *each; each++) {
        TINE_AUTO_FREE char *usage = tine_help_usage(*each);
        append_heading(to, usage, (*each)->summary);
        if (each != tine_commands && (*each)->options && (*each)->options == each[-1]->options) {
            tine_buffer_puts(to, "It has the options of the command above.\n");
            continue;
        }
        for (const tine_parameter *const *table = (*each)->options; table && *table; table++)
            tine_help_each_option(to, *table, append_entry);
    }
}

static void append_terms(tine_buffer *to, const char *title, const char *placeholder)
{
    tine_buffer_printf(to, ".SH %s\n", title);
    TINE_AUTO_VEC tine_terms terms = {0};
    tine_vocabulary_add(&terms, placeholder);
    TINE_EACH (term, &terms)
        append_entry(to, term->word, term->meaning);
}

static tine_error *run(tine_cli *cli)
{
    (void)cli;
    TINE_AUTO_BUFFER page = {0};
    tine_buffer_puts(&page, opening);
    tine_help_each_option(&page, tine_common_options, append_entry);
    append_commands(&page);
    tine_buffer_puts(&page, ".SH ANALYSES AND THEIR KNOBS\n");
    for (const tine_analysis *const *each = tine_analyses; *each; each++) {
        append_heading(&page, (*each)->name, (*each)->summary);
        tine_help_each_knob(&page, (*each)->knobs, append_entry);
    }
    append_terms(&page, "REPORTS", "REPORT");
    tine_buffer_puts(&page, ".SH REPORT KNOBS\n");
    tine_help_each_knob(&page, tine_report_knobs, append_entry);
    append_terms(&page, "KEYS FOR GROUPING AND FILTERING", "KEY");
    append_terms(&page, "EXPORT FORMATS", "FORMAT");
    append_terms(&page, "IMPORT FORMATS", "INPUT");
    tine_buffer_puts(&page, closing);
    return tine_output_write(NULL, tine_buffer_bytes(&page));
}

const tine_command tine_command_manual = {
    .name = "manual",
    .summary = "print the man page, in roff",
    .run = run,
};
