#include "base/os/path.h"

#include "base/os/file.h"
#include "base/os/windows/api.h"
#include "base/text.h"

#include <ctype.h>

#define VERBATIM "\\\\?\\"

bool tine_path_is_absolute(const char *path)
{
    path += isalpha((unsigned char)*path) && path[1] == ':' ? 2 : 0;
    return tine_path_is_separator(*path);
}

bool tine_path_is_separator(char c)
{
    return c == '/' || c == '\\';
}

// No path has a quote of this kind in it.
char *tine_path_quoted(const char *path)
{
    return strpbrk(path, " &()[]{}^=;!'+,`#$") ? tine_format("\"%s\"", path) : tine_copy(path);
}

char *tine_path_use_slashes(char *path)
{
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

wchar_t *tine_wide_path(const char *path)
{
    TINE_AUTO_FREE wchar_t *given = tine_wide(path);
    DWORD room = GetFullPathNameW(given, 0, NULL, NULL);
    TINE_AUTO_FREE wchar_t *wide = tine_alloc((size_t)room + 1, sizeof *wide);
    if (GetFullPathNameW(given, room, wide, NULL) >= room)
        return TINE_TAKE(given);
    TINE_AUTO_FREE char *full = tine_narrow(wide);
    if (tine_text_starts_with(full, VERBATIM) || tine_text_starts_with(full, "\\\\.\\"))
        return TINE_TAKE(wide);
    TINE_AUTO_FREE char *verbatim = tine_text_starts_with(full, "\\\\")
                                        ? tine_format(VERBATIM "UNC%s", full + 1)
                                        : tine_format(VERBATIM "%s", full);
    return tine_wide(verbatim);
}

char *tine_handle_path(HANDLE file)
{
    DWORD room = GetFinalPathNameByHandleW(file, NULL, 0, VOLUME_NAME_DOS) + 1;
    TINE_AUTO_FREE wchar_t *wide = tine_alloc((size_t)room + 1, sizeof *wide);
    DWORD length = GetFinalPathNameByHandleW(file, wide, room, VOLUME_NAME_DOS);
    if (!length || length >= room)
        return NULL;
    TINE_AUTO_FREE char *path = tine_narrow(wide);
    if (tine_text_starts_with(path, VERBATIM "UNC\\"))
        return tine_format("\\%s", path + strlen(VERBATIM "UNC"));
    return tine_copy(path + (tine_text_starts_with(path, VERBATIM) ? strlen(VERBATIM) : 0));
}
