#include "binary/pe/libraries.h"

#include "base/os/file.h"
#include "base/strings.h"
#include "base/text.h"
#include "binary/installed.h"
#include "binary/pe/file.h"
#include "binary/windows_path.h"

enum {
    LIBRARY_LIMIT = 4096
};

static char *find_library(const char *folder, const char *name, tine_finder *finder)
{
    TINE_AUTO_FREE char *beside = tine_windows_join(folder, name);
    if (tine_file_examine(beside).kind == TINE_FILE_REGULAR)
        return TINE_TAKE(beside);
    TINE_AUTO_VEC tine_paths matches = {0};
    tine_finder_match_any_case(finder, name, &matches);
    char *found = matches.count ? tine_copy(matches.items[0]) : tine_installed_program(name);
    return found ? found : tine_copy(name);
}

static void add_imports(const char *path, const char *folder, tine_finder *finder,
                        tine_strings *seen, tine_text_list *to)
{
    TINE_AUTO_MAPPING file = {0};
    tine_error_free(tine_file_map(path, &file));
    TINE_AUTO(tine_pe) pe = tine_pe_over(file, TINE_PE_ON_DISK);
    TINE_AUTO_VEC tine_pe_symbols imports = {0};
    if (pe)
        tine_pe_imports(pe, &imports);
    TINE_EACH (import, &imports) {
        TINE_AUTO_FREE char *name = tine_windows_folded(import->library);
        size_t before = seen->texts.count;
        // An API set is no file, but a name that Windows gives to some of its own DLLs.
        if (tine_strings_intern(seen, name).index > before && to->count < LIBRARY_LIMIT &&
            tine_windows_is_plain_name(name) && !tine_text_starts_with(name, "api-ms-") &&
            !tine_text_starts_with(name, "ext-ms-"))
            TINE_PUSH(to, find_library(folder, import->library, finder));
    }
}

void tine_pe_libraries(const char *path, tine_finder *finder, tine_text_list *to)
{
    TINE_AUTO_STRINGS seen = {0};
    TINE_AUTO_FREE char *folder = tine_copy_bytes(path, (size_t)(tine_text_base_name(path) - path));
    size_t next = to->count;
    add_imports(path, folder, finder, &seen, to);
    for (; next < to->count; next++)
        if (tine_text_base_name(to->items[next]) != to->items[next])
            add_imports(to->items[next], folder, finder, &seen, to);
}
