// Counts every allocation, and tells the collector of a sample of them.
#ifndef TINE_AGENTS_HEAP_LEDGER_H
#define TINE_AGENTS_HEAP_LEDGER_H

#include "channel/agent.h"

// Does nothing unless a collector asks for allocations. Call it once, after the C library's start.
void tine_ledger_open(void);

// A thread makes one of these calls at a time, and the allocator may be called from within them.
void tine_ledger_add(const void *block, size_t size, const tine_agent_caller *caller);
// Call it while the block is still the caller's. Returns its size; SIZE_MAX if it was not known.
size_t tine_ledger_remove(const void *block);

#endif
