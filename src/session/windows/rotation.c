#include "session/rotation.h"

tine_error *tine_session_rotate(const tine_collect_request *request, const tine_rotation *rotation,
                                tine_collect_outcome *outcome)
{
    (void)request, (void)rotation;
    *outcome = (tine_collect_outcome){0};
    return tine_error_remedy(tine_error_new(TINE_UNSUPPORTED, "-rotate needs Linux"),
                             "repeat tine collect -target-pid PID -duration 60, and "
                             "tine export pprof");
}
