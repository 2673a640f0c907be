#include "session/known_gpu.h"

#include "base/text.h"
#include "trace/gpu.h"

#include <inttypes.h>

static void explain_silence(const tine_trace *trace, tine_arena *arena, tine_offer *verdict)
{
    *verdict = (tine_offer){verdict->name, TINE_UNAVAILABLE, "no OpenCL device could be used",
                            "install an OpenCL runtime and its loader"};
    TINE_EACH (note, &trace->notes) {
        if (strstr(note->text, "OpenCL") && !strstr(note->text, "did not use")) {
            verdict->detail = tine_arena_copy(arena, note->text);
            verdict->remedy =
                *note->remedy ? tine_arena_copy(arena, note->remedy) : verdict->remedy;
        }
    }
}

bool tine_known_gpu_judge(const tine_result *result, tine_arena *arena, tine_offer *verdict)
{
    if (!tine_text_starts_with(result->manifest->analysis, "gpu-"))
        return false;
    const tine_gpu *gpu = tine_trace_gpu(result->trace);
    const uint64_t right = (uint64_t)TINE_KNOWN_GPU_WRITES * TINE_KNOWN_GPU_BYTES;
    uint64_t bytes = 0;
    tine_string_id device = {0};
    TINE_EACH (call, &gpu->calls) {
        if (call->kind == TINE_GPU_TO_DEVICE && call->outcome == TINE_GPU_TIMED) {
            bytes += call->bytes;
            device = call->device;
        }
    }
    verdict->readiness = bytes == right ? TINE_READY : TINE_BROKEN;
    verdict->detail = tine_arena_format(arena,
                                        "timed transfers of %" PRIu64 " bytes where %" PRIu64
                                        " is right, to the OpenCL device '%s'",
                                        bytes, right, tine_gpu_text(gpu, device));
    verdict->remedy = bytes == right ? NULL : "send the log with a bug report";
    if (!gpu->calls.count)
        explain_silence(result->trace, arena, verdict);
    return true;
}
