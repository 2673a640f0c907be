// What the commands that collect have in common.
#ifndef TINE_CLI_COLLECTION_H
#define TINE_CLI_COLLECTION_H

#include "analysis/analysis.h"
#include "cli/command.h"
#include "session/collect.h"

// What to profile, and for how long.
extern const tine_parameter tine_target_options[];
// Fills in the part of `plan` that those options and the program decide.
tine_error *tine_cli_target(const tine_cli *cli, tine_plan *plan);

// All the tables that tine_cli_collect() reads.
extern const tine_parameter *const tine_collection_options[];
// Runs the analysis that the operand names, or else hotspots, and prints the summary.
tine_error *tine_cli_collect(tine_cli *cli);
// Runs it into `dir` for a client on another machine, and prints nothing. Unless `names_all`, it
// names only the frames that the client could not.
tine_error *tine_cli_collect_for_client(tine_cli *cli, const char *dir, bool names_all,
                                        tine_collect_outcome *outcome);

#endif
