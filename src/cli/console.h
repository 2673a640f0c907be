// Everything that tine itself prints. Messages go to standard error, escaped, after "tine: ".
#ifndef TINE_CLI_CONSOLE_H
#define TINE_CLI_CONSOLE_H

#include "base/cursor.h"
#include "base/progress.h"

// `name` starts each message. Quiet drops status lines and progress, but no warning or error.
void tine_console_configure(const char *name, bool is_quiet);

// Draws once a job has taken a second, if standard error is a terminal. Its notices are warnings.
tine_progress *tine_console_progress(void);
// Erases the progress line. Call it before printing by any other means than those below.
void tine_console_clear(void);

TINE_PRINTF(1, 2) void tine_console_status(const char *format, ...);
TINE_PRINTF(1, 2) void tine_console_warn(const char *format, ...);
void tine_console_error(const tine_error *err);

// Where a command's answer goes: a file, or standard output. The front end reports a failed write
// to standard output, so a command may also just print there.
typedef struct {
    FILE *file;
    const char *path;
} tine_output;

// A `path` of NULL or "-" is standard output. Open it late: this empties the file.
tine_error *tine_output_open(const char *path, tine_output *out);
// Returns `err` if there is one, or else any failure to write.
tine_error *tine_output_close(tine_output *output, tine_error *err);
// Opens, writes and closes.
tine_error *tine_output_write(const char *path, tine_bytes contents);

#endif
