// The input is an option file, and its words are a command line.
#include "fuzz/fuzz.h"

#include "cli/collection.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/option_file.h"
#include "cli/parser.h"

static void plan_collection(tine_cli *cli)
{
    tine_plan plan = {0};
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    TINE_AUTO(tine_error) err = tine_cli_target(cli, &plan);
    if (!err)
        err =
            tine_analysis_choose(cli->operands.count ? cli->operands.items[0] : "hotspots", &setup);
    tine_words knobs = tine_cli_list(cli, "knob");
    for (size_t i = 0; !err && i < knobs.count; i++)
        err = tine_analysis_set_knob(&setup, knobs.items[i], NULL);
    if (!err)
        setup.analysis->fill_plan(&setup, NULL, &plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tine_cli cli = {0};
    TINE_AUTO_VEC tine_words words = {0};
    TINE_AUTO_BUFFER help = {0};
    TINE_AUTO(tine_error)
    err = tine_option_file_parse((tine_bytes){data, size}, &cli.arena, &words);
    if (!err && words.count)
        tine_complete(&words, &help);
    if (!err)
        err = tine_cli_parse(&cli, words.count, words.items);
    if (!err && cli.command->options == tine_collection_options)
        plan_collection(&cli);
    if (!err)
        err = tine_help_command(&help, cli.command,
                                cli.operands.count ? cli.operands.items[0] : NULL);
    if (err && !*err->cause)
        abort();
    tine_cli_release(&cli);
    return 0;
}
