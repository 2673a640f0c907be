// memory_limits MODE COUNT: passes a limit of the agents' memory, and prints what it saw.
#include <tine.h>

#include "work.h"

#include <alloca.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    RARE_BLOCKS = 3,
    BLOCKS_OF_A_KIND = 8
};

// The depth of the stack tells one kind from another.
OWN_FRAME static void allocate_at(size_t depth)
{
    void *padding = alloca(16 * depth);
    __asm__ volatile("" : : "r"(padding));
    void *volatile block = malloc(24);
    free(block);
}

OWN_FRAME static void leak(size_t size)
{
    static void *volatile kept;
    for (int i = 0; i < RARE_BLOCKS; i++)
        if (!(kept = malloc(size)))
            exit(1);
}

// Makes `count` kinds of allocation, between two rare ones that leak.
OWN_FRAME static void make_kinds(size_t count)
{
    leak(25);
    for (size_t depth = 1; depth <= count; depth++)
        for (int i = 0; i < BLOCKS_OF_A_KIND; i++)
            allocate_at(depth);
    leak(1000);
}

static void print_locked_kb(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        exit(1);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmLck:", strlen("VmLck:")) == 0)
            printf("%ld\n", strtol(line + strlen("VmLck:"), NULL, 10));
    fclose(status);
}

// Locks its memory, and then makes `count` tasks that each allocate.
static void lock(size_t count)
{
    if (mlockall(MCL_CURRENT))
        puts(strerrorname_np(errno));
    else
        print_locked_kb();
    for (size_t i = 0; i < count; i++) {
        tine_task_begin("after");
        allocate_at(1);
        tine_task_end();
    }
}

// Prints how many of `count` large blocks it got, with all new memory locked.
static void lock_future(size_t count)
{
    static void *volatile kept;
    size_t got = 0;
    if (mlockall(MCL_FUTURE))
        exit(1);
    for (size_t i = 0; i < count; i++)
        got += (kept = malloc(250000)) != NULL;
    printf("%zu\n", got);
}

int main(int argc, char **argv)
{
    size_t count = (size_t)argument(argc, argv, 2, 0);
    if (strcmp(argv[1], "kinds") == 0)
        make_kinds(count);
    else if (strcmp(argv[1], "future") == 0)
        lock_future(count);
    else
        lock(count);
    return 0;
}
