#include "remote/relay.h"

tine_error *tine_relay_run(tine_relay_job *job)
{
    (void)job;
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED, "the other end of -target-system must run Linux"),
        "run tine collect on this machine itself");
}
