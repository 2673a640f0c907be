// A file that holds part of a command line. Words are split and quoted as in a POSIX shell, with
// nothing expanded; lines may break anywhere between them, and # starts a comment.
#ifndef TINE_CLI_OPTION_FILE_H
#define TINE_CLI_OPTION_FILE_H

#include "cli/command.h"

// Both append words, whose text goes in `arena`.
tine_error *tine_option_file_read(const char *path, tine_arena *arena, tine_words *to);
tine_error *tine_option_file_parse(tine_bytes text, tine_arena *arena, tine_words *to);

#endif
