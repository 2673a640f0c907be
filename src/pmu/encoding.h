// From the name of an event to the numbers that the kernel takes.
#ifndef TINE_PMU_ENCODING_H
#define TINE_PMU_ENCODING_H

#include "base/suggest.h"
#include "pmu/generic.h"
#include "pmu/machine.h"

// An event on one PMU. Its text belongs to the machine, or lasts for ever.
typedef struct {
    const tine_pmu_unit *unit;         // NULL for a software event or a tracepoint.
    const char *name;                  // As formulas know it.
    const tine_generic_event *generic; // NULL if it is no such event.
    uint32_t type;
    uint64_t config[3];     // A tracepoint's is for the caller to find.
    const char *tracepoint; // "sched/sched_switch", or NULL.
    double scale;           // A count is so many of `scale_unit`, which may be empty.
    const char *scale_unit;
} tine_encoding;
typedef TINE_VEC(tine_encoding) tine_encodings;

// Appends one for each PMU that has the event. `terms`, such as "cmask=1,inv", change it. The error
// is TINE_UNSUPPORTED for a hardware event where there is no PMU, and TINE_NOT_FOUND for a name
// that means nothing here.
tine_error *tine_pmu_encode(tine_pmu_machine *machine, const char *name, const char *terms,
                            tine_encodings *to);

// An Arm PMU opens any code, and counts 0 for one that it lacks. Sysfs lists those that it has.
bool tine_pmu_lacks(tine_pmu_machine *machine, const tine_encoding *encoding);

// Appends every name that the above knows without the help of libpfm4, but for tracepoints. They
// belong to `machine`.
void tine_pmu_names(tine_pmu_machine *machine, tine_choices *to);

// Why there are no hardware events.
TINE_NEVER_NULL tine_error *tine_pmu_absence(void);

#endif
