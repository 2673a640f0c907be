#include "collect/linux/proc.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

char *tine_proc_text(const char *path_format, ...)
{
    enum {
        SIZE_LIMIT = 256 << 20
    };
    va_list args;
    va_start(args, path_format);
    TINE_AUTO_FREE char *path = tine_vformat(path_format, args);
    va_end(args);
    TINE_AUTO_BUFFER text = {0};
    TINE_AUTO(tine_error) err = tine_file_read(path, SIZE_LIMIT, &text);
    if (text.count && text.items[text.count - 1] == '\n')
        text.count--;
    return err ? NULL : tine_buffer_finish(&text);
}

char *tine_proc_link(const char *path_format, ...)
{
    va_list args;
    va_start(args, path_format);
    TINE_AUTO_FREE char *path = tine_vformat(path_format, args);
    va_end(args);
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size < 0 ? NULL : tine_copy_bytes(target, (size_t)size);
}

long tine_proc_number(const char *path, long fallback)
{
    TINE_AUTO_FREE char *text = tine_proc_text("%s", path);
    return text && *text ? strtol(text, NULL, 10) : fallback;
}

static void list_numbers(const char *folder, tine_id_list *to)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_error_free(tine_folder_list(folder, &names));
    uint64_t id;
    TINE_EACH (name, &names)
        if (tine_text_to_integer(*name, &id))
            TINE_PUSH(to, (uint32_t)id);
}

void tine_proc_processes(tine_id_list *to)
{
    list_numbers("/proc", to);
}

void tine_proc_own_descriptors(tine_id_list *to)
{
    list_numbers("/proc/self/fd", to);
}

void tine_proc_threads(uint32_t pid, tine_id_list *to)
{
    TINE_AUTO_FREE char *folder = tine_format("/proc/%u/task", pid);
    list_numbers(folder, to);
}

bool tine_proc_parse_stat(const char *text, tine_proc_stat *out)
{
    // The numbers of the fields in proc(5).
    enum {
        PARENT = 4,
        GROUP,
        USER = 14,
        SYSTEM,
        CHILDREN_USER,
        CHILDREN_SYSTEM,
        CPU = 39
    };
    // The name may hold anything, brackets too; nothing after it does.
    const char *open = strchr(text, '('), *close = strrchr(text, ')');
    if (!open || !close || close < open || strlen(close) < 3)
        return false;
    uint64_t fields[CPU + 1] = {0};
    const char *at = close + 3;
    for (size_t i = PARENT; i <= CPU; i++) {
        char *end;
        fields[i] = strtoull(at, &end, 10);
        if (end == at)
            return false;
        at = end;
    }
    uint64_t tick = TINE_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *out = (tine_proc_stat){
        .state = close[2],
        .parent = (uint32_t)fields[PARENT],
        .group = (uint32_t)fields[GROUP],
        .cpu = (uint32_t)fields[CPU],
        .user = fields[USER] * tick,
        .system = fields[SYSTEM] * tick,
        .children_user = fields[CHILDREN_USER] * tick,
        .children_system = fields[CHILDREN_SYSTEM] * tick,
    };
    memcpy(out->name, open + 1, TINE_MIN((size_t)(close - open - 1), sizeof out->name - 1));
    return true;
}

bool tine_proc_read_stat(uint32_t pid, uint32_t tid, tine_proc_stat *out)
{
    TINE_AUTO_FREE char *text = tid ? tine_proc_text("/proc/%u/task/%u/stat", pid, tid)
                                    : tine_proc_text("/proc/%u/stat", pid);
    return text && tine_proc_parse_stat(text, out);
}

long tine_proc_status(uint32_t tid, const char *field, long fallback)
{
    TINE_AUTO_FREE char *text = tine_proc_text("/proc/%u/status", tid);
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (tine_text_starts_with(line, field) && strchr(line, '\t'))
            return strtol(strrchr(line, '\t'), NULL, 10);
    return fallback;
}

// The kernel writes a newline in a path as \012, and every other byte as it is.
static void restore_newlines(char *path)
{
    for (char *at = path; (at = strstr(at, "\\012")); at++) {
        *at = '\n';
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
}

static bool next_mapping(char **text, bool takes_data, tine_mapping *out)
{
    for (char *line; (line = strsep(text, "\n"));) {
        tine_mapping found = {0};
        char permissions[5] = "";
        unsigned major, minor;
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                   &found.start, &found.end, permissions, &found.offset, &major, &minor,
                   &found.inode, &path_at) < 7 ||
            (permissions[2] != 'x' && !(takes_data && permissions[0] == 'r')))
            continue;
        restore_newlines(line + path_at);
        found.path = line[path_at] ? line + path_at : "//anon";
        found.device = makedev(major, minor);
        *out = found;
        return true;
    }
    return false;
}

bool tine_proc_next_mapping(char **text, tine_mapping *out)
{
    return next_mapping(text, false, out);
}

bool tine_proc_next_any_mapping(char **text, tine_mapping *out)
{
    return next_mapping(text, true, out);
}

char *tine_proc_maps(uint32_t pid, uint32_t *tid)
{
    TINE_AUTO_VEC tine_id_list threads = {0};
    TINE_PUSH(&threads, pid);
    for (size_t i = 0; i < threads.count; i++) {
        TINE_AUTO_FREE char *maps = tine_proc_text("/proc/%u/maps", threads.items[i]);
        *tid = threads.items[i];
        if (maps && *maps)
            return TINE_TAKE(maps);
        if (maps && i == 0) // A first thread that has exited shows no mappings.
            tine_proc_threads(pid, &threads);
    }
    return NULL;
}

size_t tine_proc_read_memory(uint32_t tid, uint64_t address, void *to, size_t size)
{
    struct iovec local = {to, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);
    // Some seccomp filters allow ptrace, and with it this file, but not the faster call.
    if (got < 0 && (errno == EPERM || errno == ENOSYS)) {
        TINE_AUTO_FREE char *path = tine_format("/proc/%u/mem", tid);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        got = fd < 0 ? -1 : pread(fd, to, size, (off_t)address);
        if (fd >= 0)
            close(fd);
    }
    return got < 0 ? 0 : (size_t)got;
}
