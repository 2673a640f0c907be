// Turns profiling on in every queue, and hides that from a program that did not ask for it.
#include "opencl/layer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 251,
    MOST_PROPERTIES = 32,
};

// Never freed: a later queue at the same address takes it over.
typedef struct queue_facts {
    struct queue_facts *next;
    cl_command_queue queue;
    cl_device_id device;
    bool hides_profiling;
    size_t count; // Of the properties that the program gave, with their final 0.
    cl_queue_properties given[MOST_PROPERTIES];
} queue_facts;

static queue_facts *buckets[BUCKETS];

static queue_facts *find(cl_command_queue queue)
{
    queue_facts *facts = __atomic_load_n(&buckets[(uintptr_t)queue % BUCKETS], __ATOMIC_ACQUIRE);
    while (facts && facts->queue != queue)
        facts = facts->next;
    return facts;
}

bool tine_cl_is_cpu(cl_device_id device)
{
    cl_device_type type = 0;
    tine_cl_next()->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    return type & CL_DEVICE_TYPE_CPU;
}

static void announce(cl_command_queue queue, cl_device_id device)
{
    union {
        tine_gpu_queue_record record;
        char room[sizeof(tine_gpu_queue_record) + TINE_GPU_LONGEST_NAME];
    } payload = {.room = {0}};
    payload.record.queue = (uintptr_t)queue;
    payload.record.device = (uintptr_t)device;
    payload.record.is_cpu = tine_cl_is_cpu(device);
    char *name = payload.record.device_name;
    tine_cl_next()->clGetDeviceInfo(device, CL_DEVICE_NAME, TINE_GPU_LONGEST_NAME - 1, name, NULL);
    tine_agent_send(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_QUEUE, &payload,
                    sizeof payload.record + strlen(name));
}

// NULL without memory.
static queue_facts *remember(cl_command_queue queue, cl_device_id device)
{
    announce(queue, device);
    queue_facts *facts = find(queue);
    if (!facts && (facts = calloc(1, sizeof *facts))) {
        queue_facts **bucket = &buckets[(uintptr_t)queue % BUCKETS];
        facts->queue = queue;
        while (!__atomic_compare_exchange_n(bucket, &facts->next, facts, false, __ATOMIC_RELEASE,
                                            __ATOMIC_RELAXED))
            continue;
    }
    if (facts) {
        facts->device = device;
        facts->hides_profiling = false;
        facts->count = 0;
    }
    return facts;
}

// A queue that an extension made is first seen here.
cl_device_id tine_cl_device_of(cl_command_queue queue)
{
    const queue_facts *facts = find(queue);
    cl_device_id device = facts ? facts->device : NULL;
    if (!facts && tine_cl_next()->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void *),
                                                        &device, NULL) == CL_SUCCESS)
        remember(queue, device);
    return device;
}

static bool needs_profiling(cl_command_queue_properties flags)
{
    return tine_cl_is_set(TINE_GPU_IS_ON) &&
           !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int *status)
{
    cl_api_clCreateCommandQueue create = tine_cl_next()->clCreateCommandQueue;
    cl_command_queue changed =
        needs_profiling(flags) ? create(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status)
                               : NULL;
    cl_command_queue queue = changed ? changed : create(context, device, flags, status);
    queue_facts *facts = queue ? remember(queue, device) : NULL;
    if (facts)
        facts->hides_profiling = changed;
    return queue;
}

// Copies `given` with profiling on, and counts it. False if it is to be left as it is.
static bool add_profiling(const cl_queue_properties *given, cl_queue_properties *to, size_t *count)
{
    size_t end = 0, flags_at = SIZE_MAX;
    for (; given && given[end]; end += 2) {
        if (end + 5 > MOST_PROPERTIES)
            return false;
        memcpy(&to[end], &given[end], 2 * sizeof *to);
        flags_at = given[end] == CL_QUEUE_PROPERTIES ? end : flags_at;
    }
    *count = given ? end + 1 : 0;
    if (flags_at == SIZE_MAX)
        to[flags_at = end] = CL_QUEUE_PROPERTIES;
    bool is_needed = needs_profiling(to[flags_at + 1]);
    to[flags_at + 1] |= CL_QUEUE_PROFILING_ENABLE;
    return is_needed;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *given,
                                                    cl_int *status)
{
    cl_api_clCreateCommandQueueWithProperties create =
        tine_cl_next()->clCreateCommandQueueWithProperties;
    cl_queue_properties properties[MOST_PROPERTIES] = {0};
    size_t count = 0;
    cl_command_queue changed = add_profiling(given, properties, &count)
                                   ? create(context, device, properties, status)
                                   : NULL;
    cl_command_queue queue = changed ? changed : create(context, device, given, status);
    queue_facts *facts = queue ? remember(queue, device) : NULL;
    if (facts && changed) {
        facts->hides_profiling = true;
        facts->count = count;
        if (given)
            memcpy(facts->given, given, count * sizeof *given);
    }
    return queue;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                             void *value, size_t *size_out)
{
    const cl_icd_dispatch *next = tine_cl_next();
    const queue_facts *facts = find(queue);
    bool hides = facts && facts->hides_profiling;
    if (hides && name == CL_QUEUE_PROPERTIES_ARRAY &&
        next->clGetCommandQueueInfo(queue, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return tine_cl_answer(facts->given, facts->count * sizeof *facts->given, room, value,
                              size_out);
    cl_int status = next->clGetCommandQueueInfo(queue, name, room, value, size_out);
    if (hides && name == CL_QUEUE_PROPERTIES && value && status == CL_SUCCESS)
        *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size_out)
{
    const cl_icd_dispatch *next = tine_cl_next();
    cl_command_queue queue = NULL;
    next->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void *), &queue, NULL);
    const queue_facts *facts = queue ? find(queue) : NULL;
    if (facts && facts->hides_profiling)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return next->clGetEventProfilingInfo(event, name, room, value, size_out);
}
