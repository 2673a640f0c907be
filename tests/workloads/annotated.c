// Uses <tine.h> in the way that its first argument names, on Linux and on Windows.
#include "work.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <tine.h>
#ifndef _WIN32
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#define MILLISECOND 1000000L // Of rounds, roughly.
#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, tine_last_error()), exit(1)))
#define WORK(name)                          \
    static OWN_FRAME void name(long rounds) \
    {                                       \
        spin(rounds);                       \
    }

WORK(in_update)
WORK(in_physics)
WORK(in_hiccup)
WORK(in_loader)
WORK(wanted)
WORK(unwanted)

static void *load(void *unused)
{
    tine_name_thread("a loader with a long name");
    tine_task_begin("load <b>;\"\x1b");
    in_loader(40 * MILLISECOND);
    tine_task_end();
    return unused;
}

static void marks(void)
{
    double inside = 0, outside = 0;
    tine_task_end(); // Ends nothing.
    for (int frame = 1; frame <= 10; frame++) {
        tine_frame_begin("render");
        outside -= seconds_on(CLOCK_MONOTONIC);
        tine_task_begin("update");
        inside -= seconds_on(CLOCK_MONOTONIC);
        in_update(5 * MILLISECOND);
        tine_task_begin("physics");
        in_physics(10 * MILLISECOND);
        tine_task_end();
        inside += seconds_on(CLOCK_MONOTONIC);
        tine_task_end();
        outside += seconds_on(CLOCK_MONOTONIC);
        in_hiccup(frame == 7 ? 60 * MILLISECOND : 0);
        tine_counter_add("bodies", frame);
        if (frame % 2 == 0) // The next beginning ends the others.
            tine_frame_end("render");
    }
    tine_counter_set("bodies", -1.5);
    pthread_t loader;
    pthread_create(&loader, NULL, load, NULL);
    pthread_join(loader, NULL);
    tine_task_begin("never ends");
    printf("inside %.9f\noutside %.9f\n", inside, outside);
}

static void alternate(long turns, long rounds)
{
    for (long i = 0; i < turns; i++) {
        tine_pause();
        tine_task_begin("paused");
        unwanted(rounds);
        tine_task_end();
        tine_resume();
        wanted(rounds);
    }
}

static void *churn(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        tine_task_begin("outer");
        tine_task_begin("inner");
        tine_task_end();
        tine_task_end();
    }
    return NULL;
}

static void crowd(long count)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, &count);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

#ifndef _WIN32
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number > 0;
}

static void fork_and_crash(void)
{
    tine_task_begin("parent");
    if (fork() == 0) {
        tine_task_begin("child");
        tine_task_end();
        tine_task_end();
        _exit(0);
    }
    wait(NULL);
    tine_task_end();
    kill(getpid(), SIGKILL);
}
#endif

static void collect_self(const char *knob)
{
#ifndef _WIN32
    signal(SIGCHLD, count_signal);
#endif
    CHECK(!tine_is_collecting() && tine_stop() == -1);
    CHECK(tine_start("hotspot", NULL, NULL) == -1 && strstr(tine_last_error(), "hotspots"));
    unwanted(20 * MILLISECOND);
    const char *const options[] = {"-start-paused", "-knob", knob, NULL};
    CHECK(tine_start(NULL, "first result", options) == 0 && tine_is_collecting());
    CHECK(tine_start(NULL, NULL, NULL) == -1 && strstr(tine_last_error(), "already"));
    unwanted(20 * MILLISECOND);
    tine_resume();
    tine_task_begin("own");
    wanted(100 * MILLISECOND);
    tine_task_end();
#ifndef _WIN32
    CHECK(wait(NULL) == -1 && errno == ECHILD);
#endif
    CHECK(tine_stop() == 0 && !tine_is_collecting());
    CHECK(strcmp(tine_last_result(), "first result") == 0);
    unwanted(20 * MILLISECOND);
    CHECK(tine_start(NULL, "first result", NULL) == -1 && strstr(tine_last_error(), "exists"));
    CHECK(tine_start("threading", NULL, options + 1) == 0); // The exit stops this one.
    tine_task_begin("second");
    tine_task_end();
#ifndef _WIN32
    CHECK(!signals);
#endif
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "marks") == 0)
        marks();
    else if (strcmp(mode, "alternate") == 0)
        alternate((long)argument(argc, argv, 2, 3), (long)argument(argc, argv, 3, MILLISECOND));
    else if (strcmp(mode, "crowd") == 0)
        crowd((long)argument(argc, argv, 2, 1000));
    else if (strcmp(mode, "self") == 0)
        collect_self(argv[2]);
    else if (strcmp(mode, "start") == 0)
        CHECK(tine_start(NULL, NULL, NULL) == 0);
#ifndef _WIN32
    else if (strcmp(mode, "crash") == 0)
        fork_and_crash();
#endif
    return 0;
}
