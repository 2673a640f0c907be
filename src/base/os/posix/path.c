#include "base/os/path.h"

bool tine_path_is_absolute(const char *path)
{
    return *path == '/';
}

char *tine_path_use_slashes(char *path)
{
    return path;
}
