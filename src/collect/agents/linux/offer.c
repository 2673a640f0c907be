#include "collect/agents/offer.h"

#include "base/os/file.h"
#include "collect/agents/layout.h"
#include "collect/linux/proc.h"

#include <unistd.h>

tine_error *tine_agent_find(const char *name, const char *user, char **out)
{
    static const char *const folders[] = {"agents", "../lib/tine"};
    TINE_AUTO_FREE char *home = tine_proc_link("/proc/self/exe");
    char *slash = home ? strrchr(home, '/') : NULL;
    if (!slash)
        return tine_error_new(TINE_NOT_FOUND, "cannot find tine's own folder without /proc");
    *slash = '\0';
    for (size_t i = 0; i < TINE_COUNT(folders); i++) {
        TINE_AUTO_FREE char *path = tine_format("%s/%s/libtine_%s.so", home, folders[i], name);
        if (tine_file_examine(path).kind == TINE_FILE_REGULAR) {
            *out = TINE_TAKE(path);
            return NULL;
        }
    }
    return tine_error_remedy(tine_error_new(TINE_NOT_FOUND,
                                            "%s needs libtine_%s.so, which is not in %s/%s", user,
                                            name, home, folders[1]),
                             "install tine with cmake --install");
}

tine_error *tine_agent_offer(const char *variable, const char *path, enum tine_agent_place place)
{
    const char *separators = strcmp(variable, "LD_PRELOAD") == 0 ? ": " : ":";
    if (place != TINE_AGENT_ALONE && strpbrk(path, separators))
        return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED,
                                                "%s cannot hold %s, which it would split at '%c'",
                                                variable, path, *strpbrk(path, separators)),
                                 "install tine in a folder without that character in its path");
    const char *others = getenv(variable);
    TINE_AUTO_FREE char *value = place == TINE_AGENT_ALONE || !others || !*others ? tine_copy(path)
                                 : place == TINE_AGENT_FIRST ? tine_format("%s:%s", path, others)
                                                             : tine_format("%s:%s", others, path);
    setenv(variable, value, true);
    TINE_AUTO_FREE char *pid = tine_format("%d", getpid());
    setenv(TINE_CHANNEL_VARIABLE, pid, true);
    return NULL;
}

bool tine_agent_was_offered(void)
{
    const char *pid = getenv(TINE_CHANNEL_VARIABLE);
    return pid && strtol(pid, NULL, 10) == getpid();
}
