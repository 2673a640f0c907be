// crowd CASE: threads that wait for each other in ways with a known answer.
#include "work.h"

#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 3
};

static pthread_t threads[THREADS];

static void start(void *(*body)(void *), const char *name, int count)
{
    for (long i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, body, (void *)i);
        pthread_setname_np(threads[i], name);
    }
}

static void finish(int count)
{
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

// Threads that never wait share one CPU.
static double began, kept_off[THREADS];

static void *compete(void *number)
{
    spin_for(0.25);
    kept_off[(long)number] = now() - began - cpu_seconds();
    return NULL;
}

static void oversubscribed(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    began = now();
    start(compete, "rival", THREADS);
    finish(THREADS);
    printf("ready %f\n", kept_off[0] + kept_off[1] + kept_off[2]);
}

// A pool waits for jobs. Inside a job it waits for a lock, and for an answer.
static sem_t jobs, answers;
static struct {
    long total;
    pthread_mutex_t lock;
} ledger = {1, PTHREAD_MUTEX_INITIALIZER};

OWN_FRAME static void run_job(void)
{
    pthread_mutex_lock(&ledger.lock);
    sem_wait(&answers);
    pthread_mutex_unlock(&ledger.lock);
}

OWN_FRAME static void *serve(void *unused)
{
    for (int i = 0; i < 4; i++) {
        sem_wait(&jobs);
        run_job();
    }
    return unused;
}

static void pool(void)
{
    sem_init(&jobs, 0, 0);
    sem_init(&answers, 0, 0);
    start(serve, "server", THREADS);
    for (int round = 0; round < 4; round++) {
        usleep(40000);
        for (int i = 0; i < THREADS; i++)
            sem_post(&jobs);
        for (int i = 0; i < THREADS; i++) {
            usleep(20000);
            sem_post(&answers);
        }
    }
    finish(THREADS);
}

// Three stages follow each other in three threads, while a fourth works on something that nothing
// waits for.
static sem_t batons[2];

// clang-format off
OWN_FRAME static void first_stage(void) { spin_for(0.3); }
OWN_FRAME static void second_stage(void) { spin_for(0.15); }
OWN_FRAME static void last_stage(void) { usleep(100000); }
OWN_FRAME static void side_work(void) { spin_for(0.1); }
// clang-format on

static void *relay(void *number)
{
    if ((long)number == 0) {
        first_stage();
        sem_post(&batons[0]);
    } else if ((long)number == 1) {
        sem_wait(&batons[0]);
        second_stage();
        sem_post(&batons[1]);
    } else {
        side_work();
    }
    return NULL;
}

static void chain(void)
{
    sem_init(&batons[0], 0, 0);
    sem_init(&batons[1], 0, 0);
    start(relay, "runner", THREADS);
    sem_wait(&batons[1]);
    last_stage();
    finish(THREADS);
}

// Waits below frames of every shape.
static volatile int varying = 3;

OWN_FRAME static void nap(void)
{
    usleep(50000);
}

OWN_FRAME static void descend(int depth)
{
    volatile char padding[200] = {0};
    depth ? descend(depth - 1) : nap();
    (void)padding[0];
}

OWN_FRAME static void in_switch(int which)
{
    // clang-format off
    switch (which) {
    case 0: puts("0"); break;
    case 1: putchar('1'); break;
    case 2: fflush(stdout); break;
    case 3: usleep(50000); break;
    case 4: getpid(); break;
    case 5: getuid(); break;
    }
    // clang-format on
}

OWN_FRAME static void with_alloca(void)
{
    // The old frames that lie in this room must not be taken for callers.
    volatile char *room = alloca((size_t)varying * 1000);
    room[0] = 0;
    nanosleep(&(struct timespec){0, 50000000}, NULL);
}

OWN_FRAME static void frames(void)
{
    descend(1000);
    in_switch(varying);
    with_alloca();
}

// Waits too short to be caught each time, on a stack too large to be copied.
OWN_FRAME static void deep_naps(void)
{
    volatile char padding[40000] = {0};
    for (int i = 0; i < 500 + padding[0]; i++)
        usleep(400);
}

static void *sleep_long(void *unused)
{
    usleep(400000);
    return unused;
}

static void many(void)
{
    pthread_t all[200];
    for (int i = 0; i < 200; i++)
        pthread_create(&all[i], NULL, sleep_long, NULL);
    for (int i = 0; i < 200; i++)
        pthread_join(all[i], NULL);
}

// Until its input ends, one thread is parked and one takes short naps.
static pthread_mutex_t parked_lock = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static void *park(void *number)
{
    if (number)
        pthread_mutex_lock(&parked_lock);
    for (;;)
        usleep(2000);
}

static void service(void)
{
    pthread_mutex_lock(&parked_lock);
    start(park, "resident", 2);
    usleep(20000);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

// Two threads switch 300,000 times, as fast as they can.
static volatile bool is_over;

static void *return_ball(void *unused)
{
    while (!is_over) {
        sem_wait(&batons[0]);
        sem_post(&batons[1]);
    }
    return unused;
}

static void storm(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sem_init(&batons[0], 0, 0);
    sem_init(&batons[1], 0, 0);
    start(return_ball, "partner", 1);
    puts("ready");
    fflush(stdout);
    for (long i = 0; i < 150000; i++) {
        sem_post(&batons[0]);
        sem_wait(&batons[1]);
    }
    is_over = true;
    sem_post(&batons[0]);
    finish(1);
    puts("over");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"oversubscribed", oversubscribed},
                 {"pool", pool},
                 {"chain", chain},
                 {"frames", frames},
                 {"service", service},
                 {"storm", storm},
                 {"deep-naps", deep_naps},
                 {"many", many}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
