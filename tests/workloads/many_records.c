// many_records MODE COUNT: gives a collector COUNT tasks, locks or OpenCL calls to record.
#define CL_TARGET_OPENCL_VERSION 300
#include <tine.h>

#include "work.h"

#include <CL/cl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Lets a collector that shares the CPU catch up.
static void rest_now_and_then(long round, long period, unsigned milliseconds)
{
    if (round % period == 0)
        usleep(1000 * milliseconds);
}

static void mark_tasks(long count)
{
    for (long i = 0; i < count; i++) {
        tine_task_begin("t");
        tine_task_end();
        rest_now_and_then(i, 1 << 14, 10);
    }
}

static int *words;
static long word_count;

static void *take_turns(void *is_second)
{
    for (long i = is_second != NULL; i < word_count; i += 2) {
        while (i && !__atomic_load_n(&words[i], __ATOMIC_ACQUIRE))
            syscall(SYS_futex, &words[i], FUTEX_WAIT_PRIVATE, 0, NULL);
        rest_now_and_then(i, 1 << 9, 2);
        __atomic_store_n(&words[i + 1], 1, __ATOMIC_RELEASE);
        syscall(SYS_futex, &words[i + 1], FUTEX_WAKE_PRIVATE, 1);
    }
    return NULL;
}

// Batch threads on one CPU do not preempt each other, so each turn is waited for.
static void wait_on_words(long count)
{
    words = calloc((size_t)count + 1, sizeof *words);
    word_count = count;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    pthread_t second;
    pthread_create(&second, NULL, take_turns, words);
    take_turns(NULL);
    pthread_join(second, NULL);
}

static void wait_for_device(long count)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL))
        exit(1);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    for (long i = 0; i < count; i++) {
        clFinish(queue);
        rest_now_and_then(i, 1 << 13, 10);
    }
}

int main(int argc, char **argv)
{
    long count = (long)argument(argc, argv, 2, 0);
    if (strcmp(argv[1], "tasks") == 0)
        mark_tasks(count);
    else if (strcmp(argv[1], "locks") == 0)
        wait_on_words(count);
    else
        wait_for_device(count);
    return 0;
}
