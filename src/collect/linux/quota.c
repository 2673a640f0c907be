#include "collect/linux/quota.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "collect/linux/proc.h"

static bool lists_cpu(const char *list)
{
    TINE_AUTO_FREE char *padded = tine_format(",%s,", list);
    return strstr(padded, ",cpu,");
}

// A version 1 hierarchy that has the controller takes it from version 2.
static char *find_path(const char *listing, bool *is_version_1)
{
    TINE_AUTO_FREE char *lines = tine_copy(listing);
    const char *path = NULL;
    *is_version_1 = false;
    for (char *rest = lines, *line; !*is_version_1 && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || (*is_version_1 = lists_cpu(controllers))))
            path = line;
    }
    return tine_copy(path);
}

// mountinfo writes a space as \040.
static void unescape(char *text)
{
    char *to = text;
    for (; *text; text++) {
        bool is_code = *text == '\\' && strspn(text + 1, "01234567") >= 3;
        *to++ = (char)(is_code ? (text[1] & 3) << 6 | (text[2] & 7) << 3 | (text[3] & 7) : *text);
        text += is_code ? 3 : 0;
    }
    *to = '\0';
}

// In a container the mount's root is the container's own cgroup.
static bool add_folders(const char *path, const char *root, const char *point, tine_text_list *to)
{
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, hidden) != 0 || (path[hidden] && path[hidden] != '/') ||
        tine_text_starts_with(path + hidden, "/.."))
        return false;
    const char *below = path + hidden;
    for (size_t size = strlen(below); size > 1; size--)
        if (!below[size] || below[size] == '/')
            TINE_PUSH(to, tine_format("%s%.*s", point, (int)size, below));
    TINE_PUSH(to, tine_copy(point));
    return true;
}

void tine_quota_folders(const char *listing, const char *mounts, tine_text_list *to)
{
    bool is_version_1;
    TINE_AUTO_FREE char *path = find_path(listing, &is_version_1);
    TINE_AUTO_FREE char *lines = tine_copy(mounts);
    for (char *rest = lines, *line; path && (line = strsep(&rest, "\n"));) {
        // ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS
        char *fields[5], *tail = strstr(line, " - ");
        if (!tail)
            continue;
        *tail = '\0';
        tail += strlen(" - ");
        for (size_t i = 0; i < TINE_COUNT(fields); i++)
            fields[i] = strsep(&line, " ");
        const char *type = strsep(&tail, " ");
        strsep(&tail, " ");
        if (!fields[4] || !tail || strcmp(type, is_version_1 ? "cgroup" : "cgroup2") != 0 ||
            (is_version_1 && !lists_cpu(tail)))
            continue;
        unescape(fields[3]);
        unescape(fields[4]);
        if (add_folders(path, fields[3], fields[4], to))
            return;
    }
}

// 0 for no text, for "max" and for -1.
static uint64_t leading_number(const char *text)
{
    return text && *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : 0;
}

static uint64_t statistic(const char *text, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = text; at && (at = strstr(at, name)); at += size)
        if ((at == text || at[-1] == '\n') && at[size] == ' ')
            return leading_number(at + size + 1);
    return 0;
}

bool tine_quota_read(const char *folder, tine_cpu_quota *out)
{
    TINE_AUTO_FREE char *both = tine_proc_text("%s/cpu.max", folder);
    TINE_AUTO_FREE char *quota = both ? NULL : tine_proc_text("%s/cpu.cfs_quota_us", folder);
    TINE_AUTO_FREE char *period = both ? NULL : tine_proc_text("%s/cpu.cfs_period_us", folder);
    const char *space = both ? strchr(both, ' ') : NULL;
    out->quota = leading_number(both ? both : quota) * TINE_MICROSECOND;
    out->period = leading_number(space ? space + 1 : period) * TINE_MICROSECOND;
    TINE_AUTO_FREE char *counts =
        out->quota && out->period ? tine_proc_text("%s/cpu.stat", folder) : NULL;
    out->periods = statistic(counts, "nr_periods");
    out->throttled_periods = statistic(counts, "nr_throttled");
    out->throttled = both ? statistic(counts, "throttled_usec") * TINE_MICROSECOND
                          : statistic(counts, "throttled_time");
    return counts;
}
