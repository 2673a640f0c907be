#include "collect/linux/cgroup.h"

#include "base/text.h"
#include "collect/linux/proc.h"

#include <unistd.h>

char *tine_cgroup_container(const char *listing)
{
    enum {
        ID_DIGITS = 64
    };
    static const char *const name_prefixes[] = {"/lxc.payload.", "/lxc/",
                                                "/machine.slice/machine-"};
    const char *id = NULL;
    for (const char *at = listing; *at; at++) {
        size_t digits = strspn(at, "0123456789abcdef");
        if (digits == ID_DIGITS)
            id = at; // The last is the innermost.
        at += digits ? digits - 1 : 0;
    }
    if (id)
        return tine_copy_bytes(id, ID_DIGITS);
    for (size_t i = 0; i < TINE_COUNT(name_prefixes); i++) {
        const char *found = strstr(listing, name_prefixes[i]);
        if (!found)
            continue;
        found += strlen(name_prefixes[i]);
        char *name = tine_copy_bytes(found, strcspn(found, "/\n"));
        if (tine_text_ends_with(name, ".scope"))
            name[strlen(name) - strlen(".scope")] = '\0';
        return name;
    }
    return NULL;
}

bool tine_cgroup_holds(const char *listing, const char *path)
{
    size_t size = strlen(path);
    while (size && path[size - 1] == '/')
        size--;
    for (const char *at = listing; (at = strstr(at, ":/")); at += strcspn(at, "\n")) {
        at++;
        if (strncmp(at, path, size) == 0 && strchr("/\n", at[size]))
            return true;
    }
    return false;
}

char *tine_process_container(uint32_t pid)
{
    TINE_AUTO_FREE char *listing = tine_proc_text("/proc/%u/cgroup", pid);
    char *container = listing ? tine_cgroup_container(listing) : NULL;
    if (container)
        return container;
    TINE_AUTO_FREE char *own = tine_proc_link("/proc/self/ns/pid");
    TINE_AUTO_FREE char *theirs = tine_proc_link("/proc/%u/ns/pid", pid);
    return own && theirs && strcmp(own, theirs) != 0 ? TINE_TAKE(theirs) : NULL;
}
