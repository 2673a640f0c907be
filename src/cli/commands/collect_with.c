#include "cli/collection.h"

const tine_command tine_command_collect_with = {
    .name = "collect-with",
    .summary = "collect with one of VTune's collectors; runss is hotspots, runsa samples events",
    .operands = "runss|runsa",
    .least_operands = 1,
    .most_operands = 1,
    .collects = true,
    .options = tine_collection_options,
    .run = tine_cli_collect,
};
