// Help text, made from the tables that the parser reads.
#ifndef TINE_CLI_HELP_H
#define TINE_CLI_HELP_H

#include "cli/command.h"

// An indented term, with its meaning wrapped in a column beside it.
void tine_help_entry(tine_buffer *to, const char *term, const char *meaning);
// A blank line, then `text` wrapped.
void tine_help_paragraph(tine_buffer *to, const char *text);

// False for what is accepted only for the sake of VTune's scripts.
bool tine_help_lists(const tine_parameter *row);

// An entry for each listed row of a table of options, or of knobs.
typedef void tine_help_layout(tine_buffer *to, const char *term, const char *meaning);
void tine_help_each_option(tine_buffer *to, const tine_parameter *table, tine_help_layout *layout);
void tine_help_each_knob(tine_buffer *to, const tine_parameter *table, tine_help_layout *layout);
// The same, laid out by tine_help_entry().
void tine_help_knobs(tine_buffer *to, const tine_parameter *table);

// For the caller to free.
char *tine_help_usage(const tine_command *command);
char *tine_help_sentence(const char *phrase);

void tine_help_overview(tine_buffer *to);
// `subject` may be NULL.
tine_error *tine_help_command(tine_buffer *to, const tine_command *command, const char *subject);

#endif
