#include "session/known_widths.h"

#include "profile/metrics.h"
#include "profile/vectors.h"

#include <math.h>

enum {
    RIGHT_PERCENT = 50,
    TOLERANCE = 35 // The suspend sampler takes only 40 samples of it.
};

tine_error *tine_known_widths_judge(const tine_result *result, tine_arena *arena,
                                    tine_offer *verdict)
{
    TINE_AUTO_VECTORS vectors = {0};
    tine_error *err = tine_vectors_find(result, &(tine_selection){0}, NULL, &vectors);
    if (err)
        return err;
    double percent = vectors.whole.examined ? tine_vector_percent(&vectors.whole) : 0;
    tine_metric_value flops = tine_result_metric(result, "gflops", arena);
    verdict->detail = tine_arena_format(
        arena, "collector %s found %.0f%% of the time in vector code where %d%% is right; %s%s",
        result->manifest->collector, percent, RIGHT_PERCENT,
        flops.why_not ? "no GFLOPS: " : "GFLOPS are counted", flops.why_not ? flops.why_not : "");
    if (fabs(percent - RIGHT_PERCENT) > TOLERANCE) {
        verdict->readiness = TINE_BROKEN;
        verdict->remedy =
            "try again on a quieter machine; if it stays wrong, report it with the log";
    } else if (flops.why_not) {
        verdict->readiness = TINE_LIMITED;
        verdict->remedy =
            flops.remedy ? tine_arena_copy(arena, flops.remedy) : "use a CPU that counts them";
    } else {
        verdict->readiness = TINE_READY;
    }
    return NULL;
}
