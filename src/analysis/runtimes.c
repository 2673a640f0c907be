// Recognises a profile that shows an interpreter or a JIT where the user wants their own code.
#include "analysis/findings.h"
#include "base/text.h"
#include "profile/statistics.h"

#include <ctype.h>

// No runtime writes a perf map there.
#define ON_WINDOWS                                                                               \
    "On Windows tine names such code only in an imported .etl file with .NET's events. Use the " \
    "runtime's own profiler, or collect on Linux."

typedef struct {
    const char *name;
    const char *modules[3]; // Without any version or extension.
    const char *remedy;
} runtime;

static const runtime runtimes[] = {
    {"Python",
     {"python", "libpython"},
     "To see Python functions, run Python 3.12 or later with -X perf, or with PYTHONPERFSUPPORT=1 "
     "in its environment."},
    {"Node.js",
     {"node", "nodejs", "libnode"},
     "To see JavaScript functions, run node with --perf-basic-prof "
     "--interpreted-frames-native-stack."},
    {"the Java virtual machine",
     {"libjvm"},
     "To see Java methods, run Java 17 or later with -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer."},
    {".NET", {"libcoreclr"}, "To see managed methods, set DOTNET_PerfMapEnabled=1."},
    {"the Erlang virtual machine", {"beam"}, "To see Erlang functions, run erl with +JPperf true."},
};

static bool belongs_to(const runtime *each, const tine_module *module)
{
    const char *name = tine_module_name(module);
    for (size_t i = 0; i < TINE_COUNT(each->modules) && each->modules[i]; i++) {
        if (!tine_text_starts_with(name, each->modules[i]))
            continue;
        char next = name[strlen(each->modules[i])];
        if (!next || next == '.' || isdigit((unsigned char)next))
            return true;
    }
    return false;
}

static bool names_dynamic_code(const tine_result *result)
{
    const tine_trace *trace = result->trace;
    for (tine_frame_id frame = {1}; frame.index < trace->frames.count; frame.index++) {
        tine_module_id module = trace->frames.items[frame.index].module;
        if (trace->modules.items[module.index].kind == TINE_MODULE_DYNAMIC &&
            tine_result_function_at(result, frame)->is_named)
            return true;
    }
    return false;
}

// The runtime with the most samples, or else any whose code is on a stack. NULL if there is none.
static const runtime *find_runtime(const tine_trace *trace, const tine_quality *quality,
                                   uint64_t *weight)
{
    TINE_AUTO_FREE bool *is_used = tine_alloc(trace->modules.count, sizeof *is_used);
    TINE_EACH (frame, &trace->frames)
        is_used[frame->module.index] = true;
    const runtime *best = NULL;
    for (const runtime *each = runtimes; each < runtimes + TINE_COUNT(runtimes); each++) {
        uint64_t own = 0;
        bool is_present = false;
        for (size_t i = 0; i < trace->modules.count; i++) {
            if (is_used[i] && belongs_to(each, &trace->modules.items[i])) {
                own += quality->modules[i];
                is_present = true;
            }
        }
        if (is_present && (!best || own > *weight)) {
            best = each;
            *weight = own;
        }
    }
    return best;
}

void tine_findings_of_runtime(const tine_result *result, const tine_quality *quality,
                              tine_findings *to)
{
    uint64_t weight = 0;
    const runtime *found = find_runtime(result->trace, quality, &weight);
    double generated = tine_percent(quality->unnamed_dynamic, quality->sampled);
    double share = tine_percent(weight + quality->unnamed_dynamic, quality->sampled);
    tine_finding finding = {.command = ""};
    if (generated > 10) {
        finding.id = "unnamed-jit-code";
        finding.text = tine_arena_format(
            &to->arena, "%.0f%% of samples are in unnamed code that was generated at run time.",
            generated);
        finding.remedy = found ? found->remedy
                               : "Turn on the JIT compiler's support for perf, so that it writes "
                                 "/tmp/perf-PID.map or a jitdump file, and collect again.";
    } else if (found && share > 50 && !names_dynamic_code(result)) {
        finding.id = "interpreter";
        finding.text = tine_arena_format(&to->arena, "%.0f%% of samples are in %s itself.", share,
                                         found->name);
        finding.remedy = found->remedy;
    } else {
        return;
    }
    const char *system = result->manifest->os;
    if (system && tine_text_starts_with(system, "Windows"))
        finding.remedy = ON_WINDOWS;
    TINE_PUSH(&to->list, finding);
}
