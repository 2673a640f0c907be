#include "base/os/file.h"
#include "collect/linux/proc.h"
#include "server/system.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    COMMAND_READ = 2 << 20,
    COMMAND_SHOWN = 1024
};

// NULL for a thread of the kernel, and for a process that has ended.
static json_t *describe(uint32_t pid)
{
    TINE_AUTO_FREE char *path = tine_format("/proc/%u/cmdline", pid);
    TINE_AUTO_BUFFER words = {0};
    TINE_AUTO(tine_error) err = tine_file_read(path, COMMAND_READ, &words);
    tine_proc_stat facts;
    struct stat status;
    if (err || !words.count || !tine_proc_read_stat(pid, 0, &facts) || stat(path, &status) != 0)
        return NULL;
    words.count = TINE_MIN(words.count - !words.items[words.count - 1], (size_t)COMMAND_SHOWN);
    TINE_EACH (byte, &words)
        *byte = *byte ? *byte : ' ';
    return json_pack("{sIsososb}", "pid", (json_int_t)pid, "name", tine_json_text(facts.name),
                     "command", tine_json_text(tine_buffer_string(&words)), "is_own",
                     status.st_uid == geteuid());
}

json_t *tine_machine_processes(void)
{
    TINE_AUTO_VEC tine_id_list pids = {0};
    tine_proc_processes(&pids);
    json_t *list = json_array();
    TINE_EACH (pid, &pids) {
        json_t *process = describe(*pid);
        if (process)
            json_array_append_new(list, process);
    }
    return list;
}

char *tine_machine_name(void)
{
    struct utsname names;
    return tine_copy(uname(&names) == 0 ? names.nodename : "");
}
