// harm CASE: does something that profilers have disturbed, and prints what it saw. The output and
// the exit status are the same on every undisturbed run.
#include "work.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static volatile sig_atomic_t received[NSIG];

static void count_signal(int number)
{
    received[number]++;
}

static void *brief_thread(void *unused)
{
    spin(20000);
    return unused;
}

static void own_timers(void)
{
    signal(SIGPROF, count_signal);
    signal(SIGALRM, count_signal);
    signal(SIGRTMIN, count_signal);
    struct itimerval often = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_PROF, &often, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    int sent = 0;
    for (; sent < 20000; sent++) {
        spin(20000);
        sigqueue(getpid(), SIGRTMIN, (union sigval){0});
    }
    printf("profiled %d, alarmed %d, queued %d of %d\n", received[SIGPROF] > 20,
           received[SIGALRM] > 20, received[SIGRTMIN], sent);
}

// The bursts are short, so that a sampler often finds it running and then stops it asleep.
static void waits(void)
{
    int poller = epoll_create1(0), failures = 0;
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    sigprocmask(SIG_BLOCK, &never, NULL);
    const struct timespec moment = {0, 20000};
    for (int i = 0; i < 4000; i++) {
        struct epoll_event event;
        spin(30000);
        failures += epoll_wait(poller, &event, 1, i % 16 == 0) != 0;
        spin(30000);
        failures += nanosleep(&moment, NULL) != 0;
        spin(30000);
        failures += sigtimedwait(&never, NULL, &moment) != -1 || errno != EAGAIN;
    }
    printf("failures %d\n", failures);
}

// The child counts its own progress. Its CPU clock would not do: the parent hears of a stop before
// the kernel has charged the child for its last slice.
static void job_control(void)
{
    volatile long *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        for (;;)
            ++*progress;
    int stops = 0, continues = 0, ran_while_stopped = 0, status;
    for (int i = 0; i < 40; i++) {
        usleep(7000);
        kill(child, SIGSTOP);
        stops += waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status);
        long before = *progress;
        usleep(7000);
        ran_while_stopped += *progress != before;
        kill(child, SIGCONT);
        continues += waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status);
    }
    kill(child, SIGTERM);
    waitpid(child, &status, WUNTRACED);
    printf("stops %d, continues %d, ran while stopped %d, status %d\n", stops, continues,
           ran_while_stopped, status);
}

static void start_processes(int count, bool borrows_memory)
{
    int right = 0, status;
    for (int i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
        pid_t child = borrows_memory ? vfork() : fork();
        if (child == 0 && (borrows_memory || i % 4 == 0))
            execl("/bin/false", "false", (char *)NULL);
        if (child == 0)
            _exit(1);
        right += waitpid(child, &status, WUNTRACED) == child && WIFEXITED(status) &&
                 WEXITSTATUS(status) == 1;
    }
    printf("%d of %d exited as they should\n", right, count);
}

static void vforks(void)
{
    start_processes(500, true);
}

static void short_processes(void)
{
    start_processes(2000, false);
}

static void *exec_again(void *unused)
{
    const char *text = getenv("EXECS");
    long done = text ? strtol(text, NULL, 10) : 0;
    char next[24];
    snprintf(next, sizeof next, "%ld", done + 1);
    setenv("EXECS", next, 1);
    spin_for(0.008);
    if (done < 40)
        execl("/proc/self/exe", "harm", "exec-from-thread", (char *)NULL);
    printf("execs %ld\n", done);
    exit(5);
    return unused;
}

static void exec_from_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exec_again, NULL);
    for (;;)
        spin(1000000);
}

OWN_FRAME static void *outlive_main(void *unused)
{
    const char *seconds = getenv("OUTLIVE");
    spin_for(seconds ? strtod(seconds, NULL) : 0.3);
    printf("outlived main\n");
    return unused;
}

static void main_exits_first(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    spin_for(0.05);
    pthread_exit(NULL);
}

static void become_daemon(void)
{
    pid_t profiler = getppid();
    spin_for(0.05);
    if (fork() != 0)
        exit(0);
    setsid();
    if (fork() != 0)
        exit(0);
    spin_for(0.4);
    printf("the daemon lived on; adopted by the first parent: %d\n", getppid() == profiler);
}

static ucontext_t scheduler, coroutine;
static int switches;

static void run_coroutine(void)
{
    for (;; switches++) {
        spin(20000);
        swapcontext(&coroutine, &scheduler);
    }
}

static void coroutines(void)
{
    static char stack[1 << 15];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, run_coroutine, 0);
    for (int i = 0; i < 15000; i++)
        swapcontext(&scheduler, &coroutine);
    printf("switches %d\n", switches);
}

static void crash(void)
{
    spin_for(0.2);
    printf("about to crash\n");
    fflush(stdout);
    raise(SIGSEGV);
}

static void short_threads(void)
{
    int joined = 0;
    for (int i = 0; i < 10000; i++) {
        pthread_t thread;
        joined += pthread_create(&thread, NULL, brief_thread, NULL) == 0 &&
                  pthread_join(thread, NULL) == 0;
    }
    printf("joined %d\n", joined);
}

static pthread_barrier_t barrier;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&barrier);
    return brief_thread(unused);
}

static void live_threads(void)
{
    static pthread_t threads[2000];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    pthread_barrier_init(&barrier, NULL, 2001);
    for (int i = 0; i < 2000; i++)
        if (pthread_create(&threads[i], &small, wait_for_all, NULL) != 0)
            exit(1);
    printf("all started\n");
    fflush(stdout);
    outlive_main(NULL);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 2000; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"own-timers", own_timers},
        {"waits", waits},
        {"job-control", job_control},
        {"vfork", vforks},
        {"exec-from-thread", exec_from_thread},
        {"main-exits-first", main_exits_first},
        {"daemon", become_daemon},
        {"coroutines", coroutines},
        {"crash", crash},
        {"short-threads", short_threads},
        {"short-processes", short_processes},
        {"live-threads", live_threads},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (argc > 1 && strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
