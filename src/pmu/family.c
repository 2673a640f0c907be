#include "pmu/family.h"

#include <string.h>
#include <strings.h>

extern const tine_pmu_family tine_family_skylake, tine_family_ice_lake, tine_family_golden_cove,
    tine_family_lion_cove, tine_family_gracemont, tine_family_crestmont, tine_family_skymont,
    tine_family_zen4, tine_family_zen5, tine_family_neoverse_n1, tine_family_neoverse_n2,
    tine_family_neoverse_v1, tine_family_neoverse_v2, tine_family_early_neoverse_n2;

const tine_pmu_family tine_family_generic = {
    .id = "",
    .title = "this CPU",
    .events = (const tine_pmu_event[]){{0}},
    .formulas = (const tine_formula[]){{"clockticks", "cycles"},
                                       {"instructions_retired", "instructions"},
                                       {"cpi", "cycles / instructions"},
                                       {"ipc", "instructions / cycles"},
                                       {"frequency", "cycles / cpu_seconds / 1e9"},
                                       {0}},
};

// A range of models holds its two ends, of 12 bits each.
#define FROM(first, last) ((first) | (last) << 12)
#define INTEL TINE_VENDOR_INTEL, 6
#define ARM TINE_VENDOR_ARM, 0x41

static const struct {
    const tine_pmu_family *family;
    unsigned vendor, vendors_family;
    uint32_t models[12];
    bool is_small_core; // Of a hybrid CPU.
} models[] = {
    {&tine_family_skylake, INTEL, {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}, false},
    {&tine_family_ice_lake, INTEL, {0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7}, false},
    {&tine_family_golden_cove, INTEL, {0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf}, false},
    {&tine_family_golden_cove, INTEL, {0xaa, 0xac, 0xad, 0xae, 0xb5}, false}, // Redwood Cove.
    {&tine_family_lion_cove, INTEL, {0xbd, 0xc5, 0xc6}, false},
    {&tine_family_gracemont, INTEL, {0x97, 0x9a, 0xb7, 0xba, 0xbf}, true},
    {&tine_family_gracemont, INTEL, {0xbe}, false},
    {&tine_family_crestmont, INTEL, {0xaa, 0xac, 0xb5}, true},
    {&tine_family_crestmont, INTEL, {0xaf, 0xb6}, false},
    {&tine_family_skymont, INTEL, {0xbd, 0xc5, 0xc6}, true},
    {&tine_family_zen4, TINE_VENDOR_AMD, 25, {FROM(0x10, 0x1f), FROM(0x60, 0xaf)}, false},
    {&tine_family_zen5,
     TINE_VENDOR_AMD,
     26,
     {FROM(0, 0x2f), FROM(0x40, 0x4f), FROM(0x60, 0x7f)},
     false},
    {&tine_family_neoverse_n1, ARM, {0xd0c}, false},
    {&tine_family_neoverse_n2, ARM, {0xd49}, false},
    {&tine_family_early_neoverse_n2, ARM, {0}, false},
    {&tine_family_neoverse_v1, ARM, {0xd40}, false},
    {&tine_family_neoverse_v2, ARM, {0xd4f}, false},
};

const tine_pmu_family *tine_pmu_family_of(tine_cpu_model model)
{
    for (size_t i = 0; i < TINE_COUNT(models); i++) {
        if (models[i].vendor != model.vendor || models[i].vendors_family != model.family ||
            models[i].is_small_core != model.is_small_core)
            continue;
        for (const uint32_t *range = models[i].models; *range; range++) {
            uint32_t first = *range & 0xfff, last = TINE_MAX(first, *range >> 12);
            if (model.model >= first && model.model <= last)
                return models[i].family == &tine_family_neoverse_n2 && model.revision < 3
                           ? &tine_family_early_neoverse_n2
                           : models[i].family;
        }
    }
    return NULL;
}

const tine_pmu_family *tine_pmu_family_named(const char *id)
{
    for (size_t i = 0; i < TINE_COUNT(models); i++)
        if (strcmp(models[i].family->id, id) == 0)
            return models[i].family;
    return NULL;
}

const tine_pmu_event *tine_pmu_family_event(const tine_pmu_family *family, const char *name)
{
    for (; family; family = family->base)
        for (const tine_pmu_event *event = family->events; event->name; event++)
            if (strcasecmp(event->name, name) == 0)
                return event->terms ? event : NULL;
    return NULL;
}
