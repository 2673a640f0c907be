// What a shell may offer for the word being typed.
#ifndef TINE_CLI_COMPLETION_H
#define TINE_CLI_COMPLETION_H

#include "cli/command.h"

// `words` follow the program's name, and the last, which must be there, is unfinished. Appends a
// line for each word that it may become: the word, a tab and its meaning. No lines means that it
// may be a file's name.
void tine_complete(const tine_words *words, tine_buffer *to);

#endif
