// The kernel would follow an absolute link from our own root, and openat2() gives no path back.
#include "binary/linux/root.h"

#include "base/buffer.h"

#include <limits.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 // The kernel's.
};

char *tine_root_resolve(const char *root, const char *path)
{
    TINE_AUTO_BUFFER done = {0};
    TINE_AUTO_FREE char *rest = tine_copy(path);
    tine_buffer_puts(&done, root);
    size_t floor = done.count, links = 0;
    for (const char *part = rest; *(part += strspn(part, "/"));) {
        size_t size = strcspn(part, "/"), parent = done.count;
        if (size <= 2 && strspn(part, ".") == size) {
            while (size == 2 && done.count > floor && done.items[--done.count] != '/')
                continue;
            part += size;
            continue;
        }
        tine_buffer_puts(&done, "/");
        tine_buffer_append(&done, part, size);
        part += size;
        char target[PATH_MAX];
        ssize_t length = readlink(tine_buffer_string(&done), target, sizeof target);
        if (length <= 0)
            continue;
        if (++links > LINK_LIMIT)
            return NULL;
        done.count = *target == '/' ? floor : parent;
        char *followed = tine_format("%.*s%s", (int)length, target, part);
        free(rest);
        part = rest = followed;
    }
    return tine_copy(tine_buffer_string(&done) + floor);
}
