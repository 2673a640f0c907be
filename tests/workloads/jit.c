// A tiny JIT for x86-64. It runs `first` for 0.3 s of CPU time and then, at the same address and
// with another kind of frame, `second` for 0.6 s. Each spins a little, and then calls work().
//
//   jit map|dump|late|stale|appended|planted|link|damaged|forever [NAME OF FIRST]
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SPIN 0x48, 0xff, 0xcf, 0x75, 0xfb // dec rdi; jnz back
#define CALL 0xff, 0xd6                   // call rsi

static const uint8_t framed[] = {0x55, 0x48, 0x89, 0xe5, SPIN, CALL, 0x5d, 0xc3};
// As Python's trampolines are: it moves the stack pointer, and keeps no frame pointer.
static const uint8_t frameless[] = {0x48, 0x83, 0xec, 0x28, SPIN, CALL,
                                    0x48, 0x83, 0xc4, 0x28, 0xc3};

static const char *mode;
static char path[64];
static FILE *file;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

__attribute__((noinline)) static void work(void)
{
    for (int i = 0; i < 500000; i++)
        __asm__ volatile("");
}

__attribute__((noinline)) static void drive(uint8_t *code, uint64_t milliseconds)
{
    uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        ((void (*)(long, void (*)(void)))code)(500000, work);
}

static void put(uint64_t value, size_t size)
{
    fwrite(&value, size, 1, file);
}

static void begin_record(uint32_t id, size_t size)
{
    put(id, 4);
    put(16 + size, 4);
    put(now(CLOCK_MONOTONIC), 8);
}

static void begin_dump(void)
{
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    file = fopen(path, "w+");
    const uint32_t header[] = {0x4a695444, 1, 40, 62, 0, (uint32_t)getpid(), 0, 0, 0, 0};
    fwrite(header, sizeof header, 1, file);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
        exit(1);
}

// The spin is line 2 of toy.src, and the call line 3.
static void dump_load(uint8_t *code, size_t size, const char *name, uint64_t index)
{
    static const char source[] = "toy.src";
    const uint64_t offsets[] = {0, 4, 9};
    begin_record(2, 16 + 3 * (16 + sizeof source));
    put((uintptr_t)code, 8);
    put(3, 8);
    for (size_t i = 0; i < 3; i++) {
        put((uintptr_t)code + offsets[i], 8);
        put(i + 1, 8);
        fwrite(source, sizeof source, 1, file);
    }
    begin_record(0, 40 + strlen(name) + 1 + size);
    const uint64_t fields[] = {0, (uintptr_t)code, (uintptr_t)code, size, index};
    fwrite(fields, sizeof fields, 1, file);
    fwrite(name, strlen(name) + 1, 1, file);
    fwrite(code, size, 1, file);
}

static void install(uint8_t *code, const uint8_t *bytes, size_t size, const char *name)
{
    memcpy(code, bytes, size);
    if (is("dump")) {
        dump_load(code, size, name, bytes == framed);
    } else if (file) {
        fprintf(file, "%lx %zx %s\n", (uintptr_t)code, size, name);
        fflush(file);
    }
}

// Lists the code under a wrong name, as an earlier process or another user might have.
static void plant(const uint8_t *code)
{
    FILE *wrong = fopen(is("link") ? "elsewhere" : path, "w");
    fprintf(wrong, "%lx 1000 wrong\n", (uintptr_t)code);
    fclose(wrong);
    if (is("link")      ? symlink(realpath("elsewhere", NULL), path)
        : is("planted") ? chown(path, 4242, 4242)
                        : utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0))
        exit(1);
}

int main(int argc, char **argv)
{
    mode = argv[1];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    uint8_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (is("dump"))
        begin_dump();
    else if (is("stale") || is("appended") || is("planted") || is("link"))
        plant(code);
    else if (!is("late"))
        file = fopen(path, "w");
    mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    printf("%s\n", path);
    fflush(stdout);
    if (is("appended")) {
        memcpy(code + 128, framed, sizeof framed);
        drive(code + 128, 200);
        file = fopen(path, "a");
    }
    if (is("damaged"))
        fprintf(file, "no numbers\n\n0x%lX\t0X0C  first\r\n", (uintptr_t)code);

    install(code, framed, sizeof framed, argc > 2 ? argv[2] : "first");
    drive(code, 300);
    install(code, frameless, sizeof frameless, "second");
    drive(code, is("dump") ? 300 : is("forever") ? 60000 : 600);
    if (is("dump")) {
        memcpy(code + 64, code, sizeof frameless);
        begin_record(1, 48);
        const uint64_t fields[] = {
            0, (uintptr_t)code + 64, (uintptr_t)code, (uintptr_t)code + 64, sizeof frameless, 0};
        fwrite(fields, sizeof fields, 1, file);
        drive(code + 64, 300);
    }
    if (is("late")) {
        file = fopen(path, "w");
        fprintf(file, "%lx %zx second", (uintptr_t)code, sizeof frameless);
    }
    return file ? fclose(file) : 0;
}
