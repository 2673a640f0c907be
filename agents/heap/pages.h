// The agent's own memory, which never comes from the allocator that it watches.
#ifndef TINE_AGENTS_HEAP_PAGES_H
#define TINE_AGENTS_HEAP_PAGES_H

#include <stdbool.h>
#include <stddef.h>

// Fills *slot with zeroed pages unless another thread has, and returns what it holds: NULL if there
// is no memory. The child of a fork finds the pages zeroed again. Keeps errno.
void *tine_pages_fill(void **slot, size_t size);
// False if this kernel leaves a child the contents.
bool tine_pages_are_wiped(void);

// What *slot holds; with `may_fill`, it is filled first.
static inline void *tine_pages_at(void **slot, size_t size, bool may_fill)
{
    void *pages = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    return pages || !may_fill ? pages : tine_pages_fill(slot, size);
}

#endif
