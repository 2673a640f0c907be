#ifndef TINE_BASE_OS_PAGES_H
#define TINE_BASE_OS_PAGES_H

#include <stddef.h>

// Asks for large pages behind an allocation, which saves most of the cost of first touching it.
void tine_pages_prefer_large(void *memory, size_t size);

#endif
