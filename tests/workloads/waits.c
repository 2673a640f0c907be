// waits MICROSECONDS ROUNDS [WAYS]: one thread waits in each way in turn, and another lets it go
// after about that long. Prints "FUNCTION SECONDS COUNT": its time off the CPU there, by its own
// clocks.
#include "work.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, *heap_lock;
static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t news_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;
static sem_t tickets, go, done;
static pthread_barrier_t meeting;
static int pipe_ends[2], poll_ends[2], socket_ends[2], files[2], news;
static pthread_t brief;
static long length, rounds, way_count;
static char byte;

static void pause_for(long microseconds)
{
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

static void check(long result)
{
    if (result < 0)
        abort();
}

OWN_FRAME static void pass_through(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
}

static void *live_briefly(void *unused)
{
    pause_for(length);
    return unused;
}

// Each way has what the other thread does first, the wait, and what ends it.
#define WAY(name, hold, wait, release)         \
    OWN_FRAME static void hold_##name(void)    \
    {                                          \
        hold;                                  \
    }                                          \
    OWN_FRAME static void wait_##name(void)    \
    {                                          \
        wait;                                  \
    }                                          \
    OWN_FRAME static void release_##name(void) \
    {                                          \
        release;                               \
    }

// clang-format off
WAY(insert, pthread_mutex_lock(&table_lock), pass_through(&table_lock), pthread_mutex_unlock(&table_lock))
WAY(erase, pthread_mutex_lock(&table_lock), pass_through(&table_lock), pthread_mutex_unlock(&table_lock))
WAY(heap, pthread_mutex_lock(heap_lock), pass_through(heap_lock), pthread_mutex_unlock(heap_lock))
WAY(index, pthread_rwlock_wrlock(&index_lock),
    pthread_rwlock_rdlock(&index_lock); pthread_rwlock_unlock(&index_lock),
    pthread_rwlock_unlock(&index_lock))
WAY(news, news = 0,
    pthread_mutex_lock(&news_lock);
    while (!news) pthread_cond_wait(&has_news, &news_lock);
    pthread_mutex_unlock(&news_lock),
    pthread_mutex_lock(&news_lock); news = 1; pthread_mutex_unlock(&news_lock);
    pthread_cond_signal(&has_news))
WAY(ticket, , sem_wait(&tickets), sem_post(&tickets))
WAY(meeting, , pthread_barrier_wait(&meeting), pthread_barrier_wait(&meeting))
WAY(pipe, , check(read(pipe_ends[0], &byte, 1)), check(write(pipe_ends[1], "", 1)))
WAY(socket, , check(recv(socket_ends[0], &byte, 1, 0)), check(send(socket_ends[1], "", 1, 0)))
WAY(poll, , poll(&(struct pollfd){poll_ends[0], POLLIN, 0}, 1, -1); check(read(poll_ends[0], &byte, 1)),
    check(write(poll_ends[1], "", 1)))
WAY(file, flock(files[1], LOCK_EX), flock(files[0], LOCK_EX); flock(files[0], LOCK_UN),
    flock(files[1], LOCK_UN))
WAY(sleep, , pause_for(length), )
WAY(join, pthread_create(&brief, NULL, live_briefly, NULL), pthread_join(brief, NULL), )

#define ROW(name, times) {"wait_" #name, hold_##name, wait_##name, release_##name, times, 0, 0}
static struct way {
    const char *name;
    void (*hold)(void), (*wait)(void), (*release)(void);
    int times;
    double seconds;
    long count;
} ways[] = {
    ROW(insert, 3), ROW(erase, 1), ROW(heap, 2), ROW(index, 1), ROW(news, 1), ROW(ticket, 1),
    ROW(meeting, 1), ROW(pipe, 1), ROW(socket, 1), ROW(poll, 1), ROW(file, 1), ROW(sleep, 1),
    ROW(join, 1),
};
// clang-format on

#define EACH_TURN(way)                                              \
    for (long round = 0; round < rounds; round++)                   \
        for (struct way *way = ways; way < ways + way_count; way++) \
            for (int time = 0; time < way->times; time++)

OWN_FRAME static void *waiter(void *unused)
{
    pthread_setname_np(pthread_self(), "waiter");
    EACH_TURN(way)
    {
        sem_wait(&go);
        struct rusage before, after;
        getrusage(RUSAGE_THREAD, &before);
        // A thread that reads its CPU time may be preempted there, so those reads go outside.
        double used = cpu_seconds(), start = seconds_on(CLOCK_MONOTONIC);
        way->wait();
        double took = seconds_on(CLOCK_MONOTONIC) - start;
        way->seconds += took - (cpu_seconds() - used);
        getrusage(RUSAGE_THREAD, &after);
        way->count += after.ru_nvcsw - before.ru_nvcsw;
        sem_post(&done);
    }
    return unused;
}

int main(int argc, char **argv)
{
    length = (long)argument(argc, argv, 1, 5000);
    rounds = (long)argument(argc, argv, 2, 10);
    way_count = sizeof ways / sizeof *ways;
    way_count = (long)argument(argc, argv, 3, (double)way_count);
    prctl(PR_SET_TIMERSLACK, 1);
    heap_lock = calloc(1, sizeof *heap_lock);
    pthread_mutex_init(heap_lock, NULL);
    pthread_barrier_init(&meeting, NULL, 2);
    sem_init(&tickets, 0, 0);
    sem_init(&go, 0, 0);
    sem_init(&done, 0, 0);
    check(pipe(pipe_ends));
    check(pipe(poll_ends));
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends));
    for (int i = 0; i < 2; i++)
        check(files[i] = open("ledger.lock", O_CREAT | O_RDONLY, 0666));

    pthread_t thread;
    pthread_create(&thread, NULL, waiter, NULL);
    EACH_TURN(way)
    {
        way->hold();
        sem_post(&go);
        pause_for(length);
        way->release();
        sem_wait(&done);
    }
    pthread_join(thread, NULL);
    for (long i = 0; i < way_count; i++)
        printf("%s %.6f %ld\n", ways[i].name, ways[i].seconds, ways[i].count);
    printf("heap_lock %p 0\n", (void *)heap_lock);
    return 0;
}
