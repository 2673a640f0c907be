#include "collect/command.h"

#include "base/os/file.h"
#include "trace/result_dir.h"

tine_error *tine_control_encode(enum tine_control_verb verb, const char *label, tine_buffer *to)
{
    if (label && strlen(label) > TINE_MARK_LABEL_LIMIT)
        return tine_error_new(TINE_USAGE, "a mark's label may have %d bytes at most",
                              TINE_MARK_LABEL_LIMIT);
    TINE_PUSH(to, (uint8_t)verb);
    tine_buffer_puts(to, label ? label : "");
    return NULL;
}

tine_error *tine_control_explain_silence(const char *dir)
{
    TINE_AUTO_FREE char *trace = tine_path_join(dir, TINE_TRACE_FILE);
    if (!tine_appender_is_active(trace))
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "no collection is running in %s", dir),
            "see what it holds: tine -report summary -r %s", dir);
    tine_error *err = tine_error_new(TINE_FAILED,
                                     "the collector of %s does not answer: it is finishing, "
                                     "stopped, or in another container or machine",
                                     dir);
    return tine_error_remedy(err, "give the command where the collector runs; if it was stopped "
                                  "with Ctrl-Z, continue it first");
}
