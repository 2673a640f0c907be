// The input is tried as a perf map and as a jitdump file, each of which grows in two steps.
#include "fuzz/fuzz.h"

#include "collect/record/jit_sources.h"
#include "trace/generated.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_as(bool is_dump, const uint8_t *data, size_t size)
{
    tine_jit_source source = {.fd = memfd_create("jit", 0)};
    for (size_t end = size / 2, turn = 0; turn < 2; end = size, turn++) {
        if (pwrite(source.fd, data, end, 0) != (ssize_t)end)
            abort();
        if (is_dump)
            tine_jit_dump_read(&source, 1, 1000);
        else
            tine_jit_map_read(&source, &(tine_jit_growths){&(tine_jit_growth){end, turn}, 1, 1},
                              turn);
    }
    TINE_EACH (entry, &source.entries) {
        TINE_AUTO_ARENA arena = {0};
        tine_given_name name;
        if (tine_jit_source_describe(&source, entry, &arena, &name))
            tine_given_line(&name, name.offset + name.size);
        if (name.offset + name.size < name.offset || (!is_dump && !*name.name))
            abort();
    }
    tine_jit_source_release(&source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as(false, data, size);
    read_as(true, data, size);
    return 0;
}
