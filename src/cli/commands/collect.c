#include "cli/collection.h"
#include "cli/help.h"

static tine_error *explain(const char *subject, tine_buffer *to)
{
    if (!subject) {
        tine_buffer_puts(to, "Analyses (for the knobs of one, run: tine help collect ANALYSIS):\n");
        for (const tine_analysis *const *analysis = tine_analyses; *analysis; analysis++)
            tine_help_entry(to, (*analysis)->name, (*analysis)->summary);
        return NULL;
    }
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    tine_error *err = tine_analysis_choose(subject, &setup);
    if (err)
        return err;
    tine_buffer_printf(to, "%s: %s.\n\nKnobs:\n", setup.analysis->name, setup.analysis->summary);
    tine_help_knobs(to, setup.analysis->knobs);
    return NULL;
}

const tine_command tine_command_collect = {
    .name = "collect",
    .letter = 'c',
    .summary = "profile a program, a running process or the whole system",
    .operands = "[ANALYSIS]",
    .most_operands = 1,
    .collects = true,
    .options = tine_collection_options,
    .explain = explain,
    .run = tine_cli_collect,
};
