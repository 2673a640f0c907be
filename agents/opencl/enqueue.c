// The calls that give a device work: what kind each is, and how many bytes it moves.
#include "opencl/layer.h"

// Every such call ends with these parameters.
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event

#define BEGIN(function, kind, ...)            \
    tine_cl_call call;                        \
    tine_cl_begin(&call, kind, queue, event); \
    cl_int status = tine_cl_next()->function(queue, __VA_ARGS__, wait_count, wait_list, call.event)

// `bytes` is evaluated only once the runtime has accepted the arguments.
#define TRANSFER(function, kind, is_blocking, bytes, ...)           \
    BEGIN(function, kind, __VA_ARGS__);                             \
    if (tine_cl_returned(&call, status))                            \
        send_transfer(&call, queue, #function, is_blocking, bytes); \
    return status

static void send_transfer(tine_cl_call *call, cl_command_queue queue, const char *name,
                          bool is_blocking, uint64_t bytes)
{
    tine_cl_device_of(queue);
    call->record.is_blocking = is_blocking;
    call->record.bytes = bytes;
    tine_cl_send(call, name);
}

static uint64_t volume(const size_t *region)
{
    return (uint64_t)region[0] * region[1] * region[2];
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t size = 0;
    tine_cl_next()->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof size, &size, NULL);
    return size ? size * volume(region) : TINE_GPU_UNKNOWN;
}

static uint64_t object_bytes(cl_uint count, const cl_mem *objects)
{
    uint64_t sum = 0;
    for (size_t i = 0, size = 0; i < count; i++, sum += size)
        if (tine_cl_next()->clGetMemObjectInfo(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL))
            return TINE_GPU_UNKNOWN;
    return sum;
}

static void send_kernel(tine_cl_call *call, cl_command_queue queue, cl_kernel kernel)
{
    const cl_icd_dispatch *next = tine_cl_next();
    tine_gpu_call_record *record = &call->record;
    cl_device_id device = tine_cl_device_of(queue);
    next->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong),
                                   &record->local_memory, NULL);
    next->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong),
                                   &record->private_memory, NULL);
    cl_int status = next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, TINE_GPU_LONGEST_NAME,
                                          record->name, NULL);
    tine_cl_send(call, status == CL_SUCCESS ? record->name : "[Name too long]");
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              EVENTS)
{
    BEGIN(clEnqueueNDRangeKernel, TINE_GPU_KERNEL, kernel, dimensions, offset, global, local);
    if (!tine_cl_returned(&call, status))
        return status;
    for (cl_uint i = 0; i < dimensions && i < 3; i++) {
        call.record.global[i] = global ? global[i] : 0;
        call.record.local[i] = local ? local[i] : 0;
    }
    send_kernel(&call, queue, kernel);
    return status;
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, EVENTS)
{
    BEGIN(clEnqueueTask, TINE_GPU_KERNEL, kernel);
    call.record.global[0] = call.record.local[0] = 1;
    if (tine_cl_returned(&call, status))
        send_kernel(&call, queue, kernel);
    return status;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                             size_t size, cl_uint count, const cl_mem *objects, const void **places,
                             EVENTS)
{
    TRANSFER(clEnqueueNativeKernel, TINE_GPU_KERNEL, false, TINE_GPU_UNKNOWN, function, arguments,
             size, count, objects, places);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *to, EVENTS)
{
    TRANSFER(clEnqueueReadBuffer, TINE_GPU_TO_HOST, blocks, size, buffer, blocks, offset, size, to);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *from, EVENTS)
{
    TRANSFER(clEnqueueWriteBuffer, TINE_GPU_TO_DEVICE, blocks, size, buffer, blocks, offset, size,
             from);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, EVENTS)
{
    TRANSFER(clEnqueueCopyBuffer, TINE_GPU_ON_DEVICE, false, size, from, to, from_offset, to_offset,
             size);
}

#define RECTANGLE                                                                             \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row_pitch, \
        size_t slice_pitch, size_t other_row_pitch, size_t other_slice_pitch
