#include "session/known_gpu.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#define CALL(function) ((__typeof__(function) *)dlsym(loader, #function))

void tine_known_gpu_run(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    if (!loader || CALL(clGetPlatformIDs)(TINE_COUNT(platforms), platforms, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; !device && i < TINE_MIN(count, TINE_COUNT(platforms)); i++)
        CALL(clGetDeviceIDs)(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    if (!device)
        return;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueue)(context, device, 0, NULL);
    cl_mem buffer = CALL(clCreateBuffer)(context, 0, TINE_KNOWN_GPU_BYTES, NULL, NULL);
    TINE_AUTO_FREE void *zeros = tine_alloc(TINE_KNOWN_GPU_BYTES, 1);
    __auto_type write = CALL(clEnqueueWriteBuffer);
    for (int i = 0; i < TINE_KNOWN_GPU_WRITES; i++)
        write(queue, buffer, CL_TRUE, 0, TINE_KNOWN_GPU_BYTES, zeros, 0, NULL, NULL);
    CALL(clReleaseMemObject)(buffer);
    CALL(clReleaseCommandQueue)(queue);
    CALL(clReleaseContext)(context);
}
