#include "cli/command.h"

static tine_error *run(tine_cli *cli)
{
    (void)cli;
    puts("tine " TINE_VERSION);
    return NULL;
}

const tine_command tine_command_version = {
    .name = "version",
    .letter = 'V',
    .summary = "print the version",
    .run = run,
};
