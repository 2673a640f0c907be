#include "analysis/sampling.h"
#include "pmu/machine.h"
#include "profile/series.h"

#include <inttypes.h>

static const tine_parameter knobs[] = {
    TINE_SAMPLING_KNOBS,
    {.name = "analyze-mem-objects",
     .help = "load an agent that names the heap's objects by where they were allocated",
     .fallback = "false"},
    {.name = "mem-object-size-min-thres",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "BYTES",
     .most = 1e15,
     .help = "the least block that the agent names",
     .fallback = "1024"},
    {.name = "page-fault-interval",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "N",
     .choices = TINE_CHOICES("never"),
     .most = 1e9,
     .help = "sample one page fault in N, or never",
     .fallback = "17"},
    {.name = "load-latency-threshold",
     .kind = TINE_PARAMETER_INTEGER,
     .placeholder = "CYCLES",
     .least = 3,
     .most = 65535,
     .help = "on Intel, sample only the loads that take longer",
     .fallback = "30"},
    {.name = "dram-bandwidth-limits",
     .needless = "tine runs no benchmark of the memory, and reports bandwidth as measured",
     .fallback = "false"},
    {0},
};

// Periods are fixed, so that samples can be added up, and prime, so that no loop is in step.
#define LOADS ":data:sa=2003:optional"
#define STORES ":data:sa=1000003:optional"
#define OPERATIONS ":data:sa=1000016:optional" // IBS drops the low four bits.

static bool offers(const char *pmu, const char *event)
{
    TINE_AUTO_FREE char *name = tine_format("%s/%s/", pmu, event);
    return tine_pmu_offers(name);
}

static void list_accesses(uint64_t threshold, tine_buffer *to)
{
    static const char *const cores[] = {"cpu", "cpu_core", "cpu_atom"};
    if (offers("ibs_op", "")) {
        tine_buffer_puts(to, "ibs_op//" OPERATIONS ",");
        return;
    }
    for (size_t i = 0; i < TINE_COUNT(cores); i++) {
        // From Sapphire Rapids on, a load's source is right only in a group that this event leads.
        bool needs_leader = offers(cores[i], "mem-loads-aux");
        if (needs_leader)
            tine_buffer_printf(to, "{%s/mem-loads-aux/:count:optional,", cores[i]);
        if (needs_leader || offers(cores[i], "mem-loads"))
            tine_buffer_printf(to, "%s/mem-loads,ldlat=%" PRIu64 "/" LOADS "%s,", cores[i],
                               threshold, needs_leader ? "}" : "");
        if (offers(cores[i], "mem-stores"))
            tine_buffer_printf(to, "%s/mem-stores/" STORES ",", cores[i]);
    }
}

static void list_traffic(tine_buffer *to)
{
    const tine_traffic_events *choice = tine_traffic_choices;
    while (choice->read && !tine_pmu_offers(choice->read))
        choice++;
    if (choice->read)
        tine_buffer_printf(to, "%s:count:optional,%s:count:optional,", choice->read, choice->write);
}

static void fill_plan(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan)
{
    (void)progress;
    tine_sampling_fill_plan(setup, plan);
    plan->finds_data = true;
    if (tine_analysis_knob(setup, "analyze-mem-objects").integer) {
        plan->heap = TINE_HEAP_OBJECTS;
        plan->least_object = tine_analysis_knob(setup, "mem-object-size-min-thres").integer;
    }
    TINE_AUTO_BUFFER list = {0};
    uint64_t faults = tine_analysis_knob(setup, "page-fault-interval").integer;
    if (faults)
        tine_buffer_printf(&list, "page-faults:data:sa=%" PRIu64 ":optional,", faults);
    list_accesses(tine_analysis_knob(setup, "load-latency-threshold").integer, &list);
    list_traffic(&list);
    tine_buffer_puts(&list, "{@memory_bound,@l1_bound,@l2_bound,@l3_bound,@dram_bound,@store_bound,"
                            "@llc_misses}:count:optional");
    snprintf(plan->own_events, sizeof plan->own_events, "%s", tine_buffer_string(&list));
    tine_plan_add_events(plan, plan->own_events);
}

const tine_analysis tine_analysis_memory_access = {
    .name = "memory-access",
    .suffix = "macc",
    .summary = "which data the time goes to, and which level of memory serves it",
    .knobs = knobs,
    .fill_plan = fill_plan,
};
