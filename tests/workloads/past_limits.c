// past_limits MODE COUNT: makes COUNT of something that tine has a limit on.
#include <tine.h>

#include "../../agents/itt/itt.h"
#include "work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void nest_tasks(long count)
{
    for (long i = 0; i < count; i++)
        tine_task_begin("nested");
    for (long i = 0; i < count; i++)
        tine_task_end();
}

static void name_tasks(long count)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "task %ld", i);
        tine_task_begin(name);
        tine_task_end();
    }
}

// Marks while tine is stopped, and so can read nothing.
static void flood(long count)
{
    tine_task_begin("first");
    tine_task_end();
    const char *named = getenv("TINE_COLLECTOR");
    pid_t collector = named ? (pid_t)strtol(named, NULL, 10) : getppid();
    char name[240] = "";
    memset(name, 'x', sizeof name - 1);
    kill(collector, SIGSTOP);
    for (long i = 0; i < count; i++) {
        tine_task_begin(name);
        tine_task_end();
    }
    kill(collector, SIGCONT);
}

static void *mark_and_stay(void *barrier)
{
    tine_task_begin("crowd");
    tine_task_end();
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

static void crowd(long count)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    for (long i = 0; i < count; i++)
        if (pthread_create(&(pthread_t){0}, &small, mark_and_stay, &barrier))
            exit(1);
    pthread_barrier_wait(&barrier);
    sleep(1);
    _exit(0);
}

static void name_thread(long size)
{
    char name[1024] = "";
    memset(name, 'x', (size_t)size);
    tine_name_thread(name);
    spin_for(0.1);
}

// Fills the present folder with hard links, which cost less than files do.
static void make_files(long count)
{
    char first[32] = "", name[32];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%07ld", i);
        if (link(first, name) && close(creat(memcpy(first, name, sizeof name), 0644)))
            exit(1);
    }
}

// Runs a loop of x86-64 code at the start of `code`, for `seconds` more.
static void run_generated(uint8_t *code, double seconds)
{
    memcpy(code, (uint8_t[]){0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}, 6); // dec rdi; jnz back; ret
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        ((void (*)(long))code)(1000000);
}

static uint8_t *map_code(size_t size, int fd)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
}

// Lists `lines` pieces of code, and pads the map to `size` bytes. Prints its path.
static void write_map(long lines, long size)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    puts(path);
    uint8_t *code = map_code(4096, -1);
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 6 generated\n", (uintptr_t)code);
    for (long i = 1; i < lines; i++)
        fprintf(map, "%lx 1 f\n", i);
    if (fflush(map) || (size && ftruncate(fileno(map), size)) || fclose(map))
        exit(1);
    run_generated(code, 0.2);
}

// Announces `count` functions of 16 MB in a jitdump file, and runs each.
static void write_dump(long count)
{
    const uint32_t size = 16 << 20;
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE *dump = fopen(path, "w+");
    fwrite((uint32_t[10]){0x4a695444, 1, 40, 62, 0, (uint32_t)getpid()}, 40, 1, dump);
    map_code(4096, fileno(dump));
    for (long i = 0; i < count; i++) {
        uint8_t *code = map_code(size, -1);
        const uint64_t load[] = {(uint64_t)(56 + 2 + size) << 32,
                                 0,
                                 0,
                                 (uintptr_t)code,
                                 (uintptr_t)code,
                                 size,
                                 (uint64_t)i};
        fwrite(load, sizeof load, 1, dump);
        fwrite((char[]){(char)('a' + i), '\0'}, 2, 1, dump);
        fwrite(code, size, 1, dump);
        fflush(dump);
        run_generated(code, 0.1);
    }
    fclose(dump);
}

// Announces `count` methods through ITT's JIT API, each with `lines` lines, and runs the last line.
static void announce(long count, uint32_t lines, const char *name)
{
    void *collector = dlopen(getenv("INTEL_JIT_PROFILER64"), RTLD_NOW);
    unsigned (*initialize)(void) = dlsym(collector, "Initialize");
    unsigned (*notify)(unsigned, const void *) = dlsym(collector, "NotifyEvent");
    static itt_jit_line table[2048];
    for (uint32_t i = 0; i < lines; i++)
        table[i] = (itt_jit_line){.end = (i + 1) * 6, .line = i + 1};
    uint8_t *code = map_code((size_t)lines * 6, -1);
    initialize();
    for (long i = 0; i < count; i++)
        notify(ITT_JIT_LOAD,
               &(itt_jit_method){1, name, code, lines * 6, lines, table, .first.file = name});
    run_generated(code + (size_t)(lines - 1) * 6, 0.2);
}

int main(int argc, char **argv)
{
    long count = (long)argument(argc, argv, 2, 0);
    if (strcmp(argv[1], "nested") == 0)
        nest_tasks(count);
    else if (strcmp(argv[1], "names") == 0)
        name_tasks(count);
    else if (strcmp(argv[1], "flood") == 0)
        flood(count);
    else if (strcmp(argv[1], "crowd") == 0)
        crowd(count);
    else if (strcmp(argv[1], "thread-name") == 0)
        name_thread(count);
    else if (strcmp(argv[1], "files") == 0)
        make_files(count);
    else if (strcmp(argv[1], "method-lines") == 0)
        announce(1, (uint32_t)count, "method");
    else if (strcmp(argv[1], "methods") == 0)
        announce(count, 1, memset((char[1024]){0}, 'x', 1023));
    else if (strcmp(argv[1], "map-lines") == 0)
        write_map(count, 0);
    else if (strcmp(argv[1], "map-size") == 0)
        write_map(1, count);
    else
        write_dump(count);
    return 0;
}
