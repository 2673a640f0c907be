#include "collect/linux/machine.h"

#include "base/map.h"
#include "base/text.h"
#include "collect/linux/proc.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

void tine_machine_cpus(tine_cpu_list *out)
{
    TINE_AUTO_FREE char *online = tine_proc_text("/sys/devices/system/cpu/online");
    tine_error_free(tine_cpu_list_parse(online ? online : "", out));
    for (long cpu = 0, count = out->count ? 0 : sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
        TINE_PUSH(out, (uint32_t)cpu);
}

static long read_topology(uint32_t cpu, const char *name)
{
    TINE_AUTO_FREE char *path = tine_format("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, name);
    return tine_proc_number(path, -1);
}

// On Arm, each cluster of a package may count its cores from 0.
static bool are_core_ids_distinct(const tine_cpu_list *cpus)
{
    TINE_AUTO_MAP first_siblings = {0};
    TINE_EACH (cpu, cpus) {
        uint32_t sibling = (uint32_t)read_topology(*cpu, "thread_siblings_list") + 2;
        if (tine_map_intern(&first_siblings, (uint64_t)read_topology(*cpu, "core_id"),
                            (uint32_t)read_topology(*cpu, "physical_package_id"),
                            sibling) != sibling)
            return false;
    }
    return true;
}

void tine_machine_record_cpus(const tine_cpu_list *cpus, tine_writer *writer)
{
    const char *naming = are_core_ids_distinct(cpus) ? "core_id" : "thread_siblings_list";
    TINE_EACH (cpu, cpus) {
        long core = read_topology(*cpu, naming),
             package = read_topology(*cpu, "physical_package_id");
        tine_writer_cpu(writer, &(tine_cpu){*cpu, core < 0 ? *cpu : (uint32_t)core,
                                            package < 0 ? 0 : (uint32_t)package});
    }
}

// The rest of the first line of a file that starts with `key`, without punctuation around it.
static const char *read_value(const char *path, const char *key, tine_arena *arena)
{
    FILE *file = fopen(path, "re");
    const char *found = NULL;
    for (char line[256]; file && !found && fgets(line, sizeof line, file);) {
        if (!tine_text_starts_with(line, key))
            continue;
        const char *value = line + strlen(key) + strspn(line + strlen(key), " \t:=\"");
        found = tine_arena_copy_bytes(arena, value, strcspn(value, "\"\n"));
    }
    if (file)
        fclose(file);
    return found;
}

void tine_machine_describe(tine_manifest *manifest)
{
    tine_arena *arena = &manifest->arena;
    struct utsname system = {0};
    uname(&system);
    const char *distribution = read_value("/etc/os-release", "PRETTY_NAME", arena);
    manifest->host = tine_arena_copy(arena, system.nodename);
    manifest->os = tine_arena_format(arena, "%s%sLinux %s", distribution ? distribution : "",
                                     distribution ? ", " : "", system.release);
    manifest->arch = tine_arena_copy(arena, system.machine);
    manifest->cpu_name = read_value("/proc/cpuinfo", "model name", arena);
}

void tine_machine_raise_limits(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK};
    for (size_t i = 0; i < TINE_COUNT(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}
