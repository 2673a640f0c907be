// The input is an ELF file, whose every function is looked up. If PACKAGE_MARK is in it, what
// follows is that file's .dwp package.
#include "fuzz/fuzz.h"

#include "base/os/file.h"
#include "binary/binary.h"

#include <unistd.h>

#define PACKAGE_MARK "--package--"

static void look_up(tine_binary *binary, uint64_t offset)
{
    uint64_t address;
    tine_extent bounds;
    const tine_binary_frame *chain = NULL;
    if (!tine_binary_address(binary, offset, &address))
        return;
    size_t depth = tine_binary_lookup(binary, address, &chain);
    for (size_t i = 0; i < depth; i++)
        if (depth > TINE_INLINE_LIMIT || !*chain[i].function->name || !chain[i].file)
            abort();
    if (tine_binary_bounds(binary, address, &bounds) &&
        (address < bounds.start || address >= bounds.end))
        abort();
}

static char folder[] = "/tmp/tine-fuzz-XXXXXX";

static void remove_folder(void)
{
    tine_error_free(tine_folder_remove(folder));
}

// Returns the path that the module must have for its package to be found.
static const char *store_package(tine_bytes contents)
{
    static char *module, *package;
    if (!module) {
        if (!mkdtemp(folder))
            abort();
        atexit(remove_folder);
        module = tine_path_join(folder, "app");
        package = tine_path_join(folder, "app.dwp");
    }
    unlink(package);
    FILE *file = contents.size ? fopen(package, "w") : NULL;
    if (file) {
        fwrite(contents.data, 1, contents.size, file);
        fclose(file);
    }
    return module;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *mark = memmem(data, size, PACKAGE_MARK, strlen(PACKAGE_MARK));
    size_t own = mark ? (size_t)(mark - data) : size,
           rest = mark ? own + strlen(PACKAGE_MARK) : size;
    tine_module module = {TINE_MODULE_IMAGE,
                          .path = store_package((tine_bytes){data + rest, size - rest}),
                          .image = {data, own}};
    TINE_AUTO(tine_finder) finder = tine_finder_new(&(tine_finder_options){0});
    TINE_AUTO(tine_binary)
    binary = tine_binary_open(finder, &(tine_binary_request){.module = &module});
    const tine_segments *segments = tine_binary_segments(binary);
    for (size_t i = 0; i < segments->count && i < 2; i++)
        for (uint64_t at = 0; at < segments->items[i].size && at < 4096; at += 7)
            look_up(binary, segments->items[i].offset + at);
    tine_binary_survey(binary);
    return 0;
}
