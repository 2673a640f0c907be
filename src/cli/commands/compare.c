#include "base/text.h"
#include "cli/help.h"
#include "cli/report_options.h"
#include "report/comparison.h"
#include "trace/result_dir.h"

static const tine_parameter options[] = {
    {.name = "fail-over",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "P%",
     .help = "exit with 3 if the total or any row rose by more than P percent and more than noise"},
    {.name = "min-impact",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "P%",
     .help = "let a row pass if its rise is under P percent of the total (default: 1%)"},
    {.name = "noise",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "P%",
     .help = "the standard deviation to assume between runs, until there are enough to measure it "
             "(default: 2.5%)"},
    {.name = "per-cpu", .help = "add the difference on each CPU"},
    {.name = "user-data-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "the folder that holds results, in place of the current one"},
    {0},
};

// Leaves *out as it is if the option was not given.
static tine_error *read_fraction(const tine_cli *cli, const char *name, double *out)
{
    const char *text = tine_cli_text(cli, name);
    if (!text)
        return NULL;
    TINE_AUTO_FREE char *number =
        tine_copy_bytes(text, strlen(text) - tine_text_ends_with(text, "%"));
    double percent;
    if (!tine_text_to_number(number, &percent))
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-%s takes a percentage, not '%s'", name, text),
            "write it as in -%s 5%%", name);
    *out = percent / 100;
    return NULL;
}

static tine_error *find_side(tine_cli *cli, const char *list, tine_report_request *request)
{
    bool has_one = tine_result_dir_is_result(list); // Its name may hold a comma.
    for (const char *at = list;; at++) {
        size_t size = has_one ? strlen(at) : strcspn(at, ",");
        if (!size)
            return tine_error_remedy(tine_error_new(TINE_USAGE, "'%s' has an empty name", list),
                                     "join results with single commas: r000hs,r001hs");
        const char *dir = NULL;
        tine_error *err =
            tine_cli_find_result(cli, tine_arena_copy_bytes(&cli->arena, at, size), &dir);
        if (err)
            return err;
        TINE_PUSH(&request->dirs, dir);
        if (!*(at += size))
            return NULL;
    }
}

static void conclude(tine_cli *cli, const tine_gate *gate, size_t runs,
                     const tine_text_list *regressions)
{
    if (runs == 2)
        tine_console_status("one run a side cannot measure the noise between runs, so %g%% is "
                            "assumed; give several, as in A1,A2,A3 B1,B2,B3",
                            100 * gate->assumed_noise);
    TINE_EACH (regression, regressions)
        tine_progress_notice(cli->progress, "regression: %s", *regression);
    if (regressions->count)
        cli->status = TINE_EXIT_REGRESSION;
    else if (tine_cli_has(cli, "fail-over"))
        tine_console_status("no significant regression over %g%%", 100 * gate->fail_over);
}

static tine_error *run(tine_cli *cli)
{
    tine_gate gate = TINE_GATE_DEFAULTS;
    TINE_AUTO_REPORT_REQUEST request = {.name = "compare",
                                        .splits_by_cpu = tine_cli_flag(cli, "per-cpu")};
    tine_output output = {0};
    tine_error *err;
    if ((err = read_fraction(cli, "fail-over", &gate.fail_over)) ||
        (err = read_fraction(cli, "min-impact", &gate.least_impact)) ||
        (err = read_fraction(cli, "noise", &gate.assumed_noise)) ||
        (err = tine_cli_report_request(cli, &output, &request)) ||
        (err = find_side(cli, cli->operands.items[0], &request)))
        return err;
    size_t before = request.dirs.count;
    if ((err = find_side(cli, cli->operands.items[1], &request)))
        return err;
    tine_report_job job = {.request = &request};
    TINE_EACH (list, &request.group_by)
        if ((err = tine_grouping_add(&job.grouping, *list)))
            return err;

    TINE_AUTO_TEXT_LIST regressions = {0};
    err = tine_comparison_write(&job, before, &gate,
                                tine_cli_has(cli, "fail-over") ? &regressions : NULL);
    if (!(err = tine_cli_finish_report(&output, err)))
        conclude(cli, &gate, request.dirs.count, &regressions);
    return err;
}

static tine_error *explain(const char *subject, tine_buffer *to)
{
    (void)subject;
    tine_help_paragraph(to, "Each side is one result, or several joined by commas. With several, "
                            "the noise between runs is measured and counts. Rows are matched by "
                            "name, so the program may have been rebuilt or renamed.");
    tine_cli_explain_report_knobs(to);
    return NULL;
}

const tine_command tine_command_compare = {
    .name = "compare",
    .summary = "show what changed between runs, and fail on a regression",
    .operands = "BEFORE[,...] AFTER[,...]",
    .least_operands = 2,
    .most_operands = 2,
    .options = TINE_OPTIONS(options, tine_table_options, tine_filter_options, tine_mode_options),
    .explain = explain,
    .run = run,
};
