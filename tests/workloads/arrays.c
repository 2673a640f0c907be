// Reads one array so that each read misses the cache, and a small one just as often. A third is the
// largest, and is only filled. usage: arrays [global | heap | fork] [SECONDS]
#include "work.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STRIDED = 1 << 22,
    CACHED = 512,
    IDLE = 6 << 20,
    STRIDE = 4099 * 8
};

static long strided[STRIDED], cached[CACHED], idle[IDLE];

OWN_FRAME static long *allocate(size_t count)
{
    return malloc(count * sizeof(long));
}

OWN_FRAME static void fill(long *items, size_t count)
{
    char *bytes = (char *)items;
    madvise(bytes + -(size_t)bytes % 4096, count * sizeof *items - 4096, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        items[i] = (long)(i % 7);
}

OWN_FRAME static long walk(const long *far, const long *near, double seconds)
{
    long sum = 0;
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (size_t i = 0; i < STRIDED / 8; i++) {
            sum += far[i * STRIDE % STRIDED];
            __asm__ volatile("" : "+r"(sum));
            sum ^= near[i % CACHED];
            __asm__ volatile("" : "+r"(sum));
        }
    return sum;
}

int main(int argc, char **argv)
{
    long *far = strided, *near = cached, *unused = idle;
    if (argc > 1 && strcmp(argv[1], "global") != 0) {
        unused = allocate(IDLE);
        near = allocate(CACHED);
        far = allocate(STRIDED);
        printf("line %d\n", __LINE__ - 1);
        fflush(stdout);
    }
    fill(unused, IDLE);
    fill(near, CACHED);
    fill(far, STRIDED);
    if (argc > 1 && strcmp(argv[1], "fork") == 0 && fork())
        return wait(NULL) < 0;
    return walk(far, near, argument(argc, argv, 2, 0.4)) == -1;
}
