// Spins under two callers, 3:1, in a thread and in a child process, with time in the kernel and the
// vdso too.
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void spin(unsigned long rounds)
{
    volatile unsigned long on_stack[16] = {0}; // Gives this leaf a frame of its own.
    for (unsigned long i = 0; i < rounds; i++)
        on_stack[i % 16] += i;
    sink = on_stack[0] + (unsigned long)getppid();
}

__attribute__((noinline)) static void heavy_caller(void)
{
    spin(60000000);
    sink++;
}

__attribute__((noinline)) static void light_caller(void)
{
    spin(20000000);
    sink += 2;
}

__attribute__((noinline)) static void *ask_the_system(void *unused)
{
    for (int i = 0; i < 200000; i++) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        sink += (unsigned long)getppid();
    }
    return unused;
}

int main(void)
{
    if (fork() == 0) {
        light_caller();
        _exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, ask_the_system, NULL);
    heavy_caller();
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
