// Intel's efficiency cores, after its E-core TMA metrics.
#include "pmu/family.h"

#define CYCLES TINE_RATE_CYCLES
#define SLOTS TINE_RATE_SLOTS

static const tine_pmu_family common = {
    .events =
        (const tine_pmu_event[]){
            {"TOPDOWN_FE_BOUND.FRONTEND_LATENCY", "event=0x71,umask=0x72", SLOTS},
            {"TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH", "event=0x71,umask=0x8d", SLOTS},
            {"TOPDOWN_BAD_SPECULATION.ALL", "event=0x73", SLOTS},
            {"TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS", "event=0x73,umask=0x03", SLOTS},
            {"TOPDOWN_BAD_SPECULATION.MISPREDICT", "event=0x73,umask=0x04", SLOTS},
            {"TOPDOWN_BE_BOUND.MEM_SCHEDULER", "event=0x74,umask=0x02", SLOTS},
            {"MEM_SCHEDULER_BLOCK.ST_BUF", "event=0x04,umask=0x01", CYCLES},
            {"MEM_SCHEDULER_BLOCK.ALL", "event=0x04,umask=0x07", CYCLES},
            {"LD_HEAD.L1_MISS_AT_RET", "event=0x05,umask=0x81", CYCLES},
            {"LD_HEAD.L1_BOUND_AT_RET", "event=0x05,umask=0xf4", CYCLES},
            {"LD_HEAD.ANY_AT_RET", "event=0x05,umask=0xff", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"retiring", "TOPDOWN_RETIRING.ALL / all_slots"},
            {"frontend_bound", "TOPDOWN_FE_BOUND.ALL / all_slots"},
            {"bad_speculation", "TOPDOWN_BAD_SPECULATION.ALL / all_slots"},
            {"backend_bound", "TOPDOWN_BE_BOUND.ALL / all_slots"},
            {"heavy_operations", "UOPS_RETIRED.MS / all_slots"},
            {"light_operations", "max(retiring - heavy_operations, 0)"},
            {"frontend_latency", "TOPDOWN_FE_BOUND.FRONTEND_LATENCY / all_slots"},
            {"frontend_bandwidth", "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH / all_slots"},
            {"branch_mispredicts", "TOPDOWN_BAD_SPECULATION.MISPREDICT / all_slots"},
            {"machine_clears", "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS / all_slots"},
            {"memory_bound", "min(backend_bound, LD_HEAD.ANY_AT_RET / cycles + store_bound)"},
            {"core_bound", "max(backend_bound - memory_bound, 0)"},
            {"store_bound", "TOPDOWN_BE_BOUND.MEM_SCHEDULER / all_slots"
                            " * share(MEM_SCHEDULER_BLOCK.ST_BUF, MEM_SCHEDULER_BLOCK.ALL)"},
            {"l1_bound", "LD_HEAD.L1_BOUND_AT_RET / cycles"},
            // The part of the stalls on misses in which the load also held up retirement.
            {"holding", "share(min(LD_HEAD.L1_MISS_AT_RET, miss_stalls), miss_stalls) / cycles"},
            {0},
        },
    .base = &tine_family_generic,
};

const tine_pmu_family tine_family_gracemont = {
    .id = "gracemont",
    .title = "Intel Gracemont",
    .events =
        (const tine_pmu_event[]){
            {"TOPDOWN_FE_BOUND.ALL", "event=0x71", SLOTS},
            {"TOPDOWN_BE_BOUND.ALL", "event=0x74", SLOTS},
            {"TOPDOWN_RETIRING.ALL", "event=0xc2", SLOTS},
            {"UOPS_RETIRED.MS", "event=0xc2,umask=0x01", CYCLES},
            {"MEM_BOUND_STALLS.LOAD", "event=0x34,umask=0x07", CYCLES},
            {"MEM_BOUND_STALLS.LOAD_L2_HIT", "event=0x34,umask=0x01", CYCLES},
            {"MEM_BOUND_STALLS.LOAD_LLC_HIT", "event=0x34,umask=0x02", CYCLES},
            {"MEM_BOUND_STALLS.LOAD_DRAM_HIT", "event=0x34,umask=0x04", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"all_slots", "5 * cycles"},
            {"bad_speculation", "1 - frontend_bound - backend_bound - retiring"},
            {"miss_stalls", "MEM_BOUND_STALLS.LOAD"},
            {"l2_bound", "MEM_BOUND_STALLS.LOAD_L2_HIT * holding"},
            {"l3_bound", "MEM_BOUND_STALLS.LOAD_LLC_HIT * holding"},
            {"dram_bound", "MEM_BOUND_STALLS.LOAD_DRAM_HIT * holding"},
            {0},
        },
    .base = &common,
};

const tine_pmu_family tine_family_crestmont = {
    .id = "crestmont",
    .title = "Intel Crestmont",
    .events =
        (const tine_pmu_event[]){
            {"TOPDOWN_FE_BOUND.ALL", "event=0x71", SLOTS},
            {"TOPDOWN_BE_BOUND.ALL", "event=0x74", SLOTS},
            {"TOPDOWN_RETIRING.ALL", "event=0x72", SLOTS},
            {"UOPS_RETIRED.MS", "event=0xc2,umask=0x01", CYCLES},
            {"MEM_BOUND_STALLS_LOAD.ALL", "event=0x34,umask=0x7f", CYCLES},
            {"MEM_BOUND_STALLS_LOAD.L2_HIT", "event=0x34,umask=0x01", CYCLES},
            {"MEM_BOUND_STALLS_LOAD.LLC_HIT", "event=0x34,umask=0x06", CYCLES},
            {"MEM_BOUND_STALLS_LOAD.LLC_MISS", "event=0x34,umask=0x78", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"all_slots", "6 * cycles"},
            {"miss_stalls", "MEM_BOUND_STALLS_LOAD.ALL"},
            {"l2_bound", "MEM_BOUND_STALLS_LOAD.L2_HIT * holding"},
            {"l3_bound", "MEM_BOUND_STALLS_LOAD.LLC_HIT * holding"},
            {"dram_bound", "MEM_BOUND_STALLS_LOAD.LLC_MISS * holding"},
            {0},
        },
    .base = &common,
};

const tine_pmu_family tine_family_skymont = {
    .id = "skymont",
    .title = "Intel Skymont",
    .events =
        (const tine_pmu_event[]){
            {"TOPDOWN_FE_BOUND.ALL", "event=0x9c,umask=0x01", SLOTS},
            {"TOPDOWN_BE_BOUND.ALL", "event=0xa4,umask=0x02", SLOTS},
            {"TOPDOWN_RETIRING.ALL", "event=0xc2,umask=0x02", SLOTS},
            {"UOPS_RETIRED.MS", "event=0xc2,umask=0x04", CYCLES},
            {0},
        },
    .formulas = (const tine_formula[]){{"all_slots", "8 * cycles"}, {0}},
    .base = &tine_family_crestmont,
};
