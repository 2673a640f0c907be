// Arm's telemetry specifications. They stop at level 1, and give misses for the caches.
#include "pmu/family.h"

#define CYCLES TINE_RATE_CYCLES
#define SLOTS TINE_RATE_SLOTS
#define RARE TINE_RATE_RARE

static const tine_pmu_family common = {
    .events =
        (const tine_pmu_event[]){
            {"L1D_CACHE_REFILL", "event=0x03", RARE},
            {"BR_MIS_PRED", "event=0x10", RARE},
            {"L2D_CACHE_REFILL", "event=0x17", RARE},
            {"STALL_FRONTEND", "event=0x23", CYCLES},
            {"STALL_BACKEND", "event=0x24", CYCLES},
            {"LL_CACHE_MISS_RD", "event=0x37", RARE},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"l1_misses", "1000 * L1D_CACHE_REFILL / instructions"},
            {"l2_misses", "1000 * L2D_CACHE_REFILL / instructions"},
            {"llc_misses", "1000 * LL_CACHE_MISS_RD / instructions"},
            {0},
        },
    .base = &tine_family_generic,
};

// It counts no slots.
const tine_pmu_family tine_family_neoverse_n1 = {
    .id = "neoverse-n1",
    .title = "Arm Neoverse N1",
    .events = (const tine_pmu_event[]){{0}},
    .formulas = (const tine_formula[]){{"frontend_stalled", "STALL_FRONTEND / cycles"},
                                       {"backend_stalled", "STALL_BACKEND / cycles"},
                                       {0}},
    .base = &common,
};

const tine_pmu_family tine_family_neoverse_v2 = {
    .id = "neoverse-v2",
    .title = "Arm Neoverse V2",
    .events =
        (const tine_pmu_event[]){
            {"OP_RETIRED", "event=0x3a", SLOTS},
            {"OP_SPEC", "event=0x3b", SLOTS},
            {"STALL_SLOT_BACKEND", "event=0x3d", SLOTS},
            {"STALL_SLOT_FRONTEND", "event=0x3e", SLOTS},
            {"STALL_SLOT", "event=0x3f", SLOTS},
            {"STALL_BACKEND_MEM", "event=0x4005", CYCLES},
            {"FP_SCALE_OPS_SPEC", "event=0x80c0", SLOTS},
            {"FP_FIXED_OPS_SPEC", "event=0x80c1", SLOTS},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"all_slots", "8 * cycles"},
            {"miscounted", "0"},
            {"issued", "1 - (STALL_SLOT - miscounted) / all_slots"},
            {"flushes", "BR_MIS_PRED / cycles"},
            {"retiring", "issued * share(OP_RETIRED, OP_SPEC)"},
            {"bad_speculation", "issued - retiring + 4 * flushes"},
            {"frontend_bound", "(STALL_SLOT_FRONTEND - miscounted) / all_slots - flushes"},
            {"backend_bound", "STALL_SLOT_BACKEND / all_slots - 3 * flushes"},
            // tine's own split, by the stalls during which a load was missing the last cache.
            {"memory_bound", "backend_bound * share(STALL_BACKEND_MEM, STALL_BACKEND)"},
            {"core_bound", "backend_bound - memory_bound"},
            {"gflops", "flops / elapsed_seconds / 1e9"},
            {"flops", "FP_FIXED_OPS_SPEC + FP_SCALE_OPS_SPEC"},
            {0},
        },
    .base = &common,
};

const tine_pmu_family tine_family_neoverse_v1 = {
    .id = "neoverse-v1",
    .title = "Arm Neoverse V1",
    .events = (const tine_pmu_event[]){{0}},
    .formulas =
        (const tine_formula[]){
            {"frontend_bound", "STALL_SLOT_FRONTEND / all_slots - 4 * flushes"},
            {"backend_bound", "STALL_SLOT_BACKEND / all_slots"},
            // SVE's are counted for each 128 bits, and its vectors have 256.
            {"flops", "FP_FIXED_OPS_SPEC + 2 * FP_SCALE_OPS_SPEC"},
            {0},
        },
    .base = &tine_family_neoverse_v2,
};

const tine_pmu_family tine_family_neoverse_n2 = {
    .id = "neoverse-n2",
    .title = "Arm Neoverse N2",
    .events = (const tine_pmu_event[]){{0}},
    .formulas = (const tine_formula[]){{"all_slots", "5 * cycles"}, {0}},
    .base = &tine_family_neoverse_v2,
};

// Before revision r0p3 it counts one stalled slot too many in each cycle.
const tine_pmu_family tine_family_early_neoverse_n2 = {
    .id = "neoverse-n2-r0p0",
    .title = "Arm Neoverse N2",
    .events = (const tine_pmu_event[]){{0}},
    .formulas = (const tine_formula[]){{"miscounted", "cycles"}, {0}},
    .base = &tine_family_neoverse_n2,
};
