// How much memory one collector may lock for its rings, when the ranks of a job each have one.
#ifndef TINE_COLLECT_PERF_ALLOWANCE_H
#define TINE_COLLECT_PERF_ALLOWANCE_H

#include <stdint.h>

// In bytes, with each ring's first page. UINT64_MAX for a collector that has the host to itself.
uint64_t tine_perf_allowance(void);

#endif
