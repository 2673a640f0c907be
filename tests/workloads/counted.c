// counted instructions N: three() runs 6N instructions, and one() 2N.
// counted faults N:       three() takes 3N page faults, and one() N.
// counted calls N:        three() calls getppid 3N times, and one() N times.
// With a last argument "thread" or "process", one() runs in another.
#include "work.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *kind;
static long size;

__attribute__((always_inline)) static inline void work(long count)
{
    if (strcmp(kind, "instructions") == 0) {
#ifdef __aarch64__
        __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(count) : : "cc");
#else
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(count) : : "cc");
#endif
    } else if (strcmp(kind, "faults") == 0) {
        long page = sysconf(_SC_PAGESIZE);
        char *memory = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(memory, count * page, MADV_NOHUGEPAGE);
        for (long i = 0; i < count; i++)
            ((volatile char *)memory)[i * page] = 1;
    } else {
        while (count--)
            syscall(SYS_getppid);
    }
}

OWN_FRAME static void three(void)
{
    work(3 * size);
}

OWN_FRAME static void *one(void *unused)
{
    work(size);
    return unused;
}

int main(int argc, char **argv)
{
    kind = argv[1];
    size = (long)argument(argc, argv, 2, 1);
    const char *where = argc > 3 ? argv[3] : "";
    three();
    pthread_t thread;
    if (strcmp(where, "thread") == 0)
        return pthread_create(&thread, NULL, one, NULL) || pthread_join(thread, NULL);
    if (strcmp(where, "process") == 0 && fork())
        return wait(NULL) < 0;
    one(NULL);
    return 0;
}
