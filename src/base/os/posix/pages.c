#include "base/os/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void tine_pages_prefer_large(void *memory, size_t size)
{
    // From the start of its page: realloc cannot move a mapping that advice has split.
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + size, MADV_HUGEPAGE);
}
