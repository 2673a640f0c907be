#include "binary/installed.h"

#include "base/os/windows/api.h"

// The caller frees it. NULL if Windows' own search finds no such file.
static char *search_for(const char *name, const wchar_t *ending)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide(name);
    DWORD size = SearchPathW(NULL, wide, ending, 0, NULL, NULL);
    TINE_AUTO_FREE wchar_t *path = tine_alloc(size + 1, sizeof *path);
    return size && SearchPathW(NULL, wide, ending, size, path, NULL) - 1 < size - 1
               ? tine_narrow(path)
               : NULL;
}

// ELF files alone are asked about, and Windows loads none.
void tine_installed_libraries(const char *path, tine_text_list *to)
{
    (void)path, (void)to;
}

char *tine_installed_program(const char *name)
{
    return search_for(name, L".exe");
}

// No package manager owns files here.
void tine_installed_debug_commands(const char *const *paths, size_t count, tine_arena *arena,
                                   const char **commands)
{
    (void)paths, (void)count, (void)arena, (void)commands;
}
