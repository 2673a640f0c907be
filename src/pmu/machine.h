// The PMUs that the kernel lists in sysfs. Where there is no sysfs there are none.
#ifndef TINE_PMU_MACHINE_H
#define TINE_PMU_MACHINE_H

#include "base/arena.h"
#include "base/vec.h"
#include "pmu/family.h"

typedef struct {
    const char *name;
    uint32_t type;
    const char *cpus; // Such as "0-7"; empty for all. Of an uncore PMU, one in each package.
    bool is_core, is_uncore;
    const tine_pmu_family *family; // NULL unless it is a core PMU of a kind that has formulas.
} tine_pmu_unit;

typedef struct {
    const char *root;
    TINE_VEC(tine_pmu_unit) units; // By name.
    size_t kinds_of_core;          // Over 1 on a hybrid CPU.
    bool has_smt;
    tine_arena arena;
} tine_pmu_machine;

// The environment variable TINE_PMU_ROOT names a folder to read in place of /sys and /proc's
// parent.
void tine_pmu_machine_read(tine_pmu_machine *out);
void tine_pmu_machine_release(tine_pmu_machine *machine);
#define TINE_AUTO_PMU_MACHINE __attribute__((cleanup(tine_pmu_machine_release))) tine_pmu_machine

// The first line of the file `name` in a `folder` of the unit; NULL if there is none. It belongs to
// `machine`.
const char *tine_pmu_unit_file(tine_pmu_machine *machine, const tine_pmu_unit *unit,
                               const char *folder, const char *name);
// Appends the names of the events that sysfs lists for the unit.
void tine_pmu_unit_events(const tine_pmu_machine *machine, const tine_pmu_unit *unit,
                          tine_text_list *to);

// Whether this machine has a PMU for the event `name`. It may still refuse to open it.
bool tine_pmu_offers(const char *name);

#endif
