// What the fuzz targets of PE files and PDBs share.
#ifndef TINE_TESTS_FUZZ_WINDOWS_MODULE_H
#define TINE_TESTS_FUZZ_WINDOWS_MODULE_H

#include "fuzz/fuzz.h"

#include "base/os/file.h"
#include "binary/code/slots.h"

static char folder[] = "/tmp/tine-fuzz-XXXXXX";

static inline void remove_folder(void)
{
    tine_error_free(tine_folder_remove(folder));
}

// Returns its path, which is the same at each call.
static inline const char *store_input(const char *name, const uint8_t *data, size_t size)
{
    static char *path;
    if (!path) {
        if (!mkdtemp(folder))
            abort();
        atexit(remove_folder);
        path = tine_path_join(folder, name);
        unsetenv("_NT_SYMBOL_PATH");
        unsetenv("_NT_ALT_SYMBOL_PATH");
    }
    remove(path);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    return path;
}

static inline void look_up(tine_binary *binary, uint64_t address)
{
    const tine_binary_frame *chain = NULL;
    size_t depth = tine_binary_lookup(binary, address, &chain);
    for (size_t i = 0; i < depth; i++) {
        if (depth > TINE_INLINE_LIMIT || !*chain[i].function->name || !chain[i].file)
            abort();
        tine_binary_fingerprint(binary, chain[i].file);
    }
    tine_extent bounds;
    if (tine_binary_bounds(binary, address, &bounds) &&
        (address < bounds.start || address >= bounds.end))
        abort();
}

static inline void look_up_code(tine_binary *binary)
{
    const tine_segments *segments = tine_binary_segments(binary);
    for (size_t i = 0; i < segments->count && i < 2; i++)
        for (uint64_t at = 0; at < segments->items[i].size && at < 1024; at += 5)
            look_up(binary, segments->items[i].address + at);
    tine_binary_survey(binary);
    tine_binary_status(binary);
}

#endif
