#include "collect/offers.h"

#include "collect/linux/refusal.h"
#include "collect/perf/events.h"
#include "collect/suspend/stop.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <sys/resource.h>
#include <unistd.h>

// Frees `err`.
static tine_offer lack(const char *name, enum tine_readiness readiness, tine_error *err,
                       tine_arena *arena)
{
    tine_offer offer = {name, readiness, tine_arena_copy(arena, err->cause),
                        tine_arena_copy(arena, err->remedy)};
    tine_error_free(err);
    return offer;
}

static tine_offer probe_perf(const tine_restrictions *rules, tine_arena *arena)
{
    const char *name = "perf_event";
    tine_refusal refusal = {.errnum = tine_perf_probe(0)};
    if (refusal.errnum)
        return lack(name, TINE_UNAVAILABLE, tine_refusal_of_perf(rules, &refusal), arena);
    bool has_kernel = !tine_perf_probe(TINE_PERF_KERNEL);
    const char *detail =
        tine_arena_format(arena, "%s; perf_event_paranoid is %ld, perf_event_max_sample_rate %ld",
                          has_kernel ? "user and kernel code" : "user code only", rules->paranoid,
                          tine_proc_number("/proc/sys/kernel/perf_event_max_sample_rate", 0));
    if (has_kernel)
        return (tine_offer){name, TINE_READY, detail, NULL};
    return (tine_offer){
        name, TINE_LIMITED, detail,
        "for kernel stacks use sudo, or run: sudo sysctl kernel.perf_event_paranoid=1"};
}

static tine_offer probe_system_wide(const tine_restrictions *rules, tine_arena *arena)
{
    const char *name = "system-wide sampling";
    tine_refusal refusal = {.errnum = tine_perf_probe(TINE_PERF_CPU_WIDE)};
    if (refusal.errnum)
        return lack(name, TINE_UNAVAILABLE, tine_refusal_of_system_wide(rules, &refusal), arena);
    return (tine_offer){name, TINE_READY, "timers can run on whole CPUs", NULL};
}

static tine_offer probe_locked_memory(const tine_restrictions *rules, tine_arena *arena)
{
    enum {
        ENOUGH_KB = 512
    };
    const char *name = "locked memory";
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (rules->is_root || rules->paranoid < 0 || limit.rlim_max == RLIM_INFINITY)
        return (tine_offer){name, TINE_READY, "no limit applies", NULL};
    long each = tine_proc_number("/proc/sys/kernel/perf_event_mlock_kb", 0) +
                (long)(limit.rlim_max >> 10) / sysconf(_SC_NPROCESSORS_ONLN);
    const char *detail = tine_arena_format(arena, "%ld KB for each CPU's buffers", each);
    if (each > ENOUGH_KB + ENOUGH_KB / 4)
        return (tine_offer){name, TINE_READY, detail, NULL};
    return (tine_offer){name, TINE_LIMITED, detail,
                        "to copy whole stacks, run: sudo sysctl kernel.perf_event_mlock_kb=8192"};
}

static tine_offer probe_pmu(const tine_restrictions *rules, tine_arena *arena)
{
    const char *name = "PMU";
    tine_refusal refusal = {.errnum = tine_perf_probe(TINE_PERF_CYCLES)};
    if (!refusal.errnum)
        return (tine_offer){name, TINE_READY, "hardware events can be counted", NULL};
    if (refusal.errnum != ENOENT && refusal.errnum != EOPNOTSUPP)
        return lack(name, TINE_UNAVAILABLE, tine_refusal_of_perf(rules, &refusal), arena);
    return (tine_offer){
        name, TINE_UNAVAILABLE,
        "the kernel sees no hardware counters, as in most virtual machines; hotspots needs none",
        "use a bare-metal machine, or pass the PMU through: qemu -cpu host,pmu=on"};
}

