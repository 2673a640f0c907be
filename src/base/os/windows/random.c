#include "base/os/random.h"

#include "base/os/windows/api.h"

#include <bcrypt.h>
#include <inttypes.h>

tine_error *tine_secret_make(tine_secret *out)
{
    uint64_t halves[2];
    NTSTATUS status =
        BCryptGenRandom(NULL, (UCHAR *)halves, sizeof halves, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    if (status != 0)
        return tine_error_new(TINE_FAILED, "cannot get random bytes: status 0x%lx", status);
    snprintf(out->text, sizeof out->text, "%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
    return NULL;
}
