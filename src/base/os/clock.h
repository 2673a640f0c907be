// Clocks, in nanoseconds.
#ifndef TINE_BASE_OS_CLOCK_H
#define TINE_BASE_OS_CLOCK_H

#include <stdint.h>

#define TINE_MICROSECOND UINT64_C(1000)
#define TINE_MILLISECOND UINT64_C(1000000)
#define TINE_SECOND UINT64_C(1000000000)

// The monotonic clock, which stamps every record.
uint64_t tine_clock_now(void);
// Since 1970.
uint64_t tine_clock_wall(void);
// CPU time used by all of this process's threads.
uint64_t tine_clock_own_cpu(void);
// May end early on a signal.
void tine_clock_sleep(uint64_t duration);

#endif
