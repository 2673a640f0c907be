// What tine knows of each family of CPUs: the events that its formulas need, and the formulas. A
// new family is one table in families/, and rows in family.c.
#ifndef TINE_PMU_FAMILY_H
#define TINE_PMU_FAMILY_H

#include "base/memory.h"

// How often an event comes, which decides its period.
enum tine_event_rate {
    TINE_RATE_CYCLES,
    TINE_RATE_SLOTS, // Several times a cycle.
    TINE_RATE_RARE,
    TINE_RATE_SMT_CLOCK, // Ticks at 25 MHz, and is wanted only where a core has two threads.
    // A share of the slots that Intel's cores keep in a register. It cannot be sampled, and only a
    // group that `slots` leads can read it. Sysfs has its code if the machine has the register.
    TINE_RATE_REGISTER,
};

typedef struct {
    const char *name;
    const char *terms; // As sysfs writes them: "event=0x9c,umask=1".
    enum tine_event_rate rate;
} tine_pmu_event;

// An expression of + - * /, numbers, events, other formulas, min(a, b), max(a, b), and share(a, b),
// which is a / b except that 0 / 0 is 0. Of several for one id, the first that has all of its
// counts applies. Without an expression it hides those of the base.
typedef struct {
    const char *id, *expression;
} tine_formula;

typedef struct tine_pmu_family {
    const char *id, *title;
    // Each ends with a zeroed row. An event without terms is one that the base has and this lacks.
    const tine_pmu_event *events;
    const tine_formula *formulas;
    const struct tine_pmu_family *base; // Supplies what this one does not define. May be NULL.
} tine_pmu_family;

typedef struct {
    enum {
        TINE_VENDOR_UNKNOWN,
        TINE_VENDOR_INTEL,
        TINE_VENDOR_AMD,
        TINE_VENDOR_ARM, // Any maker of that architecture.
    } vendor;
    uint32_t family, model; // On Arm, the implementer and the part number.
    uint32_t revision;      // On Arm: r1p2 is 0x12.
    bool is_small_core;
} tine_cpu_model;

// Has the formulas that need only the kernel's generic events. It is the last base of all others.
extern const tine_pmu_family tine_family_generic;

// NULL if there is none.
const tine_pmu_family *tine_pmu_family_of(tine_cpu_model model);
const tine_pmu_family *tine_pmu_family_named(const char *id);
// In any letter case. `family` may be NULL.
const tine_pmu_event *tine_pmu_family_event(const tine_pmu_family *family, const char *name);

#endif
