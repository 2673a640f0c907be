// Allocates in known ways, and reports its own truth as "FUNCTION.MEASURE NUMBER" lines.
// usage: allocations [mixed | kinds | siblings | cousins | threads | fork | killed | churn ROUNDS
// THREADS]
#include "work.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NODES = 300000,
    THREADS = 4,
    HANDED_OVER = 100000
};

static void *held[NODES];

static void *use(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static size_t random_size(uint64_t *seed, size_t most)
{
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return 1 + (size_t)(*seed >> 33) % most;
}

static void tell(const char *function, size_t count, size_t allocated, size_t at_peak,
                 size_t leaked)
{
    printf("%s.count %zu\n%s.allocated %zu\n%s.at_peak %zu\n%s.leaked %zu\n", function, count,
           function, allocated, function, at_peak, function, leaked);
}

OWN_FRAME static void *wrapper(size_t size)
{
    return use(malloc(size));
}

// Its samples stand for far more than the peak, and must not be taken for it.
OWN_FRAME static size_t churn(size_t rounds)
{
    uint64_t seed = 1;
    size_t bytes = 0;
    for (size_t i = 0; i < rounds; i++) {
        size_t size = random_size(&seed, 1000);
        bytes += size;
        free(wrapper(size));
    }
    return bytes;
}

OWN_FRAME static void build_up(void)
{
    uint64_t seed = 2;
    size_t bytes = 0;
    for (size_t i = 0; i < NODES; i++) {
        size_t size = random_size(&seed, 100);
        bytes += size;
        held[i] = wrapper(size);
    }
    tell(__func__, NODES, bytes, bytes, 0);
}

OWN_FRAME static void spike(void)
{
    free(wrapper(50000000));
    tell(__func__, 1, 50000000, 50000000, 0);
}

OWN_FRAME static void leak_rarely(void)
{
    for (size_t i = 0; i < 3; i++)
        wrapper(700);
    tell(__func__, 3, 2100, 0, 2100);
}

OWN_FRAME static void leak_some(void)
{
    for (size_t i = 0; i < 500000; i++) {
        void *block = wrapper(200);
        if (i % 50)
            free(block);
    }
    tell(__func__, 500000, 100000000, 0, 2000000);
}

static void mixed(void)
{
    build_up();
    spike();
    for (size_t i = 0; i < NODES; i++)
        free(held[i]);
    tell("churn", 2000000, churn(2000000), 0, 0);
    leak_rarely();
    leak_some();
}

OWN_FRAME static void *nest(int levels) // NOLINT(misc-no-recursion)
{
    return use(levels ? nest(levels - 1) : wrapper(64));
}

OWN_FRAME static void *borrow(int levels)
{
    return use(nest(levels));
}

OWN_FRAME static void *lose(int levels)
{
    return use(nest(levels));
}

// Two callers that differ in nothing but one return address, `levels` + 3 calls from malloc.
static void relatives(int levels)
{
    for (size_t i = 1; i <= 200000; i++) {
        free(borrow(levels));
        if (i % 2000 == 0)
            lose(levels);
    }
    tell("lose", 100, 6400, 6400, 6400);
}

OWN_FRAME static int each_kind(void)
{
    void *aligned = NULL;
    volatile size_t huge = SIZE_MAX / 2;
    char *text = use(realloc(use(calloc(10, 100)), 3000));
    int errnum = posix_memalign(&aligned, 4096, 50000);
    errno = 0;
    if (errnum || (uintptr_t)aligned % 4096 || text[999] || use(malloc(huge)) || errno != ENOMEM ||
        use(calloc(huge, 4)) || posix_memalign(&aligned, 3, 8) != EINVAL)
        return 1;
    free(aligned);
    free(use(aligned_alloc(64, 640)));
    free(use(memalign(128, 70)));
    free(use(valloc(9)));
    free(use(malloc(0)));
    errno = EDOM;
    free(use(malloc(1)));
    tell(__func__, 8, 1000 + 3000 + 50000 + 640 + 70 + 9 + 1, 53000, 3000);
    return errno != EDOM;
}

OWN_FRAME static void *produce(void *slots)
{
    for (size_t i = 0; i < HANDED_OVER / THREADS; i++)
        ((void **)slots)[i] = use(malloc(400));
    return NULL;
}

static void *run_churn(void *rounds)
{
    churn((size_t)rounds);
    return NULL;
}

static void in_threads(size_t count, void *(*work)(void *), void *argument, size_t step)
{
    pthread_t threads[64];
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (char *)argument + i * step);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

// The child frees what it inherited, which is none of its own allocations.
OWN_FRAME static void in_child(void *inherited)
{
    free(inherited);
    use(malloc(7000));
    tell(__func__, 1, 7000, 7000, 7000);
    exit(0);
}

int main(int argc, char **argv)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    const char *mode = argc > 1 ? argv[1] : "mixed";
    if (strcmp(mode, "kinds") == 0)
        return each_kind();
    if (strcmp(mode, "churn") == 0) {
        double start = seconds_on(CLOCK_MONOTONIC);
        in_threads((size_t)argument(argc, argv, 3, 1), run_churn,
                   (void *)(size_t)argument(argc, argv, 2, 1e6), 0);
        printf("seconds %f\n", seconds_on(CLOCK_MONOTONIC) - start);
    } else if (strcmp(mode, "threads") == 0) {
        in_threads(THREADS, produce, held, HANDED_OVER / THREADS * sizeof *held);
        for (size_t i = 0; i < HANDED_OVER; i++)
            free(held[i]);
        tell("produce", HANDED_OVER, HANDED_OVER * 400, HANDED_OVER * 400, 0);
    } else if (strcmp(mode, "siblings") == 0) {
        relatives(5);
    } else if (strcmp(mode, "cousins") == 0) {
        relatives(20);
    } else if (strcmp(mode, "fork") == 0) {
        void *block = wrapper(1000000);
        if (!fork())
            in_child(block);
        wait(NULL);
        free(block);
        tell("main", 1, 1000000, 1000000, 0);
    } else {
        mixed();
    }
    if (strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    return 0;
}
