// Makes no call of ITT's. Its runtimes do: LLVM's OpenMP for each region, and TBB for algorithms.
#include "../work.h"

#define TBB_USE_PROFILING_TOOLS 1
#include <oneapi/tbb/parallel_for.h>

int main()
{
    for (int i = 0; i < 7; i++) {
#pragma omp parallel num_threads(2)
        spin(5000000);
    }
    tbb::parallel_for(0, 16, [](int) { spin(5000000); });
}