static tine_offer probe_ptrace(const tine_restrictions *rules, tine_arena *arena)
{
    const char *name = "ptrace";
    bool is_barred = rules->yama >= 3 || (!rules->is_root && rules->yama == 2);
    tine_refusal refusal = {.errnum = is_barred ? EPERM : tine_stop_probe((uint32_t)getpid())};
    if (refusal.errnum && !tine_proc_status((uint32_t)getpid(), "TracerPid:", 0))
        return lack(name, TINE_UNAVAILABLE, tine_refusal_of_ptrace(rules, &refusal), arena);
    if (rules->yama == 1 && !rules->is_root)
        return (tine_offer){name, TINE_LIMITED,
                            "only for programs that tine launches: kernel.yama.ptrace_scope is 1",
                            "to attach, run: sudo sysctl kernel.yama.ptrace_scope=0"};
    if (!tine_stop_restarts_calls)
        return (tine_offer){
            name, TINE_LIMITED,
            "on this architecture it can make the target's epoll_wait fail with EINTR",
            "accept that with -knob collector=ptrace"};
    return (tine_offer){name, TINE_READY, "programs can be launched and attached to", NULL};
}

static tine_offer probe_kernel_symbols(const tine_restrictions *rules, tine_arena *arena)
{
    (void)rules, (void)arena;
    const char *name = "kernel symbols";
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return (tine_offer){name, TINE_UNAVAILABLE, "/proc/kallsyms cannot be read",
                            "run outside the container, on a kernel built with CONFIG_KALLSYMS"};
    // The list may open with per-CPU offsets. Without the right, every address is 0.
    enum {
        LINES_TRIED = 20
    };
    bool has_addresses = false;
    char line[1024];
    for (int i = 0; i < LINES_TRIED && fgets(line, sizeof line, file); i++)
        has_addresses |= strtoull(line, NULL, 16) != 0;
    fclose(file);
    if (has_addresses)
        return (tine_offer){name, TINE_READY, "/proc/kallsyms shows addresses", NULL};
    return (tine_offer){name, TINE_UNAVAILABLE, "/proc/kallsyms hides its addresses from this user",
                        "run: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"};
}

static tine_offer probe_debuginfod(const tine_restrictions *rules, tine_arena *arena)
{
    (void)rules;
    const char *name = "debuginfod", *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers)
        return (tine_offer){name, TINE_UNAVAILABLE,
                            "no server is set, so debug information is never downloaded",
                            "run: export DEBUGINFOD_URLS=https://debuginfod.elfutils.org/"};
    if (!dlopen("libdebuginfod.so.1", RTLD_LAZY))
        return (tine_offer){name, TINE_UNAVAILABLE, "a server is set, but libdebuginfod is missing",
                            "run: sudo apt-get install libdebuginfod1"};
    return (tine_offer){name, TINE_READY,
                        tine_arena_format(arena, "set to %s (not contacted)", servers), NULL};
}

static tine_offer probe_gpu(const tine_restrictions *rules, tine_arena *arena)
{
    (void)rules;
    glob_t found = {0};
    glob("/dev/{dri/renderD*,nvidia[0-9]*,kfd}", GLOB_BRACE, NULL, &found);
    tine_offer offer = {"GPU", TINE_UNAVAILABLE,
                        "no device is under /dev; only the GPU analyses use one",
                        "in a container, pass one in: docker run --device /dev/dri"};
    if (found.gl_pathc && access(found.gl_pathv[0], R_OK | W_OK) == 0)
        offer = (tine_offer){"GPU", TINE_READY, tine_arena_copy(arena, found.gl_pathv[0]), NULL};
    else if (found.gl_pathc)
        offer =
            (tine_offer){"GPU", TINE_UNAVAILABLE,
                         tine_arena_format(arena, "this user cannot open %s", found.gl_pathv[0]),
                         "run: sudo usermod -aG render,video $USER"};
    globfree(&found);
    return offer;
}

void tine_offers_probe(tine_arena *arena, tine_offers *to)
{
    static tine_offer (*const probes[])(const tine_restrictions *, tine_arena *) = {
        probe_perf,   probe_system_wide,    probe_locked_memory, probe_pmu,
        probe_ptrace, probe_kernel_symbols, probe_debuginfod,    probe_gpu,
    };
    tine_restrictions rules = tine_restrictions_read();
    for (size_t i = 0; i < TINE_COUNT(probes); i++)
        TINE_PUSH(to, probes[i](&rules, arena));
}
