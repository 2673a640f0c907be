#include "collect/perf/allowance.h"

#include "base/os/file.h"
#include "collect/launcher.h"

#include <sys/resource.h>
#include <unistd.h>

// Even where nothing limits them, the rings of all of a host's ranks stay within about this.
#define HOST_LIMIT (UINT64_C(2) << 30)
#define LEAST_LIMIT (UINT64_C(8) << 20)

static uint64_t users_pool(void)
{
    enum {
        USUAL_KILOBYTES = 516,
        TEXT_LIMIT = 64
    };
    TINE_AUTO_BUFFER text = {0};
    TINE_AUTO(tine_error)
    err = tine_file_read("/proc/sys/kernel/perf_event_mlock_kb", TEXT_LIMIT, &text);
    uint64_t kilobytes = err ? USUAL_KILOBYTES : strtoull(tine_buffer_string(&text), NULL, 10);
    return (kilobytes << 10) * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

// The kernel charges a ring to the user's pool until that is empty, and only then to the process's
// own limit. So a rank can count on its share of the one or on all of the other, but not on both.
uint64_t tine_perf_allowance(void)
{
    bool is_rank = false;
    tine_rank_seat seat = {0};
    tine_error_free(tine_launcher_read(&is_rank, &seat));
    uint64_t ranks = seat.neighbours ? seat.neighbours : seat.count;
    struct rlimit own;
    if (ranks < 2 || getrlimit(RLIMIT_MEMLOCK, &own) != 0)
        return UINT64_MAX;
    uint64_t allowed = geteuid() ? TINE_MAX(users_pool() / ranks, own.rlim_cur) : UINT64_MAX;
    return TINE_MIN(allowed, TINE_MAX(HOST_LIMIT / ranks, LEAST_LIMIT));
}
