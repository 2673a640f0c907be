// A result's log.txt: what the user was told while it was made.
#ifndef TINE_SESSION_LOG_H
#define TINE_SESSION_LOG_H

#include "base/os/file.h"
#include "base/progress.h"

typedef struct {
    tine_progress progress; // Passes everything on, and logs the notices.
    tine_progress *next;
    tine_appender *file;
} tine_log;

// `next` may be NULL. Nothing is written until the log is opened, or if it cannot be.
tine_log tine_log_make(tine_progress *next);
void tine_log_open(tine_log *log, const char *dir);
void tine_log_close(tine_log *log);

TINE_PRINTF(2, 3) void tine_log_write(tine_log *log, const char *format, ...);

#endif
