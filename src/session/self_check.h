// Finds out what works on this machine, by trying it.
#ifndef TINE_SESSION_SELF_CHECK_H
#define TINE_SESSION_SELF_CHECK_H

#include "base/progress.h"
#include "collect/offers.h"

typedef struct {
    tine_offers machine;
    tine_offers analyses; // Each as it runs by default, then with the fallback collector.
    bool has_passed;      // Hotspots works, and nothing is broken.
    const char *log;      // Its path.
    tine_arena arena;
} tine_self_check;

// `arguments`, which end with NULL, make this very program call tine_workload_run(). `out` starts
// zeroed; release it after an error too.
tine_error *tine_self_check_run(char *const *arguments, tine_progress *progress,
                                tine_self_check *out);
void tine_self_check_release(tine_self_check *check);

// For each system's half: writes the machine's offers to a new log in `folder`.
tine_error *tine_self_check_start_log(tine_self_check *check, const char *folder);

#endif
