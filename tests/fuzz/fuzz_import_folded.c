#include "fuzz/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_import("folded", (enum tine_import_unit)(size % (TINE_IMPORT_BYTES + 1)),
                (tine_bytes){data, size});
    return 0;
}
