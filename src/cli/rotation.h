// -rotate, -rotate-keep and -label.
#ifndef TINE_CLI_ROTATION_H
#define TINE_CLI_ROTATION_H

#include "cli/command.h"
#include "session/collect.h"

extern const tine_parameter tine_rotation_options[];

// Refuses those options where they can have no effect.
tine_error *tine_cli_check_rotation(const tine_cli *cli, const tine_collect_request *request);
tine_error *tine_cli_rotate(tine_cli *cli, const tine_collect_request *request,
                            tine_collect_outcome *outcome);

#endif
