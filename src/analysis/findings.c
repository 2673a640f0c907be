#include "analysis/findings.h"

#include "analysis/bottlenecks.h"
#include "base/os/clock.h"
#include "base/text.h"
#include "profile/statistics.h"
#include "trace/gpu.h"

#include <inttypes.h>

#define FORMAT(...) tine_arena_format(&to->arena, __VA_ARGS__)

// Below this, starting the program outweighs whatever it does.
#define SHORTEST_JUDGED (50 * TINE_MILLISECOND)

enum {
    FEW_SAMPLES = 100
};

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

const tine_truncation *tine_truncation_of(enum tine_stack_quality quality)
{
    static const tine_truncation reasons[TINE_STACK_QUALITIES] = {
        [TINE_STACK_NO_RULE] = {"no_unwind_rule", "No Unwind Rule",
                                "they pass through code with neither unwind tables nor a frame "
                                "pointer",
                                "Rebuild that code with -fasynchronous-unwind-tables or "
                                "-fno-omit-frame-pointer, and collect again."},
        [TINE_STACK_TOO_LARGE] = {"too_large", "Too Large",
                                  "they are larger than the copy, and the rest could not be read",
                                  "Collect again with -knob stack-size=65528 if it was lower, or "
                                  "else with -knob collector=ptrace, which stops the thread to "
                                  "read its stack."},
        [TINE_STACK_UNSTABLE] = {"unstable", "Changing Too Fast",
                                 "they are larger than the copy, and the rest changed too fast to "
                                 "trust",
                                 "Collect again with -knob collector=ptrace, which stops the "
                                 "thread to read its stack."},
        [TINE_STACK_BAD_FRAME] = {"bad_frame", "Bad Return Address",
                                  "a return address led outside any code, as after a switch of "
                                  "stacks or in assembly with wrong unwind tables",
                                  "Give that code .cfi directives or a frame pointer."},
        [TINE_STACK_TOO_DEEP] = {"too_deep", "Too Deep", "they are over the limit on frames", ""},
        [TINE_STACK_UNAVAILABLE] = {"unavailable", "No User Stack",
                                    "the sample came without a user stack, as while a thread "
                                    "starts or exits",
                                    ""},
        [TINE_STACK_DAMAGED] = {"damaged", "Damaged", "part of the trace is damaged",
                                "Copy the result again from where it was made, or collect again."},
        [TINE_STACK_CUT] = {"cut", "Cut at the Source", "they were already cut when imported",
                            "For whole stacks, collect with tine itself."},
    };
    return &reasons[quality];
}

const char *tine_findings_command_line(const tine_result *result, tine_arena *arena)
{
    TINE_AUTO_BUFFER line = {0};
    TINE_EACH (word, &result->manifest->command) {
        tine_buffer_puts(&line, line.count ? " " : "");
        tine_text_quote(&line, *word);
    }
    return tine_arena_copy(arena, tine_buffer_string(&line));
}

