// Each trial runs in its own process under a time limit, with its output going to a file. It hands
// back its verdict in a file too, so nothing that it does or prints can make us wait.
#include "session/self_check.h"

#include "analysis/analysis.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "collect/linux/trial.h"
#include "report/report.h"
#include "session/collect.h"
#include "session/known_answer.h"
#include "session/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define TIME_FOR_ALL (11 * TINE_SECOND)
#define TIME_FOR_EACH (3 * TINE_SECOND)

typedef struct {
    const tine_analysis *analysis;
    enum tine_collector_choice collector;
    char *const *workload;
    const char *name, *log, *result, *verdict_file;
} trial;

static tine_error *collect_and_report(const trial *t)
{
    TINE_AUTO_ANALYSIS_SETUP setup = {0};
    tine_error *err = tine_analysis_choose(t->analysis->name, &setup);
    if (err)
        return err;
    tine_collect_request request = {
        .analysis = t->analysis->name, .suffix = setup.suffix, .result_pattern = t->result};
    t->analysis->fill_plan(&setup, NULL, &request.plan);
    setenv(TINE_WORKLOAD_ANALYSIS, t->analysis->name, 1);
    request.plan.command = t->workload;
    request.plan.collector = t->collector;
    request.plan.keeps_output = true; // It is the log.
    tine_collect_outcome outcome;
    err = tine_session_collect(&request, &outcome);
    free(outcome.dir);
    if (!err && outcome.status)
        err = tine_error_new(TINE_FAILED, "the workload ended with status %d", outcome.status);
    TINE_AUTO_REPORT_REQUEST summary = {.name = "summary"};
    TINE_PUSH(&summary.dirs, t->result);
    return err ? err : tine_report_write(&summary, stdout);
}

