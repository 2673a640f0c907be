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

static bool go_on(tine_progress *self, const char *activity, uint64_t done, uint64_t total)
{
    (void)self, (void)activity, (void)done, (void)total;
    return true;
}

static void keep_notice(tine_progress *self, const char *text)
{
    tine_text_list *notices = ((tine_notice_list *)self)->notices;
    TINE_EACH (known, notices)
        if (strcmp(*known, text) == 0)
            return;
    TINE_PUSH(notices, tine_copy(text));
}

tine_notice_list tine_notice_list_over(tine_text_list *notices)
{
    return (tine_notice_list){{go_on, keep_notice}, notices};
}
