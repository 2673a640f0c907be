// spinners KIND SECONDS: one thread works for SECONDS of CPU time while it holds a lock, and
// another spins on it. KIND is "glibc" or "own"; with "fence" the other works too, and pauses now
// and then.
#include "work.h"

#include <pthread.h>
#include <string.h>

static pthread_spinlock_t lock;
static volatile bool is_held = true;
static const char *kind;
static double spun;

static inline void relax(void)
{
#ifdef __aarch64__
    __asm__ volatile("yield");
#else
    __builtin_ia32_pause();
#endif
}

OWN_FRAME static void *contend(void *unused)
{
    if (strcmp(kind, "glibc") == 0)
        pthread_spin_lock(&lock);
    while (is_held && strcmp(kind, "fence") == 0) {
        spin(20000);
        relax();
    }
    while (is_held)
        relax();
    spun = strcmp(kind, "fence") == 0 ? 0 : cpu_seconds();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;
    kind = argc > 1 ? argv[1] : "glibc";
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_spin_lock(&lock);
    pthread_create(&other, NULL, contend, NULL);
    spin_for(argument(argc, argv, 2, 0.3));
    is_held = false;
    pthread_spin_unlock(&lock);
    pthread_join(other, NULL);
    printf("spin %f\ncpu %f\n", spun, seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}
