// Reads one array so that each read misses the cache, and a small one just as often.
// With an argument, the first is on the heap.
#include <stdlib.h>
#include <time.h>

enum {
    STRIDED = 1 << 25,
    STRIDE = 4099 * 64
};

static char strided[STRIDED];
static volatile char cached[4096];

__attribute__((noinline)) static int walk(volatile char *far)
{
    int sum = 0;
    for (size_t i = 0; i < STRIDED / 64; i++)
        sum += far[i * STRIDE % STRIDED] + cached[i % sizeof cached];
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
    volatile char *far = argc > 1 ? malloc(STRIDED) : strided;
    for (size_t i = 0; i < STRIDED; i += 64)
        far[i] = 0;
    int sum = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        sum += walk(far);
    if (argc > 1)
        free((void *)far);
    return sum;
}
