// Reads a command line, in either spelling: `report hotspots -r R` or `-r=R --report hotspots`.
#ifndef TINE_CLI_PARSER_H
#define TINE_CLI_PARSER_H

#include "cli/command.h"

// Fills a zeroed `cli` from the words after the program's name, which it borrows. Release it even
// after an error, when `command` is still set if the line shows which one was meant.
tine_error *tine_cli_parse(tine_cli *cli, size_t count, const char *const *words);

#endif
