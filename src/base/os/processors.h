#ifndef TINE_BASE_OS_PROCESSORS_H
#define TINE_BASE_OS_PROCESSORS_H

#include <stddef.h>

// How many this process may run on. At least 1.
size_t tine_processor_count(void);

#endif
