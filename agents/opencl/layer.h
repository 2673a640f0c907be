// The OpenCL agent stands between a program and the runtime: as a layer of the loader, or preloaded
// in front of a loader that has no layers. It defines the calls that it wraps under their own
// names.
#ifndef TINE_AGENTS_OPENCL_LAYER_H
#define TINE_AGENTS_OPENCL_LAYER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_API_ENTRY __attribute__((visibility("default")))

#include "channel/agent.h"
#include "collect/agents/gpu_records.h"

#include <CL/cl_layer.h>

// The calls of whatever comes after this agent.
const cl_icd_dispatch *tine_cl_next(void);

// A flag of the family's setting. None is set when no collector listens.
static inline bool tine_cl_is_set(unsigned flag)
{
    tine_cl_next();
    return tine_agent_is_heard() && (tine_agent_setting(TINE_FAMILY_OPENCL) & flag);
}

// Answers a clGet...Info call with `size` bytes.
cl_int tine_cl_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out);

// The device that a queue feeds; NULL if unknown.
cl_device_id tine_cl_device_of(cl_command_queue queue);
bool tine_cl_is_cpu(cl_device_id device);

// One call that is being recorded.
typedef struct {
    union {
        tine_gpu_call_record record;
        char room[sizeof(tine_gpu_call_record) + TINE_GPU_LONGEST_NAME];
    };
    bool is_recorded;
    cl_event *event, own_event; // Pass the first to the runtime.
} tine_cl_call;

// `event` is the program's argument. `queue` is NULL for a wait or a build.
void tine_cl_begin(tine_cl_call *call, enum tine_gpu_kind kind, cl_command_queue queue,
                   cl_event *event);
// Whether the call, which has just returned, is to be described and sent.
bool tine_cl_returned(tine_cl_call *call, cl_int status);
// `name` may be the record's own.
void tine_cl_send(tine_cl_call *call, const char *name);

#endif
