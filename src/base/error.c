#define TINE_DEFINES_ERRORS
#include "base/error.h"

#include <errno.h>
#include <string.h>

#define FORMAT_ARGUMENTS(format, text)     \
    do {                                   \
        va_list args;                      \
        va_start(args, format);            \
        text = tine_vformat(format, args); \
        va_end(args);                      \
    } while (0)

static enum tine_code code_of_errno(int errnum)
{
    switch (errnum) {
    case ENOENT:
    case ESRCH:
        return TINE_NOT_FOUND;
    case EEXIST:
        return TINE_EXISTS;
    case EACCES:
    case EPERM:
    case EROFS:
        return TINE_DENIED;
    case ENOSPC:
    case EFBIG:
    case EMFILE:
        return TINE_LIMIT;
    case ENOSYS:
        return TINE_UNSUPPORTED;
    default:
        return TINE_FAILED;
    }
}

tine_error *tine_error_new(enum tine_code code, const char *format, ...)
{
    tine_error *err = TINE_NEW(tine_error);
    err->code = code;
    FORMAT_ARGUMENTS(format, err->cause);
    return err;
}

tine_error *tine_error_os(int errnum, const char *format, ...)
{
    TINE_AUTO_FREE char *what = NULL;
    FORMAT_ARGUMENTS(format, what);
    return tine_error_new(code_of_errno(errnum), "%s: %s", what, strerror(errnum));
}

tine_error *tine_error_remedy(tine_error *err, const char *format, ...)
{
    char *previous = err->remedy; // The arguments may quote it.
    FORMAT_ARGUMENTS(format, err->remedy);
    free(previous);
    return err;
}

tine_error *tine_error_context(tine_error *err, const char *format, ...)
{
    TINE_AUTO_FREE char *context = NULL;
    FORMAT_ARGUMENTS(format, context);
    char *cause = tine_format("%s: %s", context, err->cause);
    free(err->cause);
    err->cause = cause;
    return err;
}

void tine_error_free(tine_error *err)
{
    if (!err)
        return;
    free(err->cause);
    free(err->remedy);
    free(err);
}
