#include "base/os/random.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

tine_error *tine_secret_make(tine_secret *out)
{
    uint64_t halves[2];
    if (getentropy(halves, sizeof halves) != 0)
        return tine_error_os(errno, "cannot get random bytes");
    snprintf(out->text, sizeof out->text, "%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
    return NULL;
}
