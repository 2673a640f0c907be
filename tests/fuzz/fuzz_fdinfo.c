// The input is a series of DRM fdinfo files, each ended by a NUL.
#include "fuzz/fuzz.h"

#include "base/os/clock.h"
#include "collect/linux/engines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO_BUFFER bytes = {0};
    TINE_AUTO(tine_writer) writer = tine_writer_over(&bytes);
    tine_engines engines = {.counts_from_zero = size % 2};
    for (size_t at = 0, look = 1; at < size; look++) {
        TINE_AUTO_FREE char *lines =
            tine_copy_bytes(data + at, strnlen((const char *)data + at, size - at));
        TINE_AUTO_FREE char *text =
            tine_format("drm-driver:x\ndrm-client-id:%zu\n%s", look % 2, lines);
        at += strlen(lines) + 1;
        tine_engines_take(&engines, text);
        tine_engines_settle(&engines, look * TINE_SECOND, look % 5 == 0, writer);
    }
    tine_engines_release(&engines);
    return 0;
}