static int run_in_child(const void *argument)
{
    const trial *t = argument;
    int log = open(t->log, O_WRONLY | O_APPEND), nothing = open("/dev/null", O_RDONLY);
    if (log < 0 || nothing < 0 || dup2(log, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0 ||
        dup2(nothing, STDIN_FILENO) < 0)
        return 1;
    setenv("DEBUGINFOD_URLS", "", 1); // A slow server is no fault of the analysis.
    printf("\n== %s\n", t->name);
    fflush(stdout);

    TINE_AUTO_ARENA arena = {0};
    TINE_AUTO(tine_error) err = collect_and_report(t);
    tine_offer verdict = {.name = t->name};
    if (err) {
        bool is_refused =
            err->code == TINE_DENIED || err->code == TINE_UNSUPPORTED || err->code == TINE_LIMIT;
        verdict = (tine_offer){t->name, is_refused ? TINE_UNAVAILABLE : TINE_BROKEN, err->cause,
                               err->remedy};
    } else {
        tine_known_answer_judge(t->result, t->collector == TINE_COLLECTOR_AUTO, &arena, &verdict);
    }
    printf("%s\n", verdict.detail);
    fflush(stdout);

    TINE_AUTO_BUFFER bytes = {0};
    tine_buffer_varint(&bytes, verdict.readiness);
    tine_buffer_text(&bytes, verdict.detail);
    tine_buffer_text(&bytes, verdict.remedy);
    TINE_AUTO(tine_error) unwritten = tine_file_replace(t->verdict_file, tine_buffer_bytes(&bytes));
    return unwritten != NULL;
}

static tine_offer run_trial(const trial *t, uint64_t limit, tine_arena *arena)
{
    enum {
        LONGEST_VERDICT = 1 << 16
    };
    tine_trial outcome = tine_trial_run(run_in_child, t, limit);
    TINE_AUTO_BUFFER bytes = {0};
    tine_error_free(tine_file_read(t->verdict_file, LONGEST_VERDICT, &bytes));
    tine_error_free(tine_file_remove(t->verdict_file));
    tine_cursor c = tine_cursor_over(tine_buffer_bytes(&bytes));
    tine_offer verdict = {.name = t->name,
                          .readiness = (enum tine_readiness)tine_cursor_below(&c, TINE_BROKEN + 1)};
    verdict.detail = tine_arena_copy(arena, tine_cursor_text(&c));
    const char *remedy = tine_cursor_text(&c);
    verdict.remedy = *remedy ? tine_arena_copy(arena, remedy) : NULL;
    if (!c.failed)
        return verdict;

    verdict =
        (tine_offer){t->name, TINE_BROKEN, "it left no verdict", "send the log with a bug report"};
    if (outcome.end == TINE_TRIAL_TIMED_OUT)
        verdict.detail = tine_arena_format(arena, "it did not finish within %.1f s, and was killed",
                                           (double)limit / TINE_SECOND);
    else if (outcome.end == TINE_TRIAL_KILLED)
        verdict.detail =
            tine_arena_format(arena, "it was killed by a signal: %s", strsignal(outcome.status));
    else if (outcome.end == TINE_TRIAL_NOT_STARTED)
        verdict.detail =
            tine_arena_format(arena, "it could not start: %s", strerror(outcome.status));
    return verdict;
}

static tine_error *start_log(tine_self_check *check, const char **folder)
{
    const char *temporary = getenv("TMPDIR");
    char *path = tine_arena_format(&check->arena, "%s/tine-self-check-XXXXXX",
                                   temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(path))
        return tine_error_remedy(tine_error_os(errno, "cannot create %s", path),
                                 "set TMPDIR to a directory that you can write");
    *folder = path;
    return tine_self_check_start_log(check, path);
}

tine_error *tine_self_check_run(char *const *arguments, tine_progress *progress,
                                tine_self_check *out)
{
    enum {
        COLLECTORS = 2
    };
    tine_arena *arena = &out->arena;
    tine_offers_probe(arena, &out->machine);
    const char *folder = NULL;
    tine_error *err = start_log(out, &folder);
    TINE_AUTO_VEC TINE_VEC(char *) workload = {0};
    TINE_PUSH(&workload, "/proc/self/exe");
    do
        TINE_PUSH(&workload, *arguments);
    while (*arguments++);
    size_t count = 0;
    while (tine_analyses[count / COLLECTORS])
        count += COLLECTORS;

    out->has_passed = true;
    uint64_t deadline = tine_clock_now() + TIME_FOR_ALL;
    for (size_t i = 0; i < count && !err &&
                       !(err = tine_progress_step(progress, "trying the analyses", i, count));
         i++) {
        bool is_default = i % COLLECTORS == 0;
        trial t = {tine_analyses[i / COLLECTORS],
                   is_default ? TINE_COLLECTOR_AUTO : TINE_COLLECTOR_PTRACE, workload.items,
                   .log = out->log};
        // The others have nothing of their own to try with that collector.
        if (!is_default && strcmp(t.analysis->name, "hotspots") != 0 &&
            strcmp(t.analysis->name, "threading") != 0)
            continue;
        t.name =
            tine_arena_format(arena, "%s%s", t.analysis->name, is_default ? "" : " with ptrace");
        t.result = tine_arena_format(arena, "%s/r%03zu", folder, i);
        t.verdict_file = tine_arena_format(arena, "%s/verdict", folder);
        uint64_t now = tine_clock_now();
        uint64_t limit = now < deadline ? (deadline - now) / 2 : 0;
        // While all goes well, a slow machine is given the time that it needs.
        tine_offer verdict =
            run_trial(&t, out->has_passed ? TINE_MAX(limit, TIME_FOR_EACH) : limit, arena);
        TINE_PUSH(&out->analyses, verdict);
        bool is_essential = is_default && strcmp(t.analysis->name, "hotspots") == 0;
        out->has_passed &= verdict.readiness < (is_essential ? TINE_UNAVAILABLE : TINE_BROKEN);
        if (verdict.readiness != TINE_BROKEN) // That one is evidence.
            tine_error_free(tine_folder_remove(t.result));
    }
    return err;
}
