#include "analysis/hpc.h"

#include "base/os/clock.h"
#include "profile/statistics.h"
#include "profile/vectors.h"

#define FORMAT(...) tine_arena_format(&to->arena, __VA_ARGS__)
#define SHORTEST_JUDGED (50 * TINE_MILLISECOND)

enum {
    HOT_PERCENT = 10,
    MOSTLY_PERCENT = 75,
    WIDE_SETS = 1 << TINE_SET_AVX | 1 << TINE_SET_AVX2 | 1 << TINE_SET_AVX512,
    OLD_SETS = 1 << TINE_SET_SSE | 1 << TINE_SET_SSE2,
};

static bool is_scalar(const tine_vector_use *loop)
{
    return 100 * loop->scalar_float >= MOSTLY_PERCENT * (double)loop->examined;
}

static bool is_mixed(const tine_vector_use *loop)
{
    double scalar = tine_width_percent(loop, TINE_WIDTH_SCALAR);
    return scalar >= 100 - MOSTLY_PERCENT && scalar <= MOSTLY_PERCENT;
}

static bool is_narrow(const tine_vector_use *loop)
{
    return tine_width_percent(loop, TINE_WIDTH_128) >= MOSTLY_PERCENT && loop->sets & OLD_SETS &&
           !(loop->sets & WIDE_SETS);
}

static const struct {
    const char *id;
    bool (*applies)(const tine_vector_use *loop);
    const char *fault, *remedy;
} rules[] = {
    {"scalar-loop", is_scalar, "works on one floating-point number at a time",
     "If its turns are independent, build with -O3 or /O2, mark its pointers restrict, and give a "
     "sum #pragma omp simd reduction. -fopt-info-vec-missed, -Rpass-analysis=loop-vectorize and "
     "/Qvec-report:2 say what stops the compiler. For every loop, run:"},
    {"partly-scalar-loop", is_mixed, "is only partly in vectors",
     "The usual causes are a sum that is kept in order, for want of #pragma omp simd reduction; "
     "data that is not contiguous; and too few turns. For every loop, run:"},
    {"narrow-vectors", is_narrow, "uses only the 128-bit vectors of SSE",
     "For a CPU with AVX2, build with -march=x86-64-v3 or /arch:AVX2. For every loop, run:"},
};

void tine_findings_of_vectors(const tine_result *result, tine_findings *to)
{
    TINE_AUTO_VECTORS vectors = {0};
    tine_error_free(tine_vectors_find(result, &(tine_selection){0}, NULL, &vectors));
    for (size_t i = 0; i < TINE_COUNT(rules) && vectors.whole.weight >= SHORTEST_JUDGED; i++) {
        TINE_EACH (use, &vectors.list) {
            double percent = tine_percent(use->weight, vectors.whole.weight);
            if (percent < HOT_PERCENT || !use->is_loop || !use->examined || !rules[i].applies(use))
                continue;
            TINE_PUSH(&to->list,
                      (tine_finding){
                          rules[i].id,
                          FORMAT("%s takes %.0f%% of the effective time, and %s.",
                                 use->function->name, percent, rules[i].fault),
                          rules[i].remedy,
                          .command = tine_findings_report_command(result, "vectorization", to)});
            break;
        }
    }
}
