// The true sampling period.
#ifndef TINE_COLLECT_PERIOD_H
#define TINE_COLLECT_PERIOD_H

#include <stdint.h>

// A period 2 to 5% under `interval`, picked by `random`. Samples that far apart spread evenly over
// a loop whose own period is `interval`, or a simple fraction or multiple of it.
uint64_t tine_period_choose(uint64_t interval, uint64_t random);

#endif
