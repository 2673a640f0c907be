// matrix-opencl MODE [SIZE]: multiplies two matrices on the first OpenCL device, and checks the
// answer.
//
//   copying   sends both matrices again before each of many launches
//   waiting   sends them once, but launches a kernel for each few elements, and waits for each
//   batched   launches one kernel
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *source = "kernel void multiply(global const float *a, global const float *b,\n"
                            "                     global float *c, int n)\n"
                            "{\n"
                            "    int row = get_global_id(0) / n, column = get_global_id(0) % n;\n"
                            "    float sum = 0;\n"
                            "    for (int k = 0; k < n; k++)\n"
                            "        sum += a[row * n + k] * b[k * n + column];\n"
                            "    c[row * n + column] = sum;\n"
                            "}\n";

enum {
    FEW = 16
};

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffers[3];
static float *matrices[3];
static size_t n, bytes;

static void check(cl_int status, const char *step)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "matrix-opencl: cannot %s: OpenCL error %d\n", step, status);
    exit(1);
}

static void set_up(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "find a runtime");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "make a context");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the kernel");
    kernel = clCreateKernel(program, "multiply", NULL);
    for (cl_uint i = 0; i < 3; i++) {
        matrices[i] = malloc(bytes);
        check(matrices[i] ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "make a matrix");
        for (size_t j = 0; j < n * n; j++)
            matrices[i][j] = (float)((j + i) % 7);
        buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "make a buffer");
    }
    check(clSetKernelArg(kernel, 3, sizeof(cl_int), &(cl_int){(cl_int)n}), "pass the size");
}

static void send_inputs(void)
{
    for (int i = 0; i < 2; i++)
        check(
            clEnqueueWriteBuffer(queue, buffers[i], CL_FALSE, 0, bytes, matrices[i], 0, NULL, NULL),
            "send a matrix");
}

static void launch(size_t first, size_t count)
{
    check(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, &(size_t){FEW}, 0, NULL, NULL),
          "launch the kernel");
}

static void fetch_answer(void)
{
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, matrices[2], 0, NULL, NULL),
          "fetch the answer");
}

static void copying(void)
{
    size_t part = FEW;
    while (part * 64 <= n) // So that a large product still ends.
        part *= 2;
    for (size_t first = 0; first < n * n; first += part) {
        send_inputs();
        launch(first, part);
    }
    fetch_answer();
}

static void waiting(void)
{
    send_inputs();
    for (size_t first = 0; first < n * n; first += FEW) {
        launch(first, FEW);
        check(clFinish(queue), "wait");
    }
    fetch_answer();
}

static void batched(void)
{
    send_inputs();
    launch(0, n * n);
    fetch_answer();
}

static int is_correct(void)
{
    for (size_t i = 0; i < n * n; i += n + 1) {
        float sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += matrices[0][i / n * n + k] * matrices[1][k * n + i % n];
        if (sum != matrices[2][i])
            return 0;
    }
    return 1;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "batched";
    void (*multiply)(void) = strcmp(mode, "copying") == 0   ? copying
                             : strcmp(mode, "waiting") == 0 ? waiting
                             : strcmp(mode, "batched") == 0 ? batched
                                                            : NULL;
    n = argc > 2 ? strtoul(argv[2], NULL, 10) : 512;
    if (!multiply || !n || n % 128 || n > 8192) {
        fprintf(stderr, "usage: matrix-opencl copying|waiting|batched [SIZE]\n"
                        "SIZE is a multiple of 128, up to 8192\n");
        return 2;
    }
    bytes = n * n * sizeof(float);
    set_up();
    double start = now();
    multiply();
    printf("%s: %zu x %zu in %.3f s, %s\n", mode, n, n, now() - start,
           is_correct() ? "correct" : "WRONG");
    return !is_correct();
}