#define PASS_RECTANGLE \
    origin, other_origin, region, row_pitch, slice_pitch, other_row_pitch, other_slice_pitch

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, RECTANGLE,
                               void *to, EVENTS)
{
    TRANSFER(clEnqueueReadBufferRect, TINE_GPU_TO_HOST, blocks, volume(region), buffer, blocks,
             PASS_RECTANGLE, to);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, RECTANGLE,
                                const void *from, EVENTS)
{
    TRANSFER(clEnqueueWriteBufferRect, TINE_GPU_TO_DEVICE, blocks, volume(region), buffer, blocks,
             PASS_RECTANGLE, from);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE, EVENTS)
{
    TRANSFER(clEnqueueCopyBufferRect, TINE_GPU_ON_DEVICE, false, volume(region), from, to,
             PASS_RECTANGLE);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *to, EVENTS)
{
    TRANSFER(clEnqueueReadImage, TINE_GPU_TO_HOST, blocks, image_bytes(image, region), image,
             blocks, origin, region, row_pitch, slice_pitch, to);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                           const size_t *origin, const size_t *region, size_t row_pitch,
                           size_t slice_pitch, const void *from, EVENTS)
{
    TRANSFER(clEnqueueWriteImage, TINE_GPU_TO_DEVICE, blocks, image_bytes(image, region), image,
             blocks, origin, region, row_pitch, slice_pitch, from);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *region, EVENTS)
{
    TRANSFER(clEnqueueCopyImage, TINE_GPU_ON_DEVICE, false, image_bytes(from, region), from, to,
             from_origin, to_origin, region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset, EVENTS)
{
    TRANSFER(clEnqueueCopyImageToBuffer, TINE_GPU_ON_DEVICE, false, image_bytes(image, region),
             image, buffer, origin, region, offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region, EVENTS)
{
    TRANSFER(clEnqueueCopyBufferToImage, TINE_GPU_ON_DEVICE, false, image_bytes(image, region),
             buffer, image, offset, origin, region);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, EVENTS)
{
    TRANSFER(clEnqueueFillBuffer, TINE_GPU_ON_DEVICE, false, size, buffer, pattern, pattern_size,
             offset, size);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *region, EVENTS)
{
    TRANSFER(clEnqueueFillImage, TINE_GPU_ON_DEVICE, false, image_bytes(image, region), image,
             colour, origin, region);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, EVENTS, cl_int *status_out)
{
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_SHARED, queue, event);
    void *mapped = tine_cl_next()->clEnqueueMapBuffer(
        queue, buffer, blocks, flags, offset, size, wait_count, wait_list, call.event, status_out);
    if (tine_cl_returned(&call, mapped ? CL_SUCCESS : CL_MAP_FAILURE))
        send_transfer(&call, queue, __func__, blocks, size);
    return mapped;
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, EVENTS, cl_int *status_out)
{
    tine_cl_call call;
    tine_cl_begin(&call, TINE_GPU_SHARED, queue, event);
    void *mapped = tine_cl_next()->clEnqueueMapImage(queue, image, blocks, flags, origin, region,
                                                     row_pitch, slice_pitch, wait_count, wait_list,
                                                     call.event, status_out);
    if (tine_cl_returned(&call, mapped ? CL_SUCCESS : CL_MAP_FAILURE))
        send_transfer(&call, queue, __func__, blocks, image_bytes(image, region));
    return mapped;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem object, void *mapped, EVENTS)
{
    TRANSFER(clEnqueueUnmapMemObject, TINE_GPU_SHARED, false, TINE_GPU_UNKNOWN, object, mapped);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, EVENTS)
{
    TRANSFER(clEnqueueMigrateMemObjects, TINE_GPU_SHARED, false, object_bytes(count, objects),
             count, objects, flags);
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                          size_t size, EVENTS)
{
    TRANSFER(clEnqueueSVMMemcpy, TINE_GPU_SHARED, blocks, size, blocks, to, from, size);
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern,
                           size_t pattern_size, size_t size, EVENTS)
{
    TRANSFER(clEnqueueSVMMemFill, TINE_GPU_ON_DEVICE, false, size, to, pattern, pattern_size, size);
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *shared,
                       size_t size, EVENTS)
{
    TRANSFER(clEnqueueSVMMap, TINE_GPU_SHARED, blocks, size, blocks, flags, shared, size);
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *shared, EVENTS)
{
    TRANSFER(clEnqueueSVMUnmap, TINE_GPU_SHARED, false, TINE_GPU_UNKNOWN, shared);
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **shared,
                              const size_t *sizes, cl_mem_migration_flags flags, EVENTS)
{
    TRANSFER(clEnqueueSVMMigrateMem, TINE_GPU_SHARED, false, TINE_GPU_UNKNOWN, count, shared, sizes,
             flags);
}
