// Why the kernel refused to let us sample, and what changes that.
#ifndef TINE_COLLECT_LINUX_REFUSAL_H
#define TINE_COLLECT_LINUX_REFUSAL_H

#include "base/error.h"

// The settings that decide it.
typedef struct {
    long paranoid;   // kernel.perf_event_paranoid; TINE_NO_SETTING without perf_event.
    long yama;       // kernel.yama.ptrace_scope; 0 without Yama.
    bool has_filter; // A seccomp filter is on, as in a container.
    bool is_root;
} tine_restrictions;

enum {
    TINE_NO_SETTING = -100
};

tine_restrictions tine_restrictions_read(void);

// What was refused. `pid` is 0 for a target that we launch.
typedef struct {
    int errnum;
    uint32_t pid;
    bool is_others;  // The process belongs to another user, or has raised its privilege.
    uint32_t tracer; // The debugger that holds it; 0 if none does.
} tine_refusal;

tine_refusal tine_refusal_examine(int errnum, uint32_t pid);

tine_error *tine_refusal_of_perf(const tine_restrictions *rules, const tine_refusal *refusal);
tine_error *tine_refusal_of_system_wide(const tine_restrictions *rules,
                                        const tine_refusal *refusal);
tine_error *tine_refusal_of_ptrace(const tine_restrictions *rules, const tine_refusal *refusal);

#endif
