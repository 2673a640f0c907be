#include "cli/collection.h"
#include "cli/groups.h"
#include "session/caller.h"

static const tine_parameter options[] = {
    {.name = "knob",
     .letter = 'k',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME=VALUE",
     .help = "set a knob of the analysis; may be repeated"},
    {.name = "event",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME:sa=N",
     .help = "sample this event too, if the machine can; may be repeated"},
    {.name = "sample-limit",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .help = "stop collecting at this many samples; 0 for no limit",
     .fallback = "0"},
    {.name = "count-file",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "FILE",
     .help = "write each event's total there"},
    {0},
};

static tine_error *make_request(tine_cli *cli, tine_analysis_setup *setup,
                                tine_collect_request *request)
{
    tine_error *err = tine_analysis_choose(cli->operands.items[0], setup);
    tine_words knobs = tine_cli_list(cli, "knob");
    for (size_t i = 0; !err && i < knobs.count; i++)
        err = tine_analysis_set_knob(setup, knobs.items[i], NULL);
    if (err || (err = tine_cli_target(cli, &request->plan)) ||
        (err = tine_finalize_check(&request->finalize)))
        return err;
    request->analysis = setup->analysis->name;
    request->suffix = setup->suffix;
    setup->analysis->fill_plan(setup, NULL, &request->plan);
    TINE_EACH (knob, &setup->knobs)
        if (!knob->parameter->needless && !knob->parameter->refusal)
            TINE_PUSH(&request->knobs, (tine_setting){knob->parameter->name, knob->text});
    return NULL;
}

static tine_error *run(tine_cli *cli)
{
    while (getchar() != EOF) // Until the caller has let us read its memory.
        ;
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    tine_collect_request request = {.result_pattern = tine_cli_result_pattern(cli),
                                    .finalize = tine_cli_finalize_options(cli)};
    tine_error *err = make_request(cli, &setup, &request);
    request.plan.sample_limit = tine_cli_value(cli, "sample-limit").integer;
    tine_words events = tine_cli_list(cli, "event");
    if (!err)
        err = tine_session_collect_caller(
            &request,
            &(tine_caller){events.items, events.count, tine_cli_text(cli, "count-file"), stdout});
    TINE_RELEASE(&request.knobs);
    return err;
}

const tine_command tine_command_collect_caller = {
    .name = "collect-caller",
    .summary = "what tine_start() of <tine.h> runs: collect the program that called it",
    .operands = "ANALYSIS",
    .least_operands = 1,
    .most_operands = 1,
    .options = TINE_OPTIONS(tine_result_options, options, tine_target_options, tine_search_options),
    .run = run,
};
