// libpfm4 is loaded only for a name that nothing else knows: relocating its tables would slow the
// start of every command.
#include "pmu/vendor_tables.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>

#define CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))

static void *load(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_LAZY);
    return library && CALL(library, pfm_initialize)() == PFM_SUCCESS ? library : NULL;
}

static bool is_core(void *library, pfm_pmu_t pmu, pfm_pmu_info_t *out)
{
    *out = (pfm_pmu_info_t){.size = sizeof *out};
    return CALL(library, pfm_get_pmu_info)(pmu, out) == PFM_SUCCESS && out->is_present &&
           out->type == PFM_PMU_TYPE_CORE;
}

bool tine_vendor_tables_encode(const char *name, uint64_t config[3])
{
    void *library = load();
    struct perf_event_attr attr = {.size = sizeof attr};
    // pfm_perf_encode_arg_t, whose header cannot stand beside the kernel's.
    struct {
        struct perf_event_attr *attr;
        char **full_name;
        size_t size;
        int index, cpu, flags, padding;
    } argument = {.attr = &attr, .size = sizeof argument};
    if (!library || CALL(library, pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
                                                             PFM_OS_PERF_EVENT, &argument))
        return false;
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t pmu;
    if (CALL(library, pfm_get_event_info)(argument.index, PFM_OS_NONE, &event) ||
        !is_core(library, event.pmu, &pmu))
        return false;
    config[0] = attr.config;
    config[1] = attr.config1;
    config[2] = attr.config2;
    return true;
}

static void list_event(void *library, int index, tine_text_list *to)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (CALL(library, pfm_get_event_info)(index, PFM_OS_NONE, &event))
        return;
    size_t before = to->count;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (CALL(library, pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &mask) ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        TINE_PUSH(to, tine_format("%s.%s", event.name, mask.name));
        TINE_PUSH(to, tine_copy(mask.desc ? mask.desc : ""));
    }
    if (to->count > before)
        return;
    TINE_PUSH(to, tine_copy(event.name));
    TINE_PUSH(to, tine_copy(event.desc ? event.desc : ""));
}

void tine_vendor_tables_list(tine_text_list *to)
{
    void *library = load();
    pfm_pmu_info_t info;
    for (pfm_pmu_t pmu = PFM_PMU_NONE; library && pmu < PFM_PMU_MAX; pmu++)
        for (int index = is_core(library, pmu, &info) ? info.first_event : -1; index >= 0;
             index = CALL(library, pfm_get_event_next)(index))
            list_event(library, index, to);
}
