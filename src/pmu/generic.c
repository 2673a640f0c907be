#include "pmu/generic.h"

#include "base/parameter.h"

#include <string.h>
#include <strings.h>

#define HARDWARE(number) .type = TINE_TYPE_HARDWARE, .config = (number)
#define SOFTWARE(number) .type = TINE_TYPE_SOFTWARE, .config = (number)
#define CACHE(cache, operation, result) \
    .type = TINE_TYPE_CACHE, .config = (cache) | (operation) << 8 | (result) << 16
#define ALSO(...) .other_names = TINE_CHOICES(__VA_ARGS__)

// clang-format off
enum { L1D, L1I, LAST_LEVEL, DTLB, ITLB };
enum { LOAD, STORE };
enum { ACCESS, MISS };
// clang-format on

const tine_generic_event tine_generic_events[] = {
    {"cycles", HARDWARE(0), .summary = "clock ticks of a core that is not halted",
     ALSO("cpu-cycles", "CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.CORE",
          "CPU_CLK_UNHALTED.THREAD_P", "CPU_CLK_UNHALTED.CORE_P", "CPU_CLK_UNHALTED",
          "UNHALTED_CORE_CYCLES", "ls_not_halted_cyc", "CYCLES_NOT_IN_HALT", "CPU_CYCLES",
          "Clockticks")},
    {"instructions", HARDWARE(1), .summary = "instructions that completed",
     ALSO("INST_RETIRED.ANY", "INST_RETIRED.ANY_P", "INST_RETIRED", "INSTRUCTIONS_RETIRED",
          "ex_ret_instr", "RETIRED_INSTRUCTIONS")},
    {"ref-cycles", HARDWARE(9), .summary = "ticks at the nominal frequency",
     ALSO("CPU_CLK_UNHALTED.REF_TSC", "CPU_CLK_UNHALTED.REF", "UNHALTED_REFERENCE_CYCLES")},
    {"branches", HARDWARE(4), .summary = "branches that completed",
     ALSO("branch-instructions", "BR_INST_RETIRED.ALL_BRANCHES", "BR_INST_RETIRED.ALL_BRANCHES_PS",
          "BR_INST_RETIRED.ANY", "ex_ret_brn", "RETIRED_BRANCH_INSTRUCTIONS")},
    {"branch-misses", HARDWARE(5), .summary = "branches that were mispredicted",
     ALSO("BR_MISP_RETIRED.ALL_BRANCHES", "BR_MISP_RETIRED.ALL_BRANCHES_PS",
          "BR_INST_RETIRED.MISPRED", "ex_ret_brn_misp",
          "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED")},
    {"cache-references", HARDWARE(2), .summary = "accesses to a cache: on Intel, the last level",
     ALSO("LONGEST_LAT_CACHE.REFERENCE")},
    {"cache-misses", HARDWARE(3), .summary = "misses in that cache",
     ALSO("LONGEST_LAT_CACHE.MISS")},
    {"bus-cycles", HARDWARE(6), .summary = "ticks of the bus clock"},
    {"stalled-cycles-frontend", HARDWARE(7), .summary = "cycles with no instruction to issue"},
    {"stalled-cycles-backend", HARDWARE(8), .summary = "cycles with no room to issue one"},
    {"L1-dcache-loads", CACHE(L1D, LOAD, ACCESS), .summary = "loads"},
    {"L1-dcache-load-misses", CACHE(L1D, LOAD, MISS), .summary = "loads that missed level 1"},
    {"L1-dcache-stores", CACHE(L1D, STORE, ACCESS), .summary = "stores"},
    {"L1-icache-load-misses", CACHE(L1I, LOAD, MISS), .summary = "fetches that missed level 1"},
    {"LLC-loads", CACHE(LAST_LEVEL, LOAD, ACCESS), .summary = "loads that reached the last level"},
    {"LLC-load-misses", CACHE(LAST_LEVEL, LOAD, MISS), .summary = "loads that missed it"},
    {"LLC-stores", CACHE(LAST_LEVEL, STORE, ACCESS), .summary = "stores that reached it"},
    {"LLC-store-misses", CACHE(LAST_LEVEL, STORE, MISS), .summary = "stores that missed it"},
    {"dTLB-loads", CACHE(DTLB, LOAD, ACCESS), .summary = "loads that the TLB translated"},
    {"dTLB-load-misses", CACHE(DTLB, LOAD, MISS), .summary = "loads that missed the TLB"},
    {"dTLB-store-misses", CACHE(DTLB, STORE, MISS), .summary = "stores that missed the TLB"},
    {"iTLB-load-misses", CACHE(ITLB, LOAD, MISS), .summary = "fetches that missed the TLB"},
    {"cpu-clock", SOFTWARE(0), .summary = "CPU time, in nanoseconds", .is_time = true},
    {"task-clock", SOFTWARE(1), .summary = "the same, by each thread's clock", .is_time = true},
    {"page-faults", SOFTWARE(2), .summary = "page faults", ALSO("faults")},
    {"minor-faults", SOFTWARE(5), .summary = "page faults that needed no disk"},
    {"major-faults", SOFTWARE(6), .summary = "page faults that waited for a disk"},
    {"context-switches", SOFTWARE(3), .summary = "times that a thread left its CPU", ALSO("cs"),
     .is_in_kernel = true},
    {"cpu-migrations", SOFTWARE(4), .summary = "times that a thread moved to another CPU",
     ALSO("migrations"), .is_in_kernel = true},
    {"alignment-faults", SOFTWARE(7), .summary = "unaligned accesses that the kernel fixed"},
    {"emulation-faults", SOFTWARE(8), .summary = "instructions that the kernel emulated"},
    {0},
};

const tine_generic_event *tine_generic_event_named(const char *name)
{
    for (const tine_generic_event *event = tine_generic_events; event->name; event++) {
        if (strcasecmp(event->name, name) == 0)
            return event;
        for (const char *const *other = event->other_names; other && *other; other++)
            if (strcasecmp(*other, name) == 0)
                return event;
    }
    return NULL;
}

const tine_generic_event *tine_generic_event_labelled(const char *label)
{
    const char *slash = strchr(label, '/'), *start = slash ? slash + 1 : label;
    TINE_AUTO_FREE char *name = tine_copy_bytes(start, strcspn(start, ":/"));
    return tine_generic_event_named(name);
}
