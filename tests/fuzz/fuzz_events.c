// The input is a list of events, as a user writes it, for a hybrid CPU without a sysfs.
#include "fuzz/fuzz.h"

#include "pmu/encoding.h"
#include "pmu/request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO_FREE char *list = tine_copy_bytes(data, size);
    TINE_AUTO_PMU_MACHINE machine = {.root = "/dev/null", .kinds_of_core = 2};
    TINE_PUSH(&machine.units, (tine_pmu_unit){"cpu_core", 4, "0", .is_core = true,
                                              .family = tine_pmu_family_named("golden-cove")});
    TINE_PUSH(&machine.units, (tine_pmu_unit){"cpu_atom", 10, "1", .is_core = true,
                                              .family = tine_pmu_family_named("gracemont")});
    TINE_AUTO_VEC tine_event_requests requests = {0};
    tine_error_free(tine_event_requests_parse(&machine, list, 1000000, &requests));
    TINE_AUTO_VEC tine_encodings encodings = {0};
    TINE_EACH (request, &requests)
        tine_error_free(tine_pmu_encode(&machine, request->name, request->terms, &encodings));
    return 0;
}
