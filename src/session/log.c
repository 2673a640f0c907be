#include "session/log.h"

#include "base/text.h"
#include "trace/result_dir.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool pass_step(tine_progress *self, const char *activity, uint64_t done, uint64_t total)
{
    tine_progress *next = ((tine_log *)self)->next;
    return !next || next->step(next, activity, done, total);
}

static void pass_notice(tine_progress *self, const char *text)
{
    tine_log *log = (tine_log *)self;
    tine_log_write(log, "%s", text);
    tine_progress_notice(log->next, "%s", text);
}

tine_log tine_log_make(tine_progress *next)
{
    return (tine_log){.progress = {pass_step, pass_notice}, .next = next};
}

void tine_log_open(tine_log *log, const char *dir)
{
    TINE_AUTO_FREE char *path = tine_path_join(dir, TINE_LOG_FILE);
    tine_error_free(tine_appender_create(path, &log->file));
}

void tine_log_close(tine_log *log)
{
    tine_appender_free(TINE_TAKE(log->file));
}

void tine_log_write(tine_log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    TINE_AUTO_BUFFER line = {0};
    tine_text_escape(&line, text);
    TINE_PUSH(&line, '\n');
    pthread_mutex_lock(&lock);
    if (log->file)
        tine_error_free(tine_appender_write(log->file, tine_buffer_bytes(&line)));
    pthread_mutex_unlock(&lock);
}
