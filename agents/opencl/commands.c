// Sends each call when it returns, and a command's times when the runtime says that it has ended.
// A callback needs no reference to its event, so the program sees every count as it would be.
#include "opencl/layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static uint64_t begun, ended;

static void on_end(cl_event event, cl_int status, void *id)
{
    tine_gpu_done_record done = {.id = (uintptr_t)id,
                                 .outcome = status < 0 ? TINE_GPU_FAILED : TINE_GPU_TIMED};
    uint64_t *times[] = {&done.queued, &done.submitted, &done.started, &done.ended};
    for (unsigned i = 0; i < 4 && done.outcome == TINE_GPU_TIMED; i++)
        if (tine_cl_next()->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i,
                                                    sizeof(cl_ulong), times[i], NULL) != CL_SUCCESS)
            done.outcome = TINE_GPU_UNTIMED;
    tine_agent_send(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_DONE, &done, sizeof done);
    __atomic_add_fetch(&ended, 1, __ATOMIC_RELEASE);
}

// A runtime may tell the program that a command has ended just before it calls back.
static void await_callbacks(void)
{
    for (int i = 0; i < 50 && tine_agent_is_heard(); i++) {
        if (__atomic_load_n(&ended, __ATOMIC_ACQUIRE) >= __atomic_load_n(&begun, __ATOMIC_RELAXED))
            return;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void forget_parents_commands(void)
{
    ended = begun;
}

// At the first command, so that it runs before the runtime's own handlers.
static void prepare_for_exit(void)
{
    atexit(await_callbacks);
    pthread_atfork(NULL, NULL, forget_parents_commands);
}

void tine_cl_begin(tine_cl_call *call, enum tine_gpu_kind kind, cl_command_queue queue,
                   cl_event *event)
{
    call->is_recorded = tine_cl_is_set(TINE_GPU_IS_ON);
    call->event = call->is_recorded && !event ? &call->own_event : event;
    if (tine_agent_is_crowded())
        tine_agent_settle();
    call->record = (tine_gpu_call_record){.entered = tine_agent_now(),
                                          .queue = (uintptr_t)queue,
                                          .bytes = TINE_GPU_UNKNOWN,
                                          .local_memory = TINE_GPU_UNKNOWN,
                                          .private_memory = TINE_GPU_UNKNOWN,
                                          .kind = kind};
}

bool tine_cl_returned(tine_cl_call *call, cl_int status)
{
    call->record.left = tine_agent_now();
    return call->is_recorded && status == CL_SUCCESS;
}

void tine_cl_send(tine_cl_call *call, const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    tine_gpu_call_record *record = &call->record;
    size_t size = strlen(name);
    memmove(record->name, name, size);
    if (record->queue) {
        pthread_once(&once, prepare_for_exit);
        record->id = __atomic_add_fetch(&begun, 1, __ATOMIC_RELAXED);
    }
    tine_agent_send_with_stack(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_CALL, record,
                               sizeof *record + size);
    if (!record->queue)
        return;
    void *id = (void *)(uintptr_t)record->id; // NOLINT(performance-no-int-to-ptr)
    if (tine_cl_next()->clSetEventCallback(*call->event, CL_COMPLETE, on_end, id) != CL_SUCCESS)
        on_end(*call->event, CL_SUCCESS, id);
    if (call->event == &call->own_event)
        tine_cl_next()->clReleaseEvent(call->own_event);
}

cl_int clFinish(cl_command_queue queue)
{
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_WAIT, NULL, NULL);
    cl_int status = tine_cl_next()->clFinish(queue);
    if (tine_cl_returned(&call, CL_SUCCESS))
        tine_cl_send(&call, __func__);
    return status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_WAIT, NULL, NULL);
    cl_int status = tine_cl_next()->clWaitForEvents(count, events);
    if (tine_cl_returned(&call, CL_SUCCESS))
        tine_cl_send(&call, __func__);
    return status;
}
