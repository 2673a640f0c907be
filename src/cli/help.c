#include "cli/help.h"

#include "cli/groups.h"

#include <ctype.h>

enum {
    PAGE_WIDTH = 80,
    MEANING_COLUMN = 28
};

// The line so far is `margin` wide.
static void wrap(tine_buffer *to, const char *text, size_t margin)
{
    size_t column = margin;
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t size = strcspn(text, " ");
        if (column > margin && column + 1 + size > PAGE_WIDTH) {
            tine_buffer_printf(to, "\n%*s", (int)margin, "");
            column = margin;
        }
        tine_buffer_printf(to, "%s%.*s", column > margin ? " " : "", (int)size, text);
        column += size + (column > margin);
        text += size;
    }
    tine_buffer_puts(to, "\n");
}

void tine_help_entry(tine_buffer *to, const char *term, const char *meaning)
{
    if (strlen(term) + 4 > MEANING_COLUMN)
        tine_buffer_printf(to, "  %s\n%*s", term, MEANING_COLUMN, "");
    else
        tine_buffer_printf(to, "  %-*s", MEANING_COLUMN - 2, term);
    wrap(to, meaning, MEANING_COLUMN);
}

void tine_help_paragraph(tine_buffer *to, const char *text)
{
    tine_buffer_puts(to, "\n");
    wrap(to, text, 0);
}

static void append_values(tine_buffer *to, const tine_parameter *row)
{
    if (row->kind == TINE_PARAMETER_FLAG)
        tine_buffer_puts(to, "true|false");
    else if (row->kind != TINE_PARAMETER_CHOICE)
        tine_buffer_puts(to, row->placeholder ? row->placeholder : "VALUE");
    for (const char *const *word = row->choices; word && *word; word++) {
        bool is_first = row->kind == TINE_PARAMETER_CHOICE && word == row->choices;
        tine_buffer_printf(to, "%s%s", is_first ? "" : "|", *word);
    }
}

static void append_option_term(tine_buffer *to, const tine_parameter *row)
{
    if (row->letter)
        tine_buffer_printf(to, "-%c, ", row->letter);
    bool is_on = row->kind == TINE_PARAMETER_FLAG && tine_parameter_default(row).integer;
    tine_buffer_printf(to, "-%s%s", is_on ? "[no-]" : "", row->name);
    if (row->kind != TINE_PARAMETER_FLAG) {
        tine_buffer_puts(to, " ");
        append_values(to, row);
    }
}

static void append_knob_term(tine_buffer *to, const tine_parameter *row)
{
    tine_buffer_printf(to, "%s=", row->name);
    append_values(to, row);
}

bool tine_help_lists(const tine_parameter *row)
{
    return !row->needless && !row->refusal;
}

static void append_rows(tine_buffer *to, const tine_parameter *row, tine_help_layout *layout,
                        void (*append_term)(tine_buffer *, const tine_parameter *))
{
    for (; row->name; row++) {
        if (!tine_help_lists(row))
            continue;
        TINE_AUTO_BUFFER term = {0};
        TINE_AUTO_BUFFER meaning = {0};
        append_term(&term, row);
        tine_buffer_puts(&meaning, row->help);
        if (row->fallback)
            tine_buffer_printf(&meaning, " (default: %s)", row->fallback);
        layout(to, tine_buffer_string(&term), tine_buffer_string(&meaning));
    }
}

void tine_help_each_option(tine_buffer *to, const tine_parameter *table, tine_help_layout *layout)
{
    append_rows(to, table, layout, append_option_term);
}

void tine_help_each_knob(tine_buffer *to, const tine_parameter *table, tine_help_layout *layout)
{
    append_rows(to, table, layout, append_knob_term);
}

void tine_help_knobs(tine_buffer *to, const tine_parameter *table)
{
    tine_help_each_knob(to, table, tine_help_entry);
}

char *tine_help_usage(const tine_command *command)
{
    return tine_format("tine %s%s%s [OPTIONS]%s", command->name, command->operands ? " " : "",
                       command->operands ? command->operands : "",
                       command->collects ? " [[--] PROGRAM [ARGUMENTS]]" : "");
}

char *tine_help_sentence(const char *phrase)
{
    char *sentence = tine_format("%s.", phrase);
    sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

void tine_help_overview(tine_buffer *to)
{
    tine_buffer_puts(to, "tine finds where a program spends its time.\n\n"
                         "Usage: tine -- PROGRAM [ARGUMENTS]\n"
                         "       tine COMMAND [OPTIONS]\n\n"
                         "Commands:\n");
    for (const tine_command *const *command = tine_commands; *command; command++)
        tine_help_entry(to, (*command)->name, (*command)->summary);
    tine_help_paragraph(to, "A command may be spelled as an option, as in VTune: -collect. An "
                            "option takes - or --, then = or a space, and may be shortened.");
    tine_buffer_puts(to, "\nFor more, run: tine help COMMAND\n");
}

tine_error *tine_help_command(tine_buffer *to, const tine_command *command, const char *subject)
{
    TINE_AUTO_FREE char *usage = tine_help_usage(command);
    TINE_AUTO_FREE char *sentence = tine_help_sentence(command->summary);
    tine_buffer_printf(to, "Usage: %s\n", usage);
    tine_help_paragraph(to, sentence);
    if (command->explain) {
        tine_buffer_puts(to, "\n");
        tine_error *err = command->explain(subject, to);
        if (err)
            return err;
    }
    tine_buffer_puts(to, "\nOptions:\n");
    for (const tine_parameter *const *table = command->options; table && *table; table++)
        tine_help_each_option(to, *table, tine_help_entry);
    tine_help_each_option(to, tine_common_options, tine_help_entry);
    return NULL;
}
