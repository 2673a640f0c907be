#include "binary/windows_path.h"

#include "base/os/file.h"

enum {
    NAME_LIMIT = 255
};

char *tine_windows_folded(const char *text)
{
    char *folded = tine_copy(text);
    for (char *at = folded; *at; at++)
        *at = tine_windows_fold(*at);
    return folded;
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

bool tine_windows_has_drive(const char *path)
{
    char letter = tine_windows_fold(*path);
    return letter >= 'a' && letter <= 'z' && path[1] == ':' && is_separator(path[2]);
}

bool tine_windows_is_remote(const char *path)
{
    if (!is_separator(path[0]) || !(is_separator(path[1]) || (path[1] == '?' && path[2] == '?')))
        return false;
    // \\?\C:\ is how a long local path is written. With ".." Windows could lead it elsewhere.
    return strncmp(path, "\\\\?\\", 4) != 0 || !tine_windows_has_drive(path + 4) ||
           strstr(path, "..");
}

static bool is_device(const char *name)
{
    static const char *const devices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
    TINE_AUTO_FREE char *stem = tine_windows_folded(name);
    stem[strcspn(stem, ". ")] = '\0';
    for (size_t i = 0; i < TINE_COUNT(devices); i++)
        if (strcmp(stem, devices[i]) == 0)
            return true;
    // Superscript digits, of two bytes, number ports too.
    return (strncmp(stem, "com", 3) == 0 || strncmp(stem, "lpt", 3) == 0) &&
           ((stem[3] >= '0' && stem[3] <= '9' && !stem[4]) ||
            (stem[3] == '\xc2' && stem[4] && !stem[5]));
}

bool tine_windows_is_plain_name(const char *name)
{
    size_t size = strlen(name);
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)name[i] < ' ' || strchr("/\\:*?\"<>|", name[i]))
            return false;
    return size && size <= NAME_LIMIT && !strchr(". ", name[size - 1]) && !is_device(name);
}

static char *join_part(const char *folder, const char *part)
{
    TINE_AUTO_FREE char *exact = tine_path_join(folder, part);
    TINE_AUTO_FREE char *wanted = tine_windows_folded(part);
    TINE_AUTO_TEXT_LIST names = {0};
    if (tine_file_examine(exact).kind == TINE_FILE_MISSING)
        tine_error_free(tine_folder_list(folder, &names));
    TINE_EACH (name, &names) {
        TINE_AUTO_FREE char *folded = tine_windows_folded(*name);
        if (strcmp(folded, wanted) == 0)
            return tine_path_join(folder, *name);
    }
    return TINE_TAKE(exact);
}

char *tine_windows_join(const char *folder, const char *relative)
{
    char *path = tine_copy(folder);
    for (const char *rest = relative; *rest; rest += *rest == '/') {
        TINE_AUTO_FREE char *part = tine_copy_bytes(rest, strcspn(rest, "/"));
        TINE_AUTO_FREE char *parent = path;
        path = join_part(parent, part);
        rest += strlen(part);
    }
    return path;
}
