// Intel's performance cores, after its Top-down Microarchitecture Analysis metrics.
#include "pmu/family.h"

#define CYCLES TINE_RATE_CYCLES
#define SLOTS TINE_RATE_SLOTS
#define RARE TINE_RATE_RARE
#define REGISTER(name)               \
    {                                \
        name, "", TINE_RATE_REGISTER \
    }

// The second node of each pair is what the first leaves of their parent.
static const tine_pmu_family common = {
    .events =
        (const tine_pmu_event[]){
            {"IDQ_UOPS_NOT_DELIVERED.CORE", "event=0x9c,umask=0x01", SLOTS},
            {"FP_ARITH_INST_RETIRED.SCALAR", "event=0xc7,umask=0x03", CYCLES},
            {"FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE", "event=0xc7,umask=0x04", CYCLES},
            {"FP_ARITH_INST_RETIRED.4_FLOPS", "event=0xc7,umask=0x18", CYCLES},
            {"FP_ARITH_INST_RETIRED.8_FLOPS", "event=0xc7,umask=0x60", CYCLES},
            {"FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE", "event=0xc7,umask=0x80", CYCLES},
            {"MEM_INST_RETIRED.ALL_LOADS", "event=0xd0,umask=0x81", CYCLES},
            {"MEM_INST_RETIRED.ALL_STORES", "event=0xd0,umask=0x82", CYCLES},
            {"MEM_LOAD_RETIRED.L2_HIT", "event=0xd1,umask=0x02", RARE},
            {"MEM_LOAD_RETIRED.L3_HIT", "event=0xd1,umask=0x04", RARE},
            {"MEM_LOAD_RETIRED.L1_MISS", "event=0xd1,umask=0x08", RARE},
            {"MEM_LOAD_RETIRED.L2_MISS", "event=0xd1,umask=0x10", RARE},
            {"MEM_LOAD_RETIRED.L3_MISS", "event=0xd1,umask=0x20", RARE},
            {"MEM_LOAD_RETIRED.FB_HIT", "event=0xd1,umask=0x40", RARE},
            {"MACHINE_CLEARS.COUNT", "event=0xc3,umask=0x01,cmask=1,edge", RARE},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"light_operations", "max(retiring - heavy_operations, 0)"},
            {"frontend_bandwidth", "max(frontend_bound - frontend_latency, 0)"},
            {"machine_clears", "max(bad_speculation - branch_mispredicts, 0)"},
            {"core_bound", "max(backend_bound - memory_bound, 0)"},
            {"store_bound", "EXE_ACTIVITY.BOUND_ON_STORES / cycles"},
            {"gflops", "flops / elapsed_seconds / 1e9"},
            {"flops", "FP_ARITH_INST_RETIRED.SCALAR + packed_work"},
            {"packed_work", "2 * FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE"
                            " + 4 * FP_ARITH_INST_RETIRED.4_FLOPS"
                            " + 8 * FP_ARITH_INST_RETIRED.8_FLOPS"
                            " + 16 * FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE"},
            {"vectorization", "packed_work / flops"},
            {0},
        },
    .base = &tine_family_generic,
};

