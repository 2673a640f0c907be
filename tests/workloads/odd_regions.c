// Regions that leave few frames, or none in the thread that opens them. It prints each one's line.
#include "work.h"

#include <omp.h>
#include <string.h>

#define SAY(name) printf(#name " %d\n", __LINE__ + 1)

static char memory[2][16 << 20];

OWN_FRAME static void work(void)
{
    spin_for(0.06);
}

// The function that the compiler makes of this region only jumps to work().
__attribute__((noinline)) static void jumps(void)
{
    SAY(jumps);
#pragma omp parallel num_threads(2)
    work();
    __asm__ volatile("");
}

__attribute__((noinline)) static void clears(void)
{
    SAY(clears);
#pragma omp parallel num_threads(2)
    memset(memory[omp_get_thread_num()], 1, sizeof memory[0]);
    __asm__ volatile("" : : "r"(memory) : "memory");
}

OWN_FRAME static void delegates(void)
{
    SAY(delegates);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num())
        work();
}

OWN_FRAME static void makes_tasks(void)
{
    SAY(makes_tasks);
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 60; i++) {
#pragma omp task
        spin_for(0.003);
    }
}

int main(void)
{
    jumps();
    for (int i = 0; i < 20; i++)
        clears();
    delegates();
    makes_tasks();
    return 0;
}
