// For the targets of importers: whatever one keeps must be a sound trace.
#ifndef TINE_TESTS_FUZZ_IMPORT_H
#define TINE_TESTS_FUZZ_IMPORT_H

#include "base/os/file.h"
#include "fuzz/fuzz.h"
#include "interchange/import.h"
#include "trace/trace.h"

static inline void fuzz_import(const char *format, enum tine_import_unit unit, tine_bytes input)
{
    char dir[] = "/tmp/tine-fuzz-XXXXXX";
    if (!mkdtemp(dir))
        abort();
    for (const tine_importer *const *each = tine_importers; *each; each++)
        (*each)->recognizes(input);
    uint64_t samples;
    tine_import_request request = {.input = input, .name = "input", .format = format, .unit = unit};
    tine_error_free(tine_import(&request, dir, &samples));
    TINE_AUTO(tine_trace) trace = NULL;
    if (samples && (tine_trace_read(dir, TINE_TRACE_WHOLE, &trace) || trace->damaged_bytes ||
                    trace->samples.count != samples))
        abort();
    tine_error_free(tine_folder_remove(dir));
}

#endif