// What Skylake and Ice Lake share: the split of stalls by the misses that are outstanding.
static const tine_pmu_family before_golden_cove = {
    .events =
        (const tine_pmu_event[]){
            {"UOPS_ISSUED.ANY", "event=0x0e,umask=0x01", SLOTS},
            {"CYCLE_ACTIVITY.STALLS_TOTAL", "event=0xa3,umask=0x04,cmask=4", CYCLES},
            {"CYCLE_ACTIVITY.STALLS_L2_MISS", "event=0xa3,umask=0x05,cmask=5", CYCLES},
            {"CYCLE_ACTIVITY.STALLS_L3_MISS", "event=0xa3,umask=0x06,cmask=6", CYCLES},
            {"CYCLE_ACTIVITY.STALLS_L1D_MISS", "event=0xa3,umask=0x0c,cmask=12", CYCLES},
            {"CYCLE_ACTIVITY.STALLS_MEM_ANY", "event=0xa3,umask=0x14,cmask=20", CYCLES},
            {"EXE_ACTIVITY.1_PORTS_UTIL", "event=0xa6,umask=0x02", CYCLES},
            {"EXE_ACTIVITY.2_PORTS_UTIL", "event=0xa6,umask=0x04", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"branch_mispredicts",
             "bad_speculation * share(branch-misses, branch-misses + MACHINE_CLEARS.COUNT)"},
            {"memory_bound",
             "backend_bound * share(CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES,"
             " CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL"
             " + retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES)"},
            {"l1_bound",
             "max(CYCLE_ACTIVITY.STALLS_MEM_ANY - CYCLE_ACTIVITY.STALLS_L1D_MISS, 0) / cycles"},
            {"l2_stalls",
             "(CYCLE_ACTIVITY.STALLS_L1D_MISS - CYCLE_ACTIVITY.STALLS_L2_MISS) / cycles"},
            {"l2_hits",
             "MEM_LOAD_RETIRED.L2_HIT"
             " + MEM_LOAD_RETIRED.FB_HIT * min(MEM_LOAD_RETIRED.L2_HIT, MEM_LOAD_RETIRED.L1_MISS)"
             " / max(MEM_LOAD_RETIRED.L1_MISS, 1)"},
            {"l2_bound", "l2_stalls * share(l2_hits, l2_hits + full_fill_buffers)"},
            {"l3_bound",
             "(CYCLE_ACTIVITY.STALLS_L2_MISS - CYCLE_ACTIVITY.STALLS_L3_MISS) / cycles"},
            {"dram_bound", "CYCLE_ACTIVITY.STALLS_L3_MISS / cycles + l2_stalls - l2_bound"},
            {0},
        },
    .base = &common,
};

