#include "base/os/path.h"

#include "base/text.h"

bool tine_path_is_absolute(const char *path)
{
    return *path == '/';
}

bool tine_path_is_separator(char c)
{
    return c == '/';
}

char *tine_path_quoted(const char *path)
{
    return tine_text_quoted(path);
}

char *tine_path_use_slashes(char *path)
{
    return path;
}
