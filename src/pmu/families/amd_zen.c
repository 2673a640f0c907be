// AMD's pipeline utilization metrics. AMD has no split of stalls by cache level, so misses stand
// under Memory Bound instead.
#include "pmu/family.h"

#define CYCLES TINE_RATE_CYCLES
#define SLOTS TINE_RATE_SLOTS
#define RARE TINE_RATE_RARE

static const tine_pmu_family common = {
    .events =
        (const tine_pmu_event[]){
            {"de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=0x01", SLOTS},
            {"de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e", SLOTS},
            {"de_no_dispatch_per_slot.smt_contention", "event=0x1a0,umask=0x60", SLOTS},
            {"de_src_op_disp.all", "event=0xaa,umask=0x07", SLOTS},
            {"ex_ret_ops", "event=0xc1", SLOTS},
            {"ex_ret_ucode_ops", "event=0x1c2", CYCLES},
            {"ex_no_retire.not_complete", "event=0xd6,umask=0x02", CYCLES},
            {"ex_no_retire.load_not_complete", "event=0xd6,umask=0xa2", CYCLES},
            {"ls_dmnd_fills_from_sys.all", "event=0x43,umask=0xff", RARE},
            {"ls_dmnd_fills_from_sys.local_l2", "event=0x43,umask=0x01", RARE},
            {"ls_dmnd_fills_from_sys.dram_io_all", "event=0x43,umask=0x48", RARE},
            {"fp_ops_retired_by_width.scalar_uops_retired", "event=0x08,umask=0x04", CYCLES},
            {"fp_ops_retired_by_width.packed_uops_retired", "event=0x08,umask=0x38", CYCLES},
            {0},
        },
    .formulas =
        (const tine_formula[]){
            {"all_slots", "width * cycles"},
            {"retiring", "ex_ret_ops / all_slots"},
            {"frontend_bound", "de_no_dispatch_per_slot.no_ops_from_frontend / all_slots"},
            {"bad_speculation", "(de_src_op_disp.all - ex_ret_ops) / all_slots"},
            {"backend_bound", "de_no_dispatch_per_slot.backend_stalls / all_slots"},
            {"smt_contention", "de_no_dispatch_per_slot.smt_contention / all_slots"},
            {"heavy_operations", "ex_ret_ucode_ops / all_slots"},
            {"light_operations", "retiring - heavy_operations"},
            {"frontend_latency", "de_no_dispatch_per_slot.no_ops_from_frontend_cycles / cycles"},
            {"frontend_bandwidth", "frontend_bound - frontend_latency"},
            {"branch_mispredicts",
             "bad_speculation * share(branch-misses, branch-misses + restarts)"},
            {"machine_clears", "bad_speculation - branch_mispredicts"},
            {"memory_bound",
             "backend_bound * share(ex_no_retire.load_not_complete, ex_no_retire.not_complete)"},
            {"core_bound", "backend_bound - memory_bound"},
            {"l1_misses", "1000 * ls_dmnd_fills_from_sys.all / instructions"},
            {"l2_misses", "l1_misses - 1000 * ls_dmnd_fills_from_sys.local_l2 / instructions"},
            {"llc_misses", "1000 * ls_dmnd_fills_from_sys.dram_io_all / instructions"},
            {"gflops", "flops / elapsed_seconds / 1e9"},
            {"flops", "fp_ret_sse_avx_ops.all"},
            {"packed_work", "fp_ops_retired_by_width.packed_uops_retired"},
            {"vectorization",
             "packed_work / (packed_work + fp_ops_retired_by_width.scalar_uops_retired)"},
            {0},
        },
    .base = &tine_family_generic,
};

const tine_pmu_family tine_family_zen4 = {
    .id = "zen4",
    .title = "AMD Zen 4",
    .events =
        (const tine_pmu_event[]){
            {"de_no_dispatch_per_slot.no_ops_from_frontend_cycles",
             "event=0x1a0,umask=0x01,cmask=6", CYCLES},
            {"resyncs_or_nc_redirects", "event=0x96", RARE},
            {"fp_ret_sse_avx_ops.all", "event=0x03,umask=0x1f", SLOTS},
            {0},
        },
    .formulas =
        (const tine_formula[]){{"width", "6"}, {"restarts", "resyncs_or_nc_redirects"}, {0}},
    .base = &common,
};

const tine_pmu_family tine_family_zen5 = {
    .id = "zen5",
    .title = "AMD Zen 5",
    .events =
        (const tine_pmu_event[]){
            {"de_no_dispatch_per_slot.no_ops_from_frontend_cycles",
             "event=0x1a0,umask=0x01,cmask=8", CYCLES},
            {"bp_redirects.resync", "event=0x9f,umask=0x01", RARE},
            {"fp_ret_sse_avx_ops.all", "event=0x03,umask=0x0f", SLOTS},
            {0},
        },
    .formulas = (const tine_formula[]){{"width", "8"}, {"restarts", "bp_redirects.resync"}, {0}},
    .base = &common,
};
