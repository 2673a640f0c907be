// The code in the target's processes. A DLL is found when a stack first leads into it, so there is
// no need to be the target's debugger.
#ifndef TINE_COLLECT_WINDOWS_SPACES_H
#define TINE_COLLECT_WINDOWS_SPACES_H

#include "base/os/windows/api.h"
#include "collect/pe/image.h"
#include "trace/writer.h"

typedef struct {
    char *path;
    tine_image *image;
    tine_module_id module;
} tine_known_image;

// Those of all processes. Set `writer` in a zeroed one.
typedef struct {
    tine_writer *writer;
    TINE_VEC(tine_known_image) known;
} tine_images;
void tine_images_release(tine_images *images);

typedef struct {
    tine_pe_place place;
    wchar_t *device_path;
    uint64_t checked; // When it was last seen to be there.
    bool is_lasting;  // A part of Windows, which programs seldom unload.
} tine_mapping;

typedef struct {
    tine_pe_space space;
    tine_images *images;
    HANDLE process;
    uint64_t now; // The owner sets this before each walk.
    TINE_VEC(tine_mapping) mappings;
    tine_module_id generated;
} tine_space;

// Borrows both. The process needs PROCESS_QUERY_INFORMATION and PROCESS_VM_READ.
void tine_space_init(tine_space *space, tine_images *images, HANDLE process);
void tine_space_release(tine_space *space);

#endif
