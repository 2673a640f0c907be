#include "report/summary_hpc.h"

#include "profile/cores.h"
#include "profile/statistics.h"
#include "report/summary_events.h"
#include "report/vectorization.h"

#define ADD(...) TINE_PUSH(outline, (tine_outline_item){.level = __VA_ARGS__})

enum {
    TOP_ROWS = 5
};

static void add_machine_use(const tine_result *result, tine_outline *outline, tine_arena *arena)
{
    ADD(0, "hpc", "HPC Performance");
    tine_core_use use = tine_result_core_use(result);
    ADD(1, "physical_core_utilization_percent", "Physical Core Utilization",
        use.why_not ? TINE_UNMEASURED : TINE_PERCENT(100 * use.busy / (double)use.count),
        use.why_not ? use.why_not
                    : tine_arena_format(arena, "%.3f out of %zu cores, with spinning", use.busy,
                                        use.count));
    static const char *const metrics[] = {"gflops", "cpi", "memory_bound", "vectorization"};
    for (size_t i = 0; i < TINE_COUNT(metrics); i++)
        tine_summary_add_metric(outline, result, 1, metrics[i], arena);
}

static void add_widths(const tine_vectors *vectors, tine_outline *outline, tine_arena *arena)
{
    static const char *const ids[TINE_WIDTHS] = {"scalar_percent", "128_bit_percent",
                                                 "256_bit_percent", "512_bit_percent",
                                                 "scalable_percent"};
    const tine_vector_use *whole = &vectors->whole;
    ADD(0, "sampled_instructions", "Sampled Instructions");
    ADD(1, "vector_percent", "Vector Code",
        whole->examined ? TINE_PERCENT(tine_vector_percent(whole)) : TINE_UNMEASURED,
        whole->examined ? "of the examined time" : "no sample is in code that could be read");
    if (!whole->examined)
        return;
    for (enum tine_width width = TINE_WIDTH_128; width < TINE_WIDTHS; width++)
        if (tine_width_applies(vectors, width))
            ADD(2, ids[width], tine_width_title(width),
                TINE_PERCENT(tine_width_percent(whole, width)));
    ADD(1, ids[TINE_WIDTH_SCALAR], "Scalar Code",
        TINE_PERCENT(tine_width_percent(whole, TINE_WIDTH_SCALAR)));
    TINE_AUTO_BUFFER sets = {0};
    tine_instruction_sets_print(whole->sets, &sets);
    ADD(1, "instruction_sets", "Instruction Sets",
        TINE_TEXT(tine_arena_copy(arena, tine_buffer_string(&sets))));
    ADD(1, "examined_percent", "Examined Time",
        TINE_PERCENT(tine_percent(whole->examined, whole->weight)),
        "of the effective time; not the kernel's or generated code");
}

tine_error *tine_summary_add_hpc(const tine_report_job *job, tine_outline *outline,
                                 tine_sheet *loops)
{
    const tine_report_request *request = job->request;
    const tine_selection *selection = &request->selection;
    TINE_AUTO_VECTORS vectors = {0};
    tine_error *err = tine_vectors_find(job->result, selection, request->progress, &vectors);
    if (err)
        return err;
    if (!selection->filters.count && !selection->begin && !selection->end)
        add_machine_use(job->result, outline, &loops->arena);
    add_widths(&vectors, outline, &loops->arena);
    tine_vectorization_fill(loops, job->result, &vectors,
                            request->limit ? (size_t)request->limit : TOP_ROWS);
    ADD(0, "top_loops", "Top Loops", .table = loops, .is_minor = !loops->row_count);
    return NULL;
}
