// frames KIND SECONDS: spends its time below one of the frames that unwinders get wrong.
#include "work.h"

#include <alloca.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds;

OWN_FRAME static void hot(void)
{
    spin_for(seconds);
}

OWN_FRAME static void handler(int number)
{
    (void)number;
    hot();
}

OWN_FRAME static void interrupted(int flags)
{
    static char alternate[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
}

OWN_FRAME static void often(void)
{
    for (int i = 0; i < 30000; i++)
        seconds_on(CLOCK_MONOTONIC);
}

OWN_FRAME static void seldom(void)
{
    for (int i = 0; i < 10000; i++)
        seconds_on(CLOCK_MONOTONIC);
}

OWN_FRAME static void through_plt(const char *text)
{
    for (int i = 0; i < 100000; i++) {
        const char *volatile hidden = text;
        volatile size_t size = strlen(hidden);
        (void)size;
    }
}

OWN_FRAME static int tiny(int x)
{
    return x * 3 + 1;
}

OWN_FRAME static int brief(int x)
{
    return tiny(x) + tiny(x + 1);
}

// Nearly all of its time is in prologues and epilogues.
OWN_FRAME static void many_calls(void)
{
    for (int i = 0; i < 100000; i++)
        brief(i);
}

OWN_FRAME static void realigned(size_t size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *dynamic = alloca(size);
    aligned[0] = dynamic[0] = 1;
    many_calls();
    aligned[1] = dynamic[0];
    (void)aligned[1];
}

// The kernel's copy of a stack ends at the first page that was never touched.
OWN_FRAME static void untouched(void)
{
    volatile char large[40000];
    large[0] = 1;
    hot();
    (void)large[0];
}

OWN_FRAME static void forker(void)
{
    spin(100000);
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(127);
    }
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    seconds = argument(argc, argv, 2, 1);
    while (cpu_seconds() < seconds) {
        if (strcmp(kind, "signal") == 0 || strcmp(kind, "siginfo") == 0 ||
            strcmp(kind, "altstack") == 0) {
            interrupted(kind[0] == 'a' ? SA_ONSTACK : kind[3] == 'i' ? SA_SIGINFO : 0);
        } else if (strcmp(kind, "vdso") == 0) {
            often();
            seldom();
        } else if (strcmp(kind, "plt") == 0) {
            through_plt("");
        } else if (strcmp(kind, "calls") == 0) {
            realigned((size_t)argc * 8);
        } else if (strcmp(kind, "untouched") == 0) {
            untouched();
        } else {
            forker();
        }
    }
    return 0;
}
