#include "cli/groups.h"

const tine_parameter tine_filter_options[] = {
    {.name = "filter",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "KEY[!]=VALUE",
     .help = "keep or drop the samples of one process, thread, module, function, ...; may be "
             "repeated"},
    {.name = "time-filter",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "FROM:TO",
     .help = "keep the samples between two times, in seconds"},
    {0},
};

const tine_parameter tine_mode_options[] = {
    {.name = "call-stack-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("all", "user-plus-one", "user-only"),
     .help = "which frames of system code to show (default: all; as vtune, user-plus-one)"},
    {.name = "inline-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("on", "off"),
     .help = "show inlined functions as frames",
     .fallback = "on"},
    {.name = "loop-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("function-only", "loop-and-function", "loop-only"),
     .help = "show loops as frames",
     .fallback = "function-only"},
    {0},
};

tine_error *tine_cli_modes(const tine_cli *cli, tine_selection *selection)
{
    const char *stacks = tine_cli_text(cli, "call-stack-mode");
    if (!stacks)
        stacks = cli->is_vtune ? "user-plus-one" : "all";
    tine_error *err = tine_selection_call_stack_mode(selection, stacks);
    if (!err)
        err = tine_selection_inline_mode(selection, tine_cli_text(cli, "inline-mode"));
    return err ? err : tine_selection_loop_mode(selection, tine_cli_text(cli, "loop-mode"));
}

tine_error *tine_cli_selection(tine_cli *cli, tine_selection *selection)
{
    tine_words filters = tine_cli_list(cli, "filter");
    TINE_EACH (filter, &filters)
        TINE_PUSH(&selection->filters, *filter);
    tine_words spans = tine_cli_list(cli, "time-filter");
    if (spans.count > 1)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "-time-filter takes one span of time"),
                                 "give it once");
    tine_error *err = spans.count ? tine_selection_time_filter(selection, spans.items[0]) : NULL;
    return err ? err : tine_cli_modes(cli, selection);
}
