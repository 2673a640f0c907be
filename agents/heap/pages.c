#include "heap/pages.h"

#include <errno.h>
#include <sys/mman.h>

static bool lacks_wiping;

void *tine_pages_fill(void **slot, size_t size)
{
    int saved_errno = errno;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages != MAP_FAILED) {
        munlock(pages, size); // After mlockall they would use up the program's own allowance.
        madvise(pages, size, MADV_NOHUGEPAGE); // They are touched here and there.
        if (madvise(pages, size, MADV_WIPEONFORK) != 0)
            lacks_wiping = true;
        if (!__sync_bool_compare_and_swap(slot, NULL, pages))
            munmap(pages, size);
    }
    errno = saved_errno;
    return __atomic_load_n(slot, __ATOMIC_ACQUIRE);
}

bool tine_pages_are_wiped(void)
{
    return !lacks_wiping;
}
