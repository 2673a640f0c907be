// How the agent gets between the program and the runtime.
#include "opencl/layer.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

// clang-format off
#define WRAPPED(ROW) \
    ROW(clGetDeviceIDs) ROW(clCreateContextFromType) \
    ROW(clCreateCommandQueue) ROW(clCreateCommandQueueWithProperties) \
    ROW(clGetCommandQueueInfo) ROW(clGetEventProfilingInfo) \
    ROW(clCreateProgramWithSource) ROW(clBuildProgram) ROW(clCompileProgram) ROW(clLinkProgram) \
    ROW(clFinish) ROW(clWaitForEvents) \
    ROW(clEnqueueNDRangeKernel) ROW(clEnqueueTask) ROW(clEnqueueNativeKernel) \
    ROW(clEnqueueReadBuffer) ROW(clEnqueueWriteBuffer) ROW(clEnqueueCopyBuffer) \
    ROW(clEnqueueReadBufferRect) ROW(clEnqueueWriteBufferRect) ROW(clEnqueueCopyBufferRect) \
    ROW(clEnqueueReadImage) ROW(clEnqueueWriteImage) ROW(clEnqueueCopyImage) \
    ROW(clEnqueueCopyImageToBuffer) ROW(clEnqueueCopyBufferToImage) \
    ROW(clEnqueueFillBuffer) ROW(clEnqueueFillImage) \
    ROW(clEnqueueMapBuffer) ROW(clEnqueueMapImage) ROW(clEnqueueUnmapMemObject) \
    ROW(clEnqueueMigrateMemObjects) ROW(clEnqueueSVMMemcpy) ROW(clEnqueueSVMMemFill) \
    ROW(clEnqueueSVMMap) ROW(clEnqueueSVMUnmap) ROW(clEnqueueSVMMigrateMem)
#define ONLY_CALLED(ROW) \
    ROW(clGetDeviceInfo) ROW(clGetEventInfo) ROW(clSetEventCallback) ROW(clReleaseEvent) \
    ROW(clGetKernelInfo) ROW(clGetKernelWorkGroupInfo) ROW(clGetProgramInfo) \
    ROW(clGetImageInfo) ROW(clGetMemObjectInfo)
// clang-format on

static cl_icd_dispatch next, own;
static bool is_layer;

static void start(void)
{
    if (!is_layer) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
        loader = loader ? loader : RTLD_NEXT;
#define FIND(name) *(void **)&next.name = dlsym(loader, #name);
        WRAPPED(FIND)
        ONLY_CALLED(FIND)
    }
    if (tine_agent_connect())
        tine_agent_send(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_LOADED, NULL, 0);
}

const cl_icd_dispatch *tine_cl_next(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return &next;
}

cl_int tine_cl_answer(const void *answer, size_t size, size_t room, void *value, size_t *size_out)
{
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answer, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size_out)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name == CL_LAYER_API_VERSION)
        return tine_cl_answer(&version, sizeof version, room, value, size_out);
    return name == CL_LAYER_NAME ? tine_cl_answer("tine", sizeof "tine", room, value, size_out)
                                 : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    // A second loader in the process keeps its calls to itself, as there is room for one `next`.
    if (!target || !count_out || !table_out || is_layer)
        return CL_INVALID_VALUE;
    size_t size = TINE_MIN(count * sizeof(void *), sizeof next);
    memcpy(&next, target, size);
    is_layer = true;
    own = next;
    if (tine_cl_is_set(TINE_GPU_IS_ON)) {
#define WRAP(name) own.name = next.name ? (name) : NULL;
        WRAPPED(WRAP)
    }
    *count_out = (cl_uint)(size / sizeof(void *));
    *table_out = &own;
    return CL_SUCCESS;
}

static void note_search(cl_int status)
{
    if (status == CL_DEVICE_NOT_FOUND || status == CL_DEVICE_NOT_AVAILABLE)
        tine_agent_send(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_NO_DEVICE, NULL, 0);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    cl_int status = tine_cl_next()->clGetDeviceIDs(platform, type, room, devices, count);
    note_search(status);
    return status;
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   void (*notify)(const char *, const void *, size_t, void *),
                                   void *data, cl_int *status_out)
{
    cl_int status = CL_SUCCESS;
    cl_context context =
        tine_cl_next()->clCreateContextFromType(properties, type, notify, data, &status);
    note_search(status);
    if (status_out)
        *status_out = status;
    return context;
}
