#include "fuzz/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_import("etl", TINE_IMPORT_UNSTATED, (tine_bytes){data, size});
    return 0;
}
