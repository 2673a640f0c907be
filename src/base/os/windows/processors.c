#include "base/os/processors.h"

#include <pthread.h>

size_t tine_processor_count(void)
{
    return (size_t)pthread_num_processors_np();
}
