#include "collect/linux/backend.h"

static tine_error *open_sampler(tine_job *job, tine_sampler **out)
{
    (void)job, (void)out;
    return tine_error_new(TINE_UNSUPPORTED, "this version has no ptrace collector");
}

const tine_backend tine_backend_ptrace = {.name = "ptrace", .open = open_sampler};
