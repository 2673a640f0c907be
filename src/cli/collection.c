#include "cli/collection.h"

#include "base/os/file.h"
#include "base/os/path.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "cli/remote.h"
#include "cli/rotation.h"
#include "cli/system.h"
#include "collect/launcher.h"
#include "report/report.h"
#include "session/rank.h"

static const tine_parameter options[] = {
    {.name = "knob",
     .letter = 'k',
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME=VALUE",
     .help = "set a knob of the analysis; may be repeated"},
    {.name = "summary", .help = "print the summary afterwards", .fallback = "true"},
    {.name = "return-app-exitcode",
     .help = "exit with the program's status (default: true; as vtune, false)"},
    {.name = "finalization-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("fast", "full", "deferred", "none"),
     .help = "fast and full both name every frame; the others leave that to `tine finalize`",
     .fallback = "fast"},
    {.name = "auto-finalize", .help = "off means -finalization-mode none", .fallback = "true"},
    {.name = "trace-mpi",
     .help = "share one result with the other ranks (default: in a job of several ranks)"},
    {.name = "discard-raw-data", .needless = "stack bytes are never stored"},
    {0},
};

const tine_parameter *const tine_collection_options[] = {
    tine_result_options, options, tine_target_options, tine_rotation_options, tine_search_options,
    tine_mode_options,   NULL,
};

static tine_error *set_up_analysis(tine_cli *cli, tine_progress *progress,
                                   tine_analysis_setup *setup)
{
    const char *name = cli->operands.count ? cli->operands.items[0] : "hotspots";
    tine_error *err = tine_analysis_choose(name, setup);
    if (err && strchr(name, '/')) {
        TINE_AUTO_FREE char *quoted = tine_text_quoted(name);
        tine_error_remedy(err, "to profile it, run: tine collect hotspots -- %s", quoted);
    }
    if (err) // Scripts probe for an analysis by looking for VTune's words.
        return cli->is_vtune ? tine_error_context(err, "Cannot find analysis type") : err;
    tine_words knobs = tine_cli_list(cli, "knob");
    for (size_t i = 0; !err && i < knobs.count; i++)
        err = tine_analysis_set_knob(setup, knobs.items[i], progress);
    return err;
}

static tine_error *collect_here(tine_cli *cli, const tine_collect_request *request,
                                tine_collect_outcome *outcome)
{
    bool is_asked = tine_cli_flag(cli, "trace-mpi"), is_rank = false;
    tine_rank_seat seat = {0};
    tine_error *err =
        is_asked || !tine_cli_has(cli, "trace-mpi") ? tine_launcher_read(&is_rank, &seat) : NULL;
    if (err)
        return err;
    is_rank = is_rank && (is_asked || seat.count != 1);
    if (tine_cli_has(cli, "rotate") && is_rank)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-rotate cannot go with a result that ranks share"),
            "add -no-trace-mpi, and each rank takes a folder of its own");
    if (tine_cli_has(cli, "rotate"))
        return tine_cli_rotate(cli, request, outcome);
    if (is_rank)
        return tine_session_collect_rank(request, &seat, outcome);
    if (is_asked)
        tine_console_status("note: -trace-mpi has no effect: tine was not started as an MPI rank");
    return tine_session_collect(request, outcome);
}

static bool skips_finalization(const tine_cli *cli)
{
    const char *mode = tine_cli_text(cli, "finalization-mode");
    return !tine_cli_flag(cli, "auto-finalize") || strcmp(mode, "deferred") == 0 ||
           strcmp(mode, "none") == 0;
}

static void note_modes(const tine_cli *cli)
{
    for (const tine_parameter *mode = tine_mode_options; mode->name; mode++)
        if (tine_cli_has(cli, mode->name))
            tine_console_status("note: -%s shapes the summary only; give it to each report too",
                                mode->name);
}

