// The recorded kernel and its modules. Their frames can be named only from the running kernel, so
// only if that is the same one.
#ifndef TINE_INTERCHANGE_PERF_KERNEL_H
#define TINE_INTERCHANGE_PERF_KERNEL_H

#include "collect/linux/proc.h"
#include "interchange/perf/header.h"

typedef struct {
    uint64_t start, end;
    const char *path;
    bool is_program;   // BPF: `path` is its name.
    tine_module_id id; // None until a frame is in it.
} tine_kernel_part;

// Zeroed but for the first two, it is ready.
typedef struct {
    tine_writer *writer;
    tine_perf_header *header;

    const char *anchor; // A symbol whose address was recorded, such as "_text".
    uint64_t anchor_address;
    uint64_t start, end; // Of the image; both 0 if it was not recorded.
    tine_bytes build_id;
    tine_module_id image;
    uint64_t shift; // From recorded addresses in the image to those of this boot.

    TINE_VEC(tine_kernel_part) parts; // By address.
    tine_map frames;
    bool is_judged, is_running;
    char *loaded_modules;
    tine_bytes vdso;
} tine_perf_kernel;

void tine_perf_kernel_map(tine_perf_kernel *kernel, const tine_mapping *mapping);
void tine_perf_kernel_add_program(tine_perf_kernel *kernel, uint64_t start, uint64_t size,
                                  const char *name);

static inline tine_frame_id tine_perf_unmapped_frame(tine_writer *writer, uint64_t address)
{
    // Module 0 with offset 0 is how a reader knows a frame that damage took.
    return tine_writer_frame(writer, (tine_frame){.offset = address ? address : 1});
}

tine_frame_id tine_perf_kernel_frame(tine_perf_kernel *kernel, uint64_t address, bool is_return);
// Whether the recording was made on the kernel that runs now, in this boot or another.
bool tine_perf_kernel_is_running(tine_perf_kernel *kernel);
// The build id of its vdso, which the pipe form does not record. Empty unless it is running.
tine_bytes tine_perf_kernel_vdso(tine_perf_kernel *kernel);

void tine_perf_kernel_release(tine_perf_kernel *kernel);

#endif