const tine_pmu_family tine_family_skylake = {
    .id = "skylake",
    .title = "Intel Skylake",
    .events =
        (const tine_pmu_event[]){
            {"CPU_CLK_UNHALTED.REF_XCLK", "event=0x3c,umask=0x01", TINE_RATE_SMT_CLOCK},
            {"CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "event=0x3c,umask=0x02", TINE_RATE_SMT_CLOCK},
            {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=0x01,cmask=4",
             CYCLES},
            {"UOPS_RETIRED.RETIRE_SLOTS", "event=0xc2,umask=0x02", SLOTS},
            {"UOPS_RETIRED.MACRO_FUSED", "event=0xc2,umask=0x04", CYCLES},
            {"INT_MISC.RECOVERY_CYCLES", "event=0x0d,umask=0x01", CYCLES},
            {"EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40", CYCLES},
            {"L1D_PEND_MISS.FB_FULL_CYCLES", "event=0x48,umask=0x02,cmask=1", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            // A thread has half of the core's four slots while its sibling runs too.
            {"all_slots", "2 * cycles * (1 + min(CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE"
                          " / max(CPU_CLK_UNHALTED.REF_XCLK, 1), 1))"},
            {"all_slots", "4 * cycles"},
            {"retiring", "UOPS_RETIRED.RETIRE_SLOTS / all_slots"},
            {"frontend_bound", "IDQ_UOPS_NOT_DELIVERED.CORE / all_slots"},
            {"bad_speculation", "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS"
                                " + 4 * INT_MISC.RECOVERY_CYCLES) / all_slots"},
            {"backend_bound", "1 - frontend_bound - bad_speculation - retiring"},
            {"heavy_operations",
             "(UOPS_RETIRED.RETIRE_SLOTS + UOPS_RETIRED.MACRO_FUSED - instructions) / all_slots"},
            {"frontend_latency", "4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / all_slots"},
            {"full_fill_buffers", "L1D_PEND_MISS.FB_FULL_CYCLES"},
            {0},
        },
    .base = &before_golden_cove,
};

// From Ice Lake on, a register has the first levels for the run. Samples need ordinary events.
#define SLOT_EVENTS                                                                \
    REGISTER("slots"), REGISTER("topdown-retiring"), REGISTER("topdown-bad-spec"), \
        REGISTER("topdown-fe-bound"), REGISTER("topdown-be-bound"),                \
        {"TOPDOWN.SLOTS_P", "event=0xa4,umask=0x01", SLOTS},                       \
        {"TOPDOWN.BACKEND_BOUND_SLOTS", "event=0xa4,umask=0x02", SLOTS},           \
    {                                                                              \
        "UOPS_RETIRED.SLOTS", "event=0xc2,umask=0x02", SLOTS                       \
    }
// clang-format off
#define SLOT_FORMULAS \
    {"all_slots", "slots"}, \
    {"all_slots", "TOPDOWN.SLOTS_P"}, \
    {"sorted_slots", "topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound"}, \
    {"retiring", "topdown-retiring / sorted_slots"}, \
    {"retiring", "UOPS_RETIRED.SLOTS / all_slots"}, \
    {"frontend_bound", "topdown-fe-bound / sorted_slots - dropped"}, \
    {"frontend_bound", "IDQ_UOPS_NOT_DELIVERED.CORE / all_slots - dropped"}, \
    {"backend_stalls", "topdown-be-bound / sorted_slots"}, \
    {"backend_stalls", "TOPDOWN.BACKEND_BOUND_SLOTS / all_slots"}, \
    {"bad_speculation", "max(1 - frontend_bound - backend_bound - retiring, 0)"}, \
    {"dropped", "INT_MISC.UOP_DROPPING / all_slots"}
// clang-format on

const tine_pmu_family tine_family_ice_lake = {
    .id = "ice-lake",
    .title = "Intel Ice Lake",
    .events =
        (const tine_pmu_event[]){
            SLOT_EVENTS,
            {"INT_MISC.UOP_DROPPING", "event=0x0d,umask=0x10", CYCLES},
            {"INT_MISC.CLEARS_COUNT", "event=0x0d,umask=0x01,cmask=1,edge", RARE},
            {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=0x01,cmask=5",
             CYCLES},
            {"IDQ.MS_UOPS", "event=0x79,umask=0x30", CYCLES},
            {"IDQ.MITE_UOPS", "event=0x79,umask=0x04", SLOTS},
            {"UOPS_DECODED.DEC0", "event=0x56,umask=0x01", CYCLES},
            {"UOPS_DECODED.DEC0_CYCLES", "event=0x56,umask=0x01,cmask=1", CYCLES},
            {"EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40,cmask=2", CYCLES},
            {"L1D_PEND_MISS.FB_FULL_PERIODS", "event=0x48,umask=0x02,cmask=1,edge", RARE},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            SLOT_FORMULAS,
            {"backend_bound", "backend_stalls + 5 * INT_MISC.CLEARS_COUNT / all_slots"},
            {"heavy_operations",
             "retiring * (share(IDQ.MS_UOPS, UOPS_ISSUED.ANY)"
             " + share(UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0_CYCLES, IDQ.MITE_UOPS))"},
            {"frontend_latency",
             "5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / all_slots - dropped"},
            {"full_fill_buffers", "L1D_PEND_MISS.FB_FULL_PERIODS"},
            {0},
        },
    .base = &before_golden_cove,
};

const tine_pmu_family tine_family_golden_cove = {
    .id = "golden-cove",
    .title = "Intel Golden Cove",
    .events =
        (const tine_pmu_event[]){
            SLOT_EVENTS,
            REGISTER("topdown-heavy-ops"),
            REGISTER("topdown-br-mispredict"),
            REGISTER("topdown-fetch-lat"),
            REGISTER("topdown-mem-bound"),
            {"TOPDOWN.BR_MISPREDICT_SLOTS", "event=0xa4,umask=0x08", SLOTS},
            {"TOPDOWN.MEMORY_BOUND_SLOTS", "event=0xa4,umask=0x10", SLOTS},
            {"UOPS_RETIRED.HEAVY", "event=0xc2,umask=0x01", SLOTS},
            {"INT_MISC.UOP_DROPPING", "event=0xad,umask=0x10", CYCLES},
            {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=0x01,cmask=6",
             CYCLES},
            {"EXE_ACTIVITY.BOUND_ON_LOADS", "event=0xa6,umask=0x21,cmask=5", CYCLES},
            {"EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40,cmask=2", CYCLES},
            {"MEMORY_ACTIVITY.STALLS_L1D_MISS", "event=0x47,umask=0x03,cmask=3", CYCLES},
            {"MEMORY_ACTIVITY.STALLS_L2_MISS", "event=0x47,umask=0x05,cmask=5", CYCLES},
            {"MEMORY_ACTIVITY.STALLS_L3_MISS", "event=0x47,umask=0x09,cmask=9", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            SLOT_FORMULAS,
            {"backend_bound", "backend_stalls"},
            {"heavy_operations", "topdown-heavy-ops / sorted_slots"},
            {"heavy_operations", "UOPS_RETIRED.HEAVY / all_slots"},
            {"branch_mispredicts", "topdown-br-mispredict / sorted_slots"},
            {"branch_mispredicts", "TOPDOWN.BR_MISPREDICT_SLOTS / all_slots"},
            {"frontend_latency", "topdown-fetch-lat / sorted_slots - dropped"},
            {"frontend_latency", "starved_slots / all_slots - dropped"},
            {"starved_slots", "6 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"},
            {"memory_bound", "topdown-mem-bound / sorted_slots"},
            {"memory_bound", "TOPDOWN.MEMORY_BOUND_SLOTS / all_slots"},
            {"l1_bound",
             "max(EXE_ACTIVITY.BOUND_ON_LOADS - MEMORY_ACTIVITY.STALLS_L1D_MISS, 0) / cycles"},
            {"l2_bound",
             "(MEMORY_ACTIVITY.STALLS_L1D_MISS - MEMORY_ACTIVITY.STALLS_L2_MISS) / cycles"},
            {"l3_bound",
             "(MEMORY_ACTIVITY.STALLS_L2_MISS - MEMORY_ACTIVITY.STALLS_L3_MISS) / cycles"},
            {"dram_bound", "MEMORY_ACTIVITY.STALLS_L3_MISS / cycles"},
            {0},
        },
    .base = &common,
};

const tine_pmu_family tine_family_lion_cove = {
    .id = "lion-cove",
    .title = "Intel Lion Cove",
    .events =
        (const tine_pmu_event[]){
            {"IDQ_BUBBLES.FETCH_LATENCY", "event=0x9c,umask=0x04", SLOTS},
            {"MEMORY_STALLS.L1", "event=0x46,umask=0x01", CYCLES},
            {"MEMORY_STALLS.L2", "event=0x46,umask=0x02", CYCLES},
            {"MEMORY_STALLS.L3", "event=0x46,umask=0x04", CYCLES},
            {"MEMORY_STALLS.MEM", "event=0x46,umask=0x08", CYCLES},
            {.name = "INT_MISC.UOP_DROPPING"},
            {.name = "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE"},
            {.name = "MEMORY_ACTIVITY.STALLS_L1D_MISS"},
            {.name = "MEMORY_ACTIVITY.STALLS_L2_MISS"},
            {.name = "MEMORY_ACTIVITY.STALLS_L3_MISS"},
            {.name = "FP_ARITH_INST_RETIRED.SCALAR"},
            {.name = "FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE"},
            {.name = "FP_ARITH_INST_RETIRED.4_FLOPS"},
            {.name = "FP_ARITH_INST_RETIRED.8_FLOPS"},
            {.name = "FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE"},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"dropped", "0"},
            {"starved_slots", "IDQ_BUBBLES.FETCH_LATENCY"},
            {"l1_bound", "MEMORY_STALLS.L1 / cycles"},
            {"l2_bound", "MEMORY_STALLS.L2 / cycles"},
            {"l3_bound", "MEMORY_STALLS.L3 / cycles"},
            {"dram_bound", "MEMORY_STALLS.MEM / cycles"},
            {"gflops", NULL},
            {"vectorization", NULL},
            {0},
        },
    .base = &tine_family_golden_cove,
};
