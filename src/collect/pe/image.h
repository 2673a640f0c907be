// A copy of a loaded program or DLL, whose pages are fetched when they are first needed. Copying
// from the process leaves the file free to be rebuilt, and works for one that has been deleted.
#ifndef TINE_COLLECT_PE_IMAGE_H
#define TINE_COLLECT_PE_IMAGE_H

#include "binary/pe/file.h"
#include "binary/pe/frames.h"

// Processes that have loaded the same file may share one. Threads may not.
typedef struct {
    tine_pe *pe;
    uint8_t *bytes;
    bool *has_page;
    tine_pe_symbols exports; // By address. Empty unless `has_system_calls`.
    bool has_system_calls;
    tine_pe_frames *frames; // For x86; NULL without a PDB. The image frees it.
} tine_image;

typedef struct tine_pe_space tine_pe_space;

// An image in one process.
typedef struct {
    tine_pe_space *space;
    tine_image *image; // NULL for generated code.
    uint64_t base;     // 0 for generated code.
    tine_module_id module;
} tine_pe_place;

// One process's memory.
struct tine_pe_space {
    bool (*read)(tine_pe_space *self, uint64_t address, void *to, size_t size);
    // False if `address` is in neither an image nor generated code.
    bool (*find)(tine_pe_space *self, uint64_t address, tine_pe_place *out);
};

// NULL unless there are headers at `base`. It has only those, and its identity.
tine_image *tine_image_read(tine_pe_space *space, uint64_t base);
// Accepts NULL.
void tine_image_free(tine_image *image);
TINE_DEFINE_AUTO(tine_image)

// Fetches what walks need. `has_system_calls` is for ntdll.dll and win32u.dll.
void tine_image_prepare(const tine_pe_place *place, bool has_system_calls);
// Up to `size` bytes: fewer at the end of the image, and none if they cannot be read.
tine_cursor tine_image_at(const tine_pe_place *place, uint64_t rva, size_t size);

// The export that starts the function around `rva`, in an image with system calls; else NULL.
const char *tine_image_export(const tine_pe_place *place, uint32_t rva);
// The call that returns to `rva`, without its "Nt": "DelayExecution". NULL if none does.
const char *tine_image_system_call(const tine_pe_place *place, uint32_t rva);

#endif
