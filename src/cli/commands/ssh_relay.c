#include "cli/collection.h"
#include "cli/parser.h"
#include "remote/install.h"
#include "remote/relay.h"

static tine_error *collect(const tine_order *order, const char *dir, tine_progress *progress,
                           tine_collect_outcome *outcome)
{
    tine_cli cli = {.is_vtune = order->is_vtune, .progress = progress};
    tine_error *err = tine_cli_parse(&cli, order->words.count, order->words.items);
    if (!err && (!cli.command || !cli.command->collects))
        err = tine_error_new(TINE_USAGE, "the order is for no collection");
    if (!err)
        err = tine_cli_collect_for_client(&cli, dir, order->names_all, outcome);
    tine_cli_release(&cli);
    return err;
}

static tine_error *run(tine_cli *cli)
{
    (void)cli;
    return tine_relay_run(collect);
}

const tine_command tine_command_ssh_relay = {
    .name = TINE_RELAY_COMMAND,
    .summary = "what -target-system runs on the other machine",
    .run = run,
};
