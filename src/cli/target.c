#include "cli/collection.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "cli/remote.h"

#include <math.h>

#define MOST_SECONDS 1e9
#define MEGABYTE (1024.0 * 1024.0)

const tine_parameter tine_target_options[] = {
    {.name = "target-pid",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "PID",
     .least = 1,
     .most = INT32_MAX,
     .help = "attach to a running process"},
    {.name = "target-process",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "NAME",
     .help = "attach to the one process of this name"},
    {.name = "target-cgroup",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "PATH",
     .help = "profile every process in a cgroup"},
    {.name = "target-container",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "ID",
     .help = "profile every process in the container whose id starts so"},
    {.name = "analyze-system", .help = "profile the whole system; with a program, while that runs"},
    {.name = "follow-child",
     .help = "profile the processes that the target starts",
     .fallback = "true"},
    {.name = "app-working-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "start the program in DIR"},
    {.name = "duration",
     .letter = 'd',
     .kind = TINE_PARAMETER_NUMBER,
     .placeholder = "SECONDS",
     .choices = TINE_CHOICES("unlimited"),
     .least = 0.001,
     .most = MOST_SECONDS,
     .help = "stop collecting after this long; with no target, profile the whole system"},
    {.name = "start-paused",
     .help = "record nothing until `tine command resume`, or until the program resumes"},
    {.name = "resume-after",
     .kind = TINE_PARAMETER_NUMBER,
     .placeholder = "SECONDS",
     .most = MOST_SECONDS,
     .help = "start paused, and resume after this long"},
    {.name = "data-limit",
     .kind = TINE_PARAMETER_NUMBER,
     .placeholder = "MB",
     .most = 1e12,
     .help = "stop collecting when the result is this large; 0 for no limit",
     .fallback = "1000"},
    {.name = "cpu-mask",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "CPUS",
     .help = "sample only these CPUs, such as 2-8,10"},
    {.name = "target-system",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "ssh:USER@HOST[:PORT]",
     .help = "collect on that Linux machine, through your ssh, into a result on this one",
     .fallback = "local"},
    {.name = "target-install-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "keep the collector in DIR there (default: ~/.cache/tine, or else /tmp)"},
    {.name = "target-tmp-dir",
     .kind = TINE_PARAMETER_TEXT,
     .placeholder = "DIR",
     .help = "keep the trace in DIR there while it is collected (default: $TMPDIR, or /tmp)"},
    {.name = "target-timeout",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "SECONDS",
     .least = 1,
     .most = 86400,
     .help = "how long ssh tries to connect; a link that is silent three times as long has dropped",
     .fallback = "20"},
    {.name = "ring-buffer",
     .kind = TINE_PARAMETER_NUMBER,
     .refusal = "tine keeps the whole run; report on its end with -time-filter",
     .fallback = "0"},
    {.name = "target-duration-type",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("veryshort", "short", "medium", "long"),
     .needless = "only the knob sampling-interval sets the rate"},
    {.name = "mrte-mode",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("auto", "native", "mixed"),
     .needless = "native and compiled managed code are always sampled together"},
    {.name = "allow-multiple-runs", .needless = "the program always runs once"},
    {0},
};

static const struct {
    const char *option;
    enum tine_target_kind kind;
} attachments[] = {
    {"target-pid", TINE_TARGET_PID},
    {"target-process", TINE_TARGET_PROCESS},
    {"target-cgroup", TINE_TARGET_CGROUP},
    {"target-container", TINE_TARGET_CONTAINER},
};

static tine_error *refuse_second_target(const char *option, const char *other)
{
    return tine_error_remedy(tine_error_new(TINE_USAGE, "-%s cannot go with %s", option, other),
                             "give one target");
}

static tine_error *choose_target(const tine_cli *cli, tine_plan *plan)
{
    bool is_system = tine_cli_flag(cli, "analyze-system");
    const char *chosen = NULL;
    for (size_t i = 0; i < TINE_COUNT(attachments); i++) {
        const char *option = attachments[i].option;
        if (!tine_cli_has(cli, option))
            continue;
        if (cli->program.count || is_system)
            return refuse_second_target(option, is_system ? "-analyze-system" : "a program to run");
        if (chosen) {
            TINE_AUTO_FREE char *other = tine_format("-%s", chosen);
            return refuse_second_target(option, other);
        }
        chosen = option;
        plan->target = attachments[i].kind;
        if (plan->target == TINE_TARGET_PID)
            plan->pid = (uint32_t)tine_cli_value(cli, option).integer;
        else
            plan->name = tine_cli_text(cli, option);
    }
    if (chosen)
        return NULL;

    if (cli->program.count)
        plan->command = (char *const *)cli->program.items;
    else if (!is_system && !tine_cli_has(cli, "duration"))
        return tine_error_remedy(tine_error_new(TINE_USAGE, "there is nothing to profile"),
                                 "end the line with -- ./app, or give -target-pid PID, or "
                                 "-analyze-system for the whole system");
    plan->target = is_system || !plan->command ? TINE_TARGET_SYSTEM : TINE_TARGET_LAUNCH;
    return NULL;
}

static tine_error *check_working_dir(const tine_cli *cli, const tine_plan *plan)
{
    if (!plan->working_dir)
        return NULL;
    if (!plan->command)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "-app-working-dir needs a program to start"),
            "leave it out when attaching");
    if (tine_cli_is_remote(cli) || tine_file_examine(plan->working_dir).kind == TINE_FILE_FOLDER)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_NOT_FOUND,
                                            "-app-working-dir: there is no folder %s",
                                            plan->working_dir),
                             "name one that exists");
}

// Rounds up, since 0 would mean no limit.
static uint64_t scaled(const tine_cli *cli, const char *option, double unit)
{
    return (uint64_t)ceil(tine_cli_value(cli, option).number * unit);
}

tine_error *tine_cli_target(const tine_cli *cli, tine_plan *plan)
{
    plan->working_dir = tine_cli_text(cli, "app-working-dir");
    plan->skip_children = !tine_cli_flag(cli, "follow-child");
    plan->cpu_mask = tine_cli_text(cli, "cpu-mask");
    plan->duration = scaled(cli, "duration", TINE_SECOND);
    plan->data_limit = scaled(cli, "data-limit", MEGABYTE);
    plan->resume_after = scaled(cli, "resume-after", TINE_SECOND);
    // -resume-after 0 resumes at once.
    plan->start_paused = tine_cli_has(cli, "resume-after") ? plan->resume_after > 0
                                                           : tine_cli_flag(cli, "start-paused");
    if (plan->start_paused || cli->is_vtune)
        plan->user_tasks = TINE_USER_TASKS_IF_INSTALLED;
    tine_error *err = choose_target(cli, plan);
    return err ? err : check_working_dir(cli, plan);
}
