// One loop, compiled for each width that this CPU has. Prints the seconds of CPU time of each.
#include <stdio.h>
#include <time.h>

enum {
    COUNT = 2048
};

float x[COUNT], y[COUNT];
int counts[COUNT];

#define TWIN(name, how, work)                             \
    __attribute__((noinline, how)) static void name(void) \
    {                                                     \
        for (int round = 0; round < 100; round++) {       \
            for (int i = 0; i < COUNT; i++)               \
                work;                                     \
            __asm__ volatile("" ::: "memory");            \
        }                                                 \
    }
#define AXPY y[i] += 3 * x[i]
#define ONE_BY_ONE(work)                   \
    ({                                     \
        work;                              \
        __asm__ volatile("" ::: "memory"); \
    })

TWIN(scalar, used, ONE_BY_ONE(AXPY))
TWIN(narrow, used, AXPY)
TWIN(scalar_integer, used, ONE_BY_ONE(counts[i] ^= i))
TWIN(narrow_integer, used, counts[i] ^= i)
#ifdef __x86_64__
TWIN(wide, target("avx2,fma"), AXPY)
TWIN(widest, target("avx512f"), AXPY)
#endif

static void run(const char *name, void (*twin)(void))
{
    clock_t start = clock();
    while (clock() - start < CLOCKS_PER_SEC / 10)
        twin();
    printf("%s %f\n", name, (double)(clock() - start) / CLOCKS_PER_SEC);
}
#define RUN(twin) run(#twin, twin)

int main(void)
{
    RUN(scalar);
    RUN(narrow);
    RUN(scalar_integer);
    RUN(narrow_integer);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        RUN(wide);
    if (__builtin_cpu_supports("avx512f"))
        RUN(widest);
#endif
    return 0;
}
