// opencl MODE [COUNT]: uses the first OpenCL device in a way whose answer is known.
//
//   varied    every kind of queue and transfer. Lines that start with "time" are its own profiling;
//             the others are all that it can see of the runtime's state.
//   lines     a kernel that spends three quarters of its time on line 5, and the rest on line 7
//   stuck     exits with two commands that can never start
//   absent    asks for an accelerator
//   enqueue   prints the microseconds that COUNT launches take to give, and to give and end
//   sources   makes COUNT more programs, whose texts differ and have as many bytes as a third word
//   says
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "work.h"

#include <CL/cl.h>
#include <pthread.h>
#include <string.h>

static const char *source =
    "kernel void work(global uint *out, local uint *scratch, uint rounds)\n"
    "{\n"
    "    uint x = scratch[0] = get_global_id(0);\n"
    "\n"
    "    for (uint i = 0; i < 3 * rounds; i++) x = (x ^ x >> 7) * 2654435761u + 1;\n"
    "\n"
    "    for (uint i = 0; i < rounds; i++) x = (x ^ x >> 9) * 2246822519u + 1;\n"
    "    out[get_global_id(0)] = x;\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_mem buffer;
static char host[1 << 16];

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : (fputs(#call "\n", stderr), exit(1)))

static cl_kernel make_kernel(cl_uint rounds)
{
    cl_kernel kernel = clCreateKernel(program, "work", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, 256, NULL));
    CHECK(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    return kernel;
}

OWN_FRAME static void launch(cl_command_queue queue, cl_kernel kernel, size_t size, cl_event after,
                             cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &(size_t){8}, after != NULL,
                                 after ? &after : NULL, event));
}

OWN_FRAME static void *time_launches(void *size)
{
    enum {
        LAUNCHES = 10
    };
    cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, properties, NULL);
    cl_kernel kernel = make_kernel(5000);
    cl_event events[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++)
        launch(queue, kernel, *(size_t *)size, NULL, &events[i]);
    CHECK(clWaitForEvents(LAUNCHES, events));
    cl_ulong total = 0, start, end;
    for (int i = 0; i < LAUNCHES; i++, total += end - start) {
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, 8, &start, NULL));
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 8, &end, NULL));
    }
    printf("time %zu %.9f\n", *(size_t *)size, (double)total / 1e9);
    return NULL;
}

static void show_state(cl_command_queue queue)
{
    cl_queue_properties flags = 1234, array[8] = {0};
    size_t size = 1234;
    cl_event event;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int status =
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof array, array, &size);
    printf("flags %lu, array %d %zu %lu %lu\n", flags, status, size, array[0], array[1]);
    CHECK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 100, 0, NULL, &event));
    CHECK(clFinish(queue));
    printf("profiling %d, bad read %d\n",
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &(cl_ulong){0}, NULL),
           clEnqueueReadBuffer(queue, buffer, CL_TRUE, sizeof host, 1, host, 0, NULL, NULL));
}

OWN_FRAME static void move_data(cl_command_queue queue)
{
    const size_t origin[3] = {0}, region[] = {10, 3, 1};
    cl_mem image = clCreateImage(
        context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
        &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 4},
        NULL, NULL);
    for (int i = 0; i < 3; i++)
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1000, host, 0, NULL, NULL));
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4096, 700, 0, NULL, NULL));
    CHECK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host,
                                  0, NULL, NULL));
    void *map = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, buffer, map, 0, NULL, NULL));
    cl_kernel kernel = make_kernel(10);
    for (int i = 0; i < 7; i++)
        launch(queue, kernel, 16, NULL, NULL);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 0, NULL, NULL));
    printf("answer %u %u\n", (unsigned char)host[5], (unsigned char)host[61]);
}

static void varied(cl_command_queue queue)
{
    show_state(queue);
    show_state(clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    show_state(clCreateCommandQueueWithProperties(
        context, device,
        (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
        NULL));
    move_data(queue);
    pthread_t other;
    pthread_create(&other, NULL, time_launches, &(size_t){64});
    time_launches(&(size_t){128});
    pthread_join(other, NULL);
}

// The launches wait behind a gate, so that the device does not compete with the giving.
static void enqueue(cl_command_queue queue, int count)
{
    enum {
        BATCH = 200
    };
    cl_kernel kernel = make_kernel(0);
    launch(queue, kernel, 8, NULL, NULL);
    CHECK(clFinish(queue));
    double giving = 0, start = seconds_on(CLOCK_MONOTONIC);
    for (int done = 0; done < count; done += BATCH) {
        cl_event gate = clCreateUserEvent(context, NULL);
        giving -= seconds_on(CLOCK_MONOTONIC);
        for (int i = 0; i < BATCH; i++)
            launch(queue, kernel, 8, i ? NULL : gate, NULL);
        giving += seconds_on(CLOCK_MONOTONIC);
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clFinish(queue));
    }
    printf("%f %f\n", 1e6 * giving / count, 1e6 * (seconds_on(CLOCK_MONOTONIC) - start) / count);
}

static void make_sources(int count, size_t size)
{
    char *text = malloc(size);
    if (!text)
        exit(1);
    memset(text, ' ', size);
    for (int i = 0; i < count; i++) {
        text[snprintf(text, size, "// %d", i)] = '\n';
        CHECK(clReleaseProgram(
            clCreateProgramWithSource(context, 1, (const char *[]){text}, &size, NULL)));
    }
    free(text);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(
        platform, strcmp(mode, "absent") == 0 ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU, 1,
        &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (strcmp(mode, "sources") == 0) {
        make_sources((int)argument(argc, argv, 2, 1), (size_t)argument(argc, argv, 3, 16));
        return 0;
    }
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    if (strcmp(mode, "varied") == 0) {
        varied(queue);
    } else if (strcmp(mode, "lines") == 0) {
        launch(queue, make_kernel(500000), 64, NULL, NULL);
        CHECK(clFinish(queue));
    } else if (strcmp(mode, "stuck") == 0) {
        launch(queue, make_kernel(1), 8, clCreateUserEvent(context, NULL), NULL);
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1000, host, 0, NULL, NULL));
    } else {
        enqueue(queue, (int)argument(argc, argv, 2, 1000));
    }
    return 0;
}
