#include "session/known_gpu.h"

// Windows has no OpenCL agent, as the result's note says.
void tine_known_gpu_run(void)
{
}
