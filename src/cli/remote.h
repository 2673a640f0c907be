// -target-system: hands a collection's command line to another machine.
#ifndef TINE_CLI_REMOTE_H
#define TINE_CLI_REMOTE_H

#include "cli/command.h"
#include "session/collect.h"

bool tine_cli_is_remote(const tine_cli *cli);
// Of `request`, it uses what concerns the result. The other machine makes its own plan.
tine_error *tine_cli_collect_remotely(tine_cli *cli, const tine_collect_request *request,
                                      tine_collect_outcome *outcome);

#endif
