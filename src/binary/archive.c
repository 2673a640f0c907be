#include "binary/archive.h"

#include "base/os/file.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    ID_LIMIT = 64
};

char *tine_archive_folder(const char *binaries, const tine_module *module)
{
    TINE_AUTO_BUFFER key = {0};
    tine_bytes id = module->build_id;
    if (id.size)
        tine_text_hex(&key, (tine_bytes){id.data, TINE_MIN(id.size, ID_LIMIT)});
    else
        tine_buffer_printf(&key, "%" PRIu64 "-%" PRIu64, module->file_size, module->modified);
    return tine_path_join(binaries, tine_buffer_string(&key));
}

char *tine_archive_path(const char *folder, const char *name)
{
    tine_buffer path = {0};
    tine_buffer_puts(&path, folder);
    for (const char *part = name; *(part += strspn(part, "/\\:"));) {
        size_t size = strcspn(part, "/\\:");
        if (strspn(part, ".") < size) {
            tine_buffer_puts(&path, "/");
            tine_buffer_append(&path, part, size);
        }
        part += size;
    }
    return tine_buffer_finish(&path);
}

char *tine_archive_module_path(const char *binaries, const tine_module *module,
                               enum tine_file_role role, const char *path)
{
    TINE_AUTO_FREE char *folder = tine_archive_folder(binaries, module);
    if (role == TINE_ROLE_BINARY)
        return tine_archive_path(folder, tine_text_base_name(module->path));
    // A debug file may have the very path that the binary had, so it gets a folder of its own.
    TINE_AUTO_FREE char *debug_folder = tine_path_join(folder, "debug");
    return tine_archive_path(debug_folder, path);
}

tine_error *tine_archive_write(const char *path, tine_bytes contents)
{
    TINE_AUTO_FREE char *parent = tine_copy_bytes(path, (size_t)(strrchr(path, '/') - path));
    TINE_AUTO(tine_error) err = tine_folder_create(parent);
    return err && err->code != TINE_EXISTS ? TINE_TAKE(err) : tine_file_replace(path, contents);
}
