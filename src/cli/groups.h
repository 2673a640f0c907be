// Tables of options that several commands list, and the calls that read them.
#ifndef TINE_CLI_GROUPS_H
#define TINE_CLI_GROUPS_H

#include "cli/command.h"
#include "profile/finalize.h"
#include "profile/selection.h"

// -help, -quiet, -verbose and -option-file. Every command has these.
extern const tine_parameter tine_common_options[];

// -result-dir and -user-data-dir.
extern const tine_parameter tine_result_options[];

// Where a new result goes: a pattern for tine_result_dir_create(). It belongs to `cli`.
const char *tine_cli_result_pattern(tine_cli *cli);
// The result that `name` stands for; NULL stands for the newest. *out belongs to `cli`.
tine_error *tine_cli_find_result(tine_cli *cli, const char *name, const char **out);
// The same for the -result-dir given, refusing a second one.
tine_error *tine_cli_result(tine_cli *cli, const char **out);
// Prints the status line from which VTune's scripts learn the path.
void tine_cli_announce_result(const char *dir);

// -search-dir and -source-search-dir.
extern const tine_parameter tine_search_options[];

// Those folders and the progress. The lists belong to `cli`: neither grow nor free them.
tine_finalize_options tine_cli_finalize_options(tine_cli *cli);

// -filter and -time-filter; -call-stack-mode, -inline-mode and -loop-mode.
extern const tine_parameter tine_filter_options[], tine_mode_options[];

// Fills a zeroed selection from the modes, or from both tables. Release its `filters`.
tine_error *tine_cli_modes(const tine_cli *cli, tine_selection *selection);
tine_error *tine_cli_selection(tine_cli *cli, tine_selection *selection);

#endif