// The caller releases the request's knobs.
static void add_analysis(const tine_cli *cli, const tine_analysis_setup *setup,
                         tine_collect_request *request)
{
    request->analysis = setup->analysis->name;
    setup->analysis->fill_plan(setup, cli->progress, &request->plan);
    TINE_EACH (knob, &setup->knobs)
        if (!knob->parameter->needless && !knob->parameter->refusal)
            TINE_PUSH(&request->knobs, (tine_setting){knob->parameter->name, knob->text});
}

static tine_error *run_session(tine_cli *cli, const tine_analysis_setup *setup,
                               tine_collect_outcome *outcome)
{
    tine_collect_request request = {
        .suffix = setup->suffix,
        .result_pattern = tine_cli_result_pattern(cli),
        .finalize = tine_cli_finalize_options(cli),
    };
    request.finalize.is_deferred = skips_finalization(cli);
    tine_error *err = tine_cli_target(cli, &request.plan);
    if (err || (err = tine_finalize_check(&request.finalize)) ||
        (err = tine_cli_check_rotation(cli, &request)))
        return err;
    note_modes(cli);
    if (tine_cli_is_remote(cli))
        return tine_cli_collect_remotely(cli, &request, outcome);
    request.plan.keeps_output = cli->is_vtune;
    add_analysis(cli, setup, &request);
    err = collect_here(cli, &request, outcome);
    TINE_RELEASE(&request.knobs);
    return err;
}

tine_error *tine_cli_collect_for_client(tine_cli *cli, const char *dir, bool names_all,
                                        tine_collect_outcome *outcome)
{
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    tine_collect_request request = {
        .result_pattern = dir,
        .finalize = {.progress = cli->progress, .is_deferred = !names_all, .names_kernel = true},
    };
    tine_error *err = set_up_analysis(cli, NULL, &setup); // The client has given the notes.
    if (err || (err = tine_cli_target(cli, &request.plan)))
        return err;
    request.suffix = setup.suffix;
    add_analysis(cli, &setup, &request);
    err = tine_session_collect(&request, outcome);
    TINE_RELEASE(&request.knobs);
    return err;
}

static tine_error *print_summary(const tine_cli *cli, const char *dir, tine_report_request *request)
{
    FILE *to = cli->is_vtune ? stdout : stderr;
    request->width = tine_system_columns(to);
    TINE_PUSH(&request->dirs, dir);
    tine_console_clear();
    tine_error *err = tine_report_write(request, to);
    if (to != stderr || !ferror(stderr))
        return err;
    tine_error_free(err); // Whoever closed standard error still wants the target's status.
    return NULL;
}

static void say_what_is_next(const tine_cli *cli, const char *dir)
{
    TINE_AUTO_FREE char *quoted = tine_path_quoted(dir);
    tine_console_status("the result is %s; next: tine %s -r %s", dir,
                        skips_finalization(cli) ? "finalize" : "report hotspots", quoted);
}

tine_error *tine_cli_collect(tine_cli *cli)
{
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    TINE_AUTO_REPORT_REQUEST summary = {
        .name = "summary", .is_vtune = cli->is_vtune, .progress = cli->progress};
    tine_error *err = set_up_analysis(cli, cli->progress, &setup);
    if (err || (err = tine_cli_modes(cli, &summary.selection)))
        return err;

    tine_collect_outcome outcome = {0};
    err = run_session(cli, &setup, &outcome);
    TINE_AUTO_FREE char *dir = outcome.dir;
    bool passes_status = tine_cli_has(cli, "return-app-exitcode")
                             ? tine_cli_flag(cli, "return-app-exitcode")
                             : !cli->is_vtune;
    cli->status = passes_status ? outcome.status : 0;
    if (!dir)
        return err;
    if (cli->is_vtune)
        tine_cli_announce_result(dir);
    if (err) {
        tine_console_status("what was collected is in %s", dir);
        return err;
    }
    if (tine_cli_flag(cli, "summary") && !skips_finalization(cli))
        err = print_summary(cli, dir, &summary);
    if (!cli->is_vtune)
        say_what_is_next(cli, dir);
    return err;
}
