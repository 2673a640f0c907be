// Times builds. For source analysis it sends each program's text, and has the compiler keep lines.
#include "opencl/layer.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// PoCL drops the lines of a kernel that it optimises.
#define LINE_OPTIONS " -g -cl-opt-disable"

enum {
    MOST_DEVICES = 64
};

static size_t piece_size(const char **pieces, const size_t *sizes, cl_uint i)
{
    return sizes && sizes[i] ? sizes[i] : strlen(pieces[i]);
}

// For the caller to free. NULL if the arguments are for the runtime to refuse.
static char *join(cl_uint count, const char **pieces, const size_t *sizes, size_t *size)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!pieces || !pieces[i])
            return NULL;
        *size += piece_size(pieces, sizes, i);
    }
    char *text = *size ? malloc(*size) : NULL, *end = text;
    for (cl_uint i = 0; text && i < count; i++)
        end = mempcpy(end, pieces[i], piece_size(pieces, sizes, i));
    return text;
}

static void send_source(uint64_t hash, const char *text, size_t size)
{
    for (size_t offset = 0; offset < size; offset += TINE_GPU_SOURCE_PIECE) {
        size_t piece = TINE_MIN(size - offset, (size_t)TINE_GPU_SOURCE_PIECE);
        if (tine_agent_is_crowded())
            tine_agent_settle();
        tine_gpu_source_record *record =
            tine_agent_reserve(TINE_FAMILY_OPENCL, TINE_GPU_RECORD_SOURCE, sizeof *record + piece);
        if (!record)
            return;
        *record = (tine_gpu_source_record){hash, size, offset};
        memcpy(record->text, text + offset, piece);
        tine_agent_commit();
    }
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **pieces,
                                     const size_t *sizes, cl_int *status)
{
    cl_api_clCreateProgramWithSource create = tine_cl_next()->clCreateProgramWithSource;
    size_t size = 0;
    char *text = tine_cl_is_set(TINE_GPU_WANTS_SOURCE) ? join(count, pieces, sizes, &size) : NULL;
    if (!text)
        return create(context, count, pieces, sizes, status);
    unsigned long long hash = XXH64(text, size, 0);
    send_source(hash, text, size);
    char line[80];
    snprintf(line, sizeof line, "#line 1 \"" TINE_GPU_SOURCE_FOLDER "/" TINE_GPU_SOURCE_NAME "\"\n",
             hash);
    // A byte order mark may only come first.
    size_t mark = size > 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    cl_program program =
        create(context, 2, (const char *[]){line, text + mark}, (size_t[]){0, size - mark}, status);
    free(text);
    return program;
}

static bool is_for_cpus(cl_program program, cl_uint count, const cl_device_id *devices)
{
    cl_device_id all[MOST_DEVICES];
    size_t size = 0;
    if (!devices) {
        tine_cl_next()->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof all, all, &size);
        count = size <= sizeof all ? (cl_uint)(size / sizeof(void *)) : 0;
        devices = all;
    }
    for (cl_uint i = 0; i < count; i++)
        if (!tine_cl_is_cpu(devices[i]))
            return false;
    return count;
}

// For the caller to free. NULL to keep the program's own.
static char *options_with_lines(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options)
{
    char *changed = NULL;
    if (!tine_cl_is_set(TINE_GPU_WANTS_SOURCE) || !is_for_cpus(program, count, devices))
        return NULL;
    return asprintf(&changed, "%s" LINE_OPTIONS, options ? options : "") < 0 ? NULL : changed;
}

static void end_build(tine_cl_call *call, const char *name, char *changed_options)
{
    if (tine_cl_returned(call, CL_SUCCESS))
        tine_cl_send(call, name);
    free(changed_options);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    char *changed = options_with_lines(program, count, devices, options);
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_BUILD, NULL, NULL);
    cl_int status = tine_cl_next()->clBuildProgram(program, count, devices,
                                                   changed ? changed : options, notify, data);
    end_build(&call, __func__, changed);
    return status;
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, void (*notify)(cl_program, void *), void *data)
{
    char *changed = options_with_lines(program, count, devices, options);
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_BUILD, NULL, NULL);
    cl_int status =
        tine_cl_next()->clCompileProgram(program, count, devices, changed ? changed : options,
                                         header_count, headers, header_names, notify, data);
    end_build(&call, __func__, changed);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         void (*notify)(cl_program, void *), void *data, cl_int *status)
{
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_BUILD, NULL, NULL);
    cl_program program = tine_cl_next()->clLinkProgram(context, count, devices, options,
                                                       input_count, inputs, notify, data, status);
    end_build(&call, __func__, NULL);
    return program;
}
