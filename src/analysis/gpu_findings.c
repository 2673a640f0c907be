#include "analysis/gpu_findings.h"

#include "base/os/clock.h"
#include "profile/statistics.h"

#include <inttypes.h>

#define FORMAT(...) tine_arena_format(&to->arena, __VA_ARGS__)
#define TINY (50 * TINE_MICROSECOND)

enum {
    MANY_LAUNCHES = 500,
    MANY_WAITS = 100,
};

const char *tine_gpu_bound_by(const tine_gpu_use *use)
{
    if (tine_gpu_idle(use) > TINE_MAX(use->kernels, use->transfers))
        return "host";
    return use->transfers > use->kernels ? "transfers" : "kernels";
}

bool tine_gpu_has_source(const tine_result *result)
{
    TINE_EACH (knob, &result->manifest->knobs)
        if (strcmp(knob->name, "profiling-mode") == 0)
            return strcmp(knob->value, "source-analysis") == 0;
    return false;
}

static double seconds(uint64_t time)
{
    return (double)time / TINE_SECOND;
}

static void add(tine_findings *to, const tine_result *result, const char *id, const char *text,
                const char *remedy, const char *report)
{
    TINE_PUSH(&to->list, (tine_finding){id, text, remedy,
                                        tine_findings_report_command(result, report, to), false});
}

// A launch costs some microseconds however little it does. They matter if, at TINY each, they would
// fill a tenth of the span.
static void find_tiny_kernels(const tine_result *result, const tine_gpu_survey *survey,
                              const tine_gpu_groups *kernels, tine_findings *to)
{
    const tine_gpu_group *chief = NULL;
    uint64_t count = 0;
    TINE_EACH (group, kernels) {
        if (!group->timed || group->median >= TINY)
            continue;
        count += group->timed;
        chief = chief && chief->timed >= group->timed ? chief : group;
    }
    if (!chief || count < MANY_LAUNCHES || 10 * count * TINY < survey->whole.span)
        return;
    add(to, result, "gpu_tiny_kernels",
        FORMAT("Kernels are tiny: %" PRIu64 " launches typically ran for under 50 microseconds, "
               "most of them of %s, whose median is %.1f.",
               count, tine_gpu_text(tine_trace_gpu(result->trace), chief->example->name),
               (double)chief->median / TINE_MICROSECOND),
        "Give each launch more work, or fuse kernels. For their work sizes, run:", "gpu-kernels");
}

static void find_transfers(const tine_result *result, const tine_gpu_use *use, tine_findings *to)
{
    if (use->transfers > use->kernels && 4 * use->transfers >= use->span)
        add(to, result, "gpu_transfer_bound",
            FORMAT("Transfers outweigh kernels: they took %.3fs, or %.0f%% of the time that the "
                   "device was in use, and kernels %.3fs.",
                   seconds(use->transfers), tine_percent(use->transfers, use->span),
                   seconds(use->kernels)),
            "Keep data on the device between kernels, move only what changed, or overlap "
            "transfers with kernels on a second queue. To see who moves what, run:",
            "gpu-transfers");
}

static void find_needless_waits(const tine_result *result, const tine_gpu_survey *survey,
                                tine_findings *to)
{
    if (survey->empty_waits >= MANY_WAITS &&
        10 * tine_gpu_idle(&survey->whole) >= survey->whole.span)
        add(to, result, "gpu_needless_waits",
            FORMAT("The host seems to wait needlessly: %" PRIu64 " of its %" PRIu64 " waits came "
                   "between two kernels, with no data moved, and the device was idle for %.0f%% "
                   "of its time.",
                   survey->empty_waits, survey->waits,
                   tine_percent(tine_gpu_idle(&survey->whole), survey->whole.span)),
            "A queue keeps its commands in order, so wait only where the host needs a result. To "
            "see where it waits, run:",
            "gpu-waits");
}

void tine_findings_of_gpu(const tine_result *result, const tine_gpu_survey *survey,
                          const tine_gpu_groups *kernels, tine_findings *to)
{
    find_transfers(result, &survey->whole, to);
    find_tiny_kernels(result, survey, kernels, to);
    find_needless_waits(result, survey, to);
}
