// Each trial is a run of tine.exe under a time limit, with its output going to the log.
#include "session/self_check.h"

#include "analysis/analysis.h"
#include "base/os/file.h"
#include "base/os/windows/folder.h"
#include "base/os/windows/process.h"
#include "base/suggest.h"
#include "base/text.h"
#include "session/known_answer.h"
#include "session/workload.h"

#define REPORT_IT "send the log with a bug report"

enum {
    TIME_FOR_EACH_MS = 30000,
    COLLECTION_FAILED = 125,
    LONGEST_LOG = 1 << 20
};

static HANDLE open_stream(const char *path, DWORD access)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    return CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0,
                       NULL);
}

// The last error in the log. Its remedy is on the next line.
static tine_error *read_refusal(const char *log_path)
{
    static const char opening[] = "tine: error: ", sequel[] = "\ntine: ";
    TINE_AUTO_BUFFER log = {0};
    tine_error_free(tine_file_read(log_path, LONGEST_LOG, &log));
    const char *cause = tine_buffer_string(&log) + log.count;
    for (const char *at = tine_buffer_string(&log); (at = strstr(at, opening));)
        cause = at += strlen(opening);
    const char *end = cause + strcspn(cause, "\n");
    tine_error *err = tine_error_new(TINE_UNSUPPORTED, "%.*s", (int)(end - cause), cause);
    if (!tine_text_starts_with(end, sequel))
        return err;
    end += strlen(sequel);
    return tine_error_remedy(err, "%.*s", (int)strcspn(end, "\n"), end);
}

static tine_error *collect(const char *analysis, char *const *workload, const char *result,
                           const char *log_path)
{
    TINE_AUTO_FREE char *program = tine_own_program();
    TINE_AUTO_VEC tine_choices words = {0};
    for (const char *const *word = TINE_CHOICES("collect", analysis, "-r", result, "--", program);
         *word; word++)
        TINE_PUSH(&words, *word);
    do
        TINE_PUSH(&words, *workload);
    while (*workload++);
    TINE_AUTO_HANDLE nothing = open_stream("NUL", GENERIC_READ);
    TINE_AUTO_HANDLE log = open_stream(log_path, FILE_APPEND_DATA);
    TINE_AUTO_HANDLE process = NULL;
    SetEnvironmentVariableA(TINE_WORKLOAD_ANALYSIS, analysis);
    tine_error *err = tine_rerun_start(&(tine_rerun){words.items, .input = nothing, log}, &process);
    if (err)
        return err;
    if (WaitForSingleObject(process, TIME_FOR_EACH_MS) != WAIT_OBJECT_0) {
        TerminateProcess(process, 1);
        return tine_error_new(TINE_FAILED, "it did not finish within %d s, and was killed",
                              TIME_FOR_EACH_MS / 1000);
    }
    DWORD status = 0;
    GetExitCodeProcess(process, &status);
    if (status == COLLECTION_FAILED)
        return read_refusal(log_path);
    return status ? tine_error_new(TINE_FAILED, "it ended with status %lu", status) : NULL;
}

static tine_offer try_analysis(const char *name, char *const *workload, const char *folder,
                               tine_self_check *check)
{
    const char *result = tine_arena_format(&check->arena, "%s\\%s", folder, name);
    TINE_AUTO(tine_error) err = collect(name, workload, result, check->log);
    if (err && err->code == TINE_UNSUPPORTED)
        return (tine_offer){name, TINE_UNAVAILABLE, tine_arena_copy(&check->arena, err->cause),
                            tine_arena_copy(&check->arena, err->remedy)};
    if (err)
        return (tine_offer){name, TINE_BROKEN, tine_arena_copy(&check->arena, err->cause),
                            REPORT_IT};
    tine_offer verdict = {.name = name};
    tine_known_answer_judge(result, false, &check->arena, &verdict);
    if (verdict.readiness != TINE_BROKEN) // That one is evidence.
        tine_error_free(tine_folder_remove(result));
    return verdict;
}

tine_error *tine_self_check_run(char *const *arguments, tine_progress *progress,
                                tine_self_check *out)
{
    tine_offers_probe(&out->arena, &out->machine);
    TINE_AUTO_FREE char *folder = NULL;
    tine_error *err = tine_folder_create_temporary("tine-self-check-", &folder);
    if (err || (err = tine_self_check_start_log(out, folder)))
        return err;
    SetEnvironmentVariableA("_NT_SYMBOL_PATH", NULL); // A slow server is no fault of the analysis.
    out->has_passed = true;
    for (size_t i = 0; tine_analyses[i]; i++) {
        if ((err = tine_progress_step(progress, "trying the analyses", i, 0)))
            return err;
        tine_offer verdict = try_analysis(tine_analyses[i]->name, arguments, folder, out);
        TINE_PUSH(&out->analyses, verdict);
        bool is_essential = strcmp(tine_analyses[i]->name, "hotspots") == 0;
        out->has_passed &= verdict.readiness < (is_essential ? TINE_UNAVAILABLE : TINE_BROKEN);
    }
    return NULL;
}
