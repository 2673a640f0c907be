// The input is each kind of text that the collector reads from /proc or from the user.
#include "fuzz/fuzz.h"

#include "collect/cpu_list.h"
#include "collect/linux/cgroup.h"
#include "collect/linux/proc.h"
#include "collect/linux/quota.h"
#include "collect/waits/look.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO_FREE char *text = tine_copy_bytes(data, size);
    TINE_AUTO_VEC tine_cpu_list cpus = {0};
    tine_error_free(tine_cpu_list_parse(text, &cpus));
    tine_proc_parse_stat(text, &(tine_proc_stat){0});
    tine_look_parse(text, &(tine_look){0});
    free(tine_cgroup_container(text));
    tine_cgroup_holds(text, "/a/b");
    TINE_AUTO_TEXT_LIST folders = {0};
    tine_quota_folders(text, text, &folders);
    char *rest = text;
    for (tine_mapping mapping; tine_proc_next_mapping(&rest, &mapping);)
        if (!*mapping.path)
            abort();
    return 0;
}