const char *tine_findings_ending(const tine_result *result, tine_arena *arena)
{
    // Linux's numbers, whatever system reads the result.
    static const char *const signals[] = {
        [1] = "SIGHUP",   [2] = "SIGINT",   [3] = "SIGQUIT",  [4] = "SIGILL",   [5] = "SIGTRAP",
        [6] = "SIGABRT",  [7] = "SIGBUS",   [8] = "SIGFPE",   [9] = "SIGKILL",  [10] = "SIGUSR1",
        [11] = "SIGSEGV", [12] = "SIGUSR2", [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM",
        [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS"};
    uint32_t status = result->trace->totals.status;
    switch (result->trace->totals.ending) {
    case TINE_ENDING_EXITED:
        return status >> 31 // Windows' own codes are known in hexadecimal.
                   ? tine_arena_format(arena, "exited with status 0x%" PRIX32, status)
                   : tine_arena_format(arena, "exited with status %" PRIu32, status);
    case TINE_ENDING_SIGNALED:
        if (status < TINE_COUNT(signals) && signals[status])
            return tine_arena_format(arena, "was killed by signal %" PRIu32 " (%s)", status,
                                     signals[status]);
        return tine_arena_format(arena, "was killed by signal %" PRIu32, status);
    case TINE_ENDING_STOPPED:
        return "was not seen to end";
    default:
        return result->trace->is_live ? "is still being profiled" : "is not known to have ended";
    }
}

static void add(tine_findings *to, tine_finding finding)
{
    finding.remedy = finding.remedy ? finding.remedy : "";
    finding.command = finding.command ? finding.command : "";
    TINE_PUSH(&to->list, finding);
}

// `launch` or `attach`, followed by what names this result's target.
static const char *command_for_target(const tine_result *result, const char *launch,
                                      const char *attach, tine_findings *to)
{
    if (result->manifest->command.count)
        return FORMAT("%s %s", launch, tine_findings_command_line(result, &to->arena));
    static const char prefix[] = "process ";
    const char *target = result->manifest->target;
    uint64_t pid;
    if (tine_text_starts_with(target, prefix) &&
        tine_text_to_integer(target + strlen(prefix), &pid))
        return FORMAT("%s %" PRIu64, attach, pid);
    return FORMAT("%s PID", attach);
}

const char *tine_findings_collect_command(const tine_result *result, const char *analysis,
                                          tine_findings *to)
{
    return command_for_target(result, FORMAT("tine collect %s --", analysis),
                              FORMAT("tine collect %s -target-pid", analysis), to);
}

const char *tine_findings_report_command(const tine_result *result, const char *report,
                                         tine_findings *to)
{
    TINE_AUTO_FREE char *dir = tine_text_quoted(result->dir);
    return FORMAT("tine report %s -r %s", report, dir);
}

// Its samples are not the timer's, and a note explains a lack of them.
static bool is_of_allocations(const tine_result *result)
{
    return strcmp(result->manifest->analysis, "memory-consumption") == 0;
}

static bool was_mostly_waiting(const tine_result *result)
{
    const tine_totals *totals = &result->trace->totals;
    uint64_t active = totals->elapsed - totals->paused;
    return totals->flags & TINE_TOTALS_HAS_CPU && active >= SHORTEST_JUDGED &&
           strcmp(result->manifest->target, "the whole system") != 0 &&
           !tine_trace_gpu(result->trace)->calls.count &&
           (tine_result_is_cpu_time(result, result->main_event)
                ? result->sampled + result->unsampled
                : totals->user_cpu + totals->system_cpu) < active / 2;
}

static void find_waiting(const tine_result *result, tine_findings *to)
{
    if (!was_mostly_waiting(result) || result->waits.is_recorded ||
        !tine_result_is_cpu_time(result, result->main_event))
        return;
    uint64_t active = result->trace->totals.elapsed - result->trace->totals.paused;
    add(to, (tine_finding){
                .id = "mostly-waiting",
                .text = FORMAT("This run was mostly waiting: it used %.3fs of CPU time in %.3fs. "
                               "Hotspots show only CPU time, not time asleep, blocked or waiting "
                               "for a free CPU.",
                               seconds(result->sampled + result->unsampled), seconds(active)),
                .remedy = "To see what it waits for, run:",
                .command = tine_findings_collect_command(result, "threading", to),
                .comes_first = true});
}

static void find_kernel(const tine_result *result, const tine_quality *quality, tine_findings *to)
{
    const tine_totals *totals = &result->trace->totals;
    tine_finding finding = {.id = "mostly-kernel", .comes_first = true};
    uint64_t kernel = quality->kernel, whole = result->sampled + result->unsampled;
    if (kernel || totals->flags & TINE_TOTALS_KERNEL_SAMPLED) {
        finding.remedy = "To see which of your calls lead there, run:";
        finding.command = FORMAT("%s -call-stack-mode user-plus-one",
                                 tine_findings_report_command(result, "callstacks", to));
    } else {
        kernel = totals->flags & TINE_TOTALS_HAS_CPU ? totals->system_cpu : 0;
        whole = totals->user_cpu + totals->system_cpu;
        finding.remedy = "This collection could not see into the kernel. strace -f -c counts the "
                         "system calls; for the kernel's functions, run:";
        finding.command = command_for_target(result, "sudo tine collect hotspots --",
                                             "sudo tine collect hotspots -target-pid", to);
    }
    if (!tine_result_is_cpu_time(result, result->main_event) || whole < SHORTEST_JUDGED ||
        kernel <= whole / 2)
        return;
    finding.text = FORMAT("This run was mostly in the kernel: %.0f%% of its CPU time, %.3fs.",
                          tine_percent(kernel, whole), seconds(kernel));
    add(to, finding);
}

void tine_findings_of_no_samples(const tine_result *result, tine_findings *to)
{
    const tine_trace *trace = result->trace;
    const tine_totals *totals = &trace->totals;
    if (trace->samples.count || is_of_allocations(result))
        return;
    tine_finding finding = {.id = "no-samples", .comes_first = true};
    uint64_t period = trace->events.items[result->main_event.index].period;
    if (trace->damaged_bytes) {
        finding.text = "There are no samples in the part of the trace that can be read.";
        finding.remedy = tine_truncation_of(TINE_STACK_DAMAGED)->remedy;
    } else if (trace->is_live) {
        finding.text = "There are no samples yet: the collector writes them about once a second.";
        finding.remedy = "Ask again once the target has done some work.";
    } else if (totals->ending == TINE_ENDING_NONE) {
        finding.text = "There are no samples: the collector died before it wrote any.";
        finding.remedy = "Read log.txt in the result, and collect again.";
    } else if (strcmp(result->manifest->collector, "import") == 0) {
        finding.text = "There are no samples in the imported file.";
        finding.remedy = "Record for longer, and import that.";
    } else if (totals->paused && totals->elapsed - totals->paused < totals->elapsed / 20) {
        finding.text = "There are no samples: collection was paused for nearly all of the run.";
        finding.remedy = "Resume it sooner, with -resume-after or tine command resume, or leave "
                         "out -start-paused.";
    } else if (trace->losses.count) {
        finding.text = "There are no samples: all that were taken were lost.";
        finding.remedy = "Collect again with a longer -knob sampling-interval.";
    } else if (!tine_result_is_cpu_time(result, result->main_event)) {
        finding.text = "There are no samples: no event happened as often as its period.";
        finding.remedy = "The summary has the counts. Shorten the period with NAME:sa=N.";
    } else if (was_mostly_waiting(result)) {
        finding.text = "There are no samples: a thread is sampled only while it uses a CPU.";
        finding.remedy = "Profile the target while it has work to do.";
    } else {
        bool has_ended = totals->ending != TINE_ENDING_STOPPED;
        const char *used = totals->flags & TINE_TOTALS_HAS_CPU
                               ? FORMAT(", having used %.2f ms of CPU time (%.2f ms in the kernel)",
                                        seconds(totals->user_cpu + totals->system_cpu) * 1e3,
                                        seconds(totals->system_cpu) * 1e3)
                               : "";
        const char *interval =
            period ? FORMAT(" A thread is sampled once in each %.2f ms that it runs.",
                            seconds(period) * 1e3)
                   : "";
        finding.text = FORMAT("The %s ended before the first sample, after %.2f ms%s.%s",
                              has_ended ? "target" : "collection", seconds(totals->elapsed) * 1e3,
                              used, interval);
        finding.remedy = "Give it more work, run it many times in a loop, or sample more often "
                         "with -knob sampling-interval=0.1.";
    }
    add(to, finding);
}

static void find_ending(const tine_result *result, tine_findings *to)
{
    enum {
        INTERRUPT = 2,
        TERMINATE = 15
    };
    const tine_totals *totals = &result->trace->totals;
    bool is_signaled = totals->ending == TINE_ENDING_SIGNALED;
    if (is_signaled ? totals->status == INTERRUPT || totals->status == TERMINATE
                    : totals->ending != TINE_ENDING_EXITED || !totals->status)
        return;
    add(to, (tine_finding){.id = "target-failed",
                           .text = FORMAT("The target %s, so this may not be the run that you "
                                          "meant to profile.",
                                          tine_findings_ending(result, &to->arena)),
                           .remedy = "Check that it ends the same way without tine."});
}

static const char *truncation_remedy(const tine_result *result, enum tine_stack_quality quality)
{
    // Windows has no ptrace, and there the knob can only make the copy smaller.
    if (quality == TINE_STACK_TOO_LARGE && strcmp(result->manifest->collector, "suspend") == 0)
        return "If -knob stack-size was set, collect again without it. Otherwise they are over the "
               "limit on a stack's size.";
    return tine_truncation_of(quality)->remedy;
}

static void find_gaps(const tine_result *result, const tine_quality *quality, tine_findings *to)
{
    for (enum tine_stack_quality each = TINE_STACK_NO_RULE; each < TINE_STACK_QUALITIES; each++) {
        double share = tine_percent(quality->stacks[each], quality->sampled);
        // Starting and exiting cut a sample or two of any run.
        if (share > 1 && (each != TINE_STACK_UNAVAILABLE || quality->sample_count >= FEW_SAMPLES))
            add(to, (tine_finding){.id = "truncated-stacks",
                                   .text = FORMAT("%.1f%% of stacks are truncated because %s.",
                                                  share, tine_truncation_of(each)->cause),
                                   .remedy = truncation_remedy(result, each)});
    }
    if (tine_percent(quality->unnamed, quality->sampled) > 1)
        add(to, (tine_finding){.id = "unnamed-code",
                               .text = FORMAT("%.1f%% of samples are in code without a name.",
                                              tine_percent(quality->unnamed, quality->sampled)),
                               .remedy = "To see what is missing, run:",
                               .command = tine_findings_report_command(result, "symbols", to)});
    double lost = tine_percent(quality->lost_count, quality->lost_count + quality->sample_count);
    if (lost > 1)
        add(to, (tine_finding){.id = "lost-samples",
                               .text = FORMAT("%.1f%% of samples were lost, as the collector did "
                                              "not keep up. Shares may be skewed.",
                                              lost),
                               .remedy = "Collect again with a longer -knob sampling-interval or "
                                         "a smaller -knob stack-size."});
}

static void find_thin_sampling(const tine_result *result, const tine_quality *quality,
                               bool is_explained, tine_findings *to)
{
    if (!quality->sample_count || is_of_allocations(result) ||
        strcmp(result->manifest->collector, "import") == 0)
        return;
    double unsampled = tine_percent(result->unsampled, result->sampled + result->unsampled);
    bool sees_kernel = result->trace->totals.flags & TINE_TOTALS_KERNEL_SAMPLED;
    if (unsampled > 10 && result->unsampled >= SHORTEST_JUDGED && !is_explained)
        add(to, (tine_finding){
                    .id = "unsampled-time",
                    .text = FORMAT("%.0f%% of the CPU time is [unsampled]: it was %sin threads "
                                   "shorter than the interval, or in lost samples.",
                                   unsampled, sees_kernel ? "" : "in the kernel, "),
                    .remedy = sees_kernel ? "Collect again with a shorter -knob sampling-interval."
                                          : "Collect as root, with perf, to sample more of it."});
    // An event whose every occurrence is sampled leaves no doubt.
    bool is_exact = result->trace->events.items[result->main_event.index].period == 1;
    if (quality->sample_count < FEW_SAMPLES && !is_explained && !is_exact &&
        !tine_result_is_of(result, TINE_SNAPSHOT))
        add(to, (tine_finding){.id = "few-samples",
                               .text = FORMAT("With only %" PRIu64 " %s, the shares are rough.",
                                              quality->sample_count,
                                              quality->sample_count == 1 ? "sample" : "samples"),
                               .remedy = "Give the target more work, or shorten -knob "
                                         "sampling-interval."});
}

void tine_findings_of_result(const tine_result *result, const tine_quality *quality,
                             tine_findings *to)
{
    size_t before = to->list.count;
    find_waiting(result, to);
    if (!tine_result_is_of(result, TINE_SNAPSHOT)) // It has no stacks, and advice of its own.
        find_kernel(result, quality, to);
    bool is_explained = to->list.count > before || was_mostly_waiting(result);
    tine_findings_of_no_samples(result, to);
    find_ending(result, to);
    tine_findings_of_counters(result, to);
    tine_findings_of_runtime(result, quality, to);
    find_gaps(result, quality, to);
    find_thin_sampling(result, quality, is_explained, to);
    TINE_EACH (note, &result->trace->notes)
        add(to, (tine_finding){.id = "note", .text = note->text, .remedy = note->remedy});
}

void tine_findings_release(tine_findings *findings)
{
    TINE_RELEASE(&findings->list);
    tine_arena_release(&findings->arena);
}
