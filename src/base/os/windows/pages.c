#include "base/os/pages.h"

// Large pages take a privilege on Windows, and cannot be asked for after an allocation.
void tine_pages_prefer_large(void *memory, size_t size)
{
    (void)memory, (void)size;
}
