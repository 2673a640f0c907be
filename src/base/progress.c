#include "base/progress.h"

tine_error *tine_progress_step(tine_progress *progress, const char *activity, uint64_t done,
                               uint64_t total)
{
    if (!progress || progress->step(progress, activity, done, total))
        return NULL;
    return tine_error_new(TINE_CANCELLED, "interrupted while %s", activity);
}

void tine_progress_notice(tine_progress *progress, const char *format, ...)
{
    if (!progress)
        return;
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    progress->notice(progress, text);
}
