#include "base/json.h"
#include "base/os/clock.h"
#include "cli/console.h"
#include "cli/groups.h"
#include "session/rank.h"

#include <inttypes.h>

static const tine_parameter options[] = {
    {.name = "format",
     .kind = TINE_PARAMETER_CHOICE,
     .choices = TINE_CHOICES("text", "json"),
     .help = "how to write the status",
     .fallback = "text"},
    {0},
};

// In the order of tine_control_verb.
static const tine_parameter verb_parameter = {
    .name = "command",
    .kind = TINE_PARAMETER_CHOICE,
    .choices = TINE_CHOICES("pause", "resume", "stop", "detach", "cancel", "mark", "status"),
};

static tine_error *explain(const char *subject, tine_buffer *to)
{
    (void)subject;
    tine_buffer_puts(
        to, "  pause, resume  leave a stretch of time out of the result\n"
            "  stop           end the collection; a program that tine launched gets SIGTERM\n"
            "  detach         end the collection, and leave the target running\n"
            "  cancel         stop, and remove the result\n"
            "  mark [LABEL]   note this moment in the result\n"
            "  status         say what has been collected so far\n");
    return NULL;
}

static void print_status(const tine_cli *cli, const char *dir, const tine_control_status *status)
{
    const char *state = status->is_paused ? "paused" : "collecting";
    double elapsed = (double)status->elapsed / TINE_SECOND,
           paused = (double)status->paused / TINE_SECOND;
    if (strcmp(tine_cli_text(cli, "format"), "json") == 0) {
        json_auto_t *root = json_pack(
            "{sosssfsfsIsIsIsIso}", "result", tine_json_text(dir), "state", state, "elapsed_time",
            elapsed, "paused_time", paused, "samples", (json_int_t)status->samples, "lost_samples",
            (json_int_t)status->lost, "trace_bytes", (json_int_t)status->bytes, "collector_pid",
            (json_int_t)status->collector_pid, "target_pid",
            status->target_pid ? json_integer(status->target_pid) : json_null());
        json_dumpf(root, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
        putchar('\n');
        return;
    }
    printf("State: %s\nElapsed Time: %.3fs\nPaused Time: %.3fs\n", state, elapsed, paused);
    printf("Samples: %" PRIu64 "\nLost Samples: %" PRIu64 "\nTrace Size: %" PRIu64 " bytes\n",
           status->samples, status->lost, status->bytes);
    printf("Collector PID: %u\n", status->collector_pid);
    if (status->target_pid)
        printf("Target PID: %u\n", status->target_pid);
}

static tine_error *run(tine_cli *cli)
{
    static const char *const done[] = {"paused",   "resumed",   "stopped",
                                       "detached", "cancelled", "marked"};
    tine_value verb;
    const char *dir = NULL, *label = cli->operands.count > 1 ? cli->operands.items[1] : NULL;
    tine_error *err =
        tine_parameter_parse(&verb_parameter, "-command", cli->operands.items[0], &verb);
    if (!err && label && verb.integer != TINE_CONTROL_MARK)
        err = tine_error_remedy(
            tine_error_new(TINE_USAGE, "'%s' is one word too many: only a mark has a label", label),
            "name the result with -r DIR");
    tine_control_status status;
    if (err || (err = tine_cli_result(cli, &dir)) ||
        (err = tine_session_command(dir, (enum tine_control_verb)verb.integer, label, &status)))
        return err;
    bool changes_nothing =
        verb.integer <= TINE_CONTROL_RESUME && status.is_paused == status.was_paused;
    if (verb.integer == TINE_CONTROL_STATUS)
        print_status(cli, dir, &status);
    else if (changes_nothing)
        tine_console_status("%s was %s already", dir, status.is_paused ? "paused" : "collecting");
    else
        tine_console_status("%s %s at %.3f s", done[verb.integer], dir,
                            (double)status.elapsed / TINE_SECOND);
    return NULL;
}

const tine_command tine_command_command = {
    .name = "command",
    .letter = 'C',
    .summary = "control a collection that is running",
    .operands = "pause|resume|stop|detach|cancel|mark|status [LABEL]",
    .least_operands = 1,
    .most_operands = 2,
    .options = TINE_OPTIONS(options, tine_result_options),
    .explain = explain,
    .run = run,
};
