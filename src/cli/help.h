// Help text, made from the tables that the parser reads.
#ifndef TINE_CLI_HELP_H
#define TINE_CLI_HELP_H

#include "cli/command.h"

// An indented term, with its meaning wrapped in a column beside it.
void tine_help_entry(tine_buffer *to, const char *term, const char *meaning);
// A blank line, then `text` wrapped.
void tine_help_paragraph(tine_buffer *to, const char *text);

// An entry for each row of a table of options, or of knobs.
void tine_help_options(tine_buffer *to, const tine_parameter *table);
void tine_help_knobs(tine_buffer *to, const tine_parameter *table);

void tine_help_overview(tine_buffer *to);
// `subject` may be NULL.
tine_error *tine_help_command(tine_buffer *to, const tine_command *command, const char *subject);

#endif
