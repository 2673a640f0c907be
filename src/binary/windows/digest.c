#include "binary/digest.h"

#include "base/os/windows/api.h"

#include <bcrypt.h>

uint32_t tine_digest(enum tine_fingerprint_kind kind, tine_bytes text)
{
    const wchar_t *name = kind == TINE_FINGERPRINT_MD5    ? BCRYPT_MD5_ALGORITHM
                          : kind == TINE_FINGERPRINT_SHA1 ? BCRYPT_SHA1_ALGORITHM
                                                          : BCRYPT_SHA256_ALGORITHM;
    ULONG size = kind == TINE_FINGERPRINT_MD5 ? 16 : kind == TINE_FINGERPRINT_SHA1 ? 20 : 32;
    uint8_t digest[32] = {0};
    BCRYPT_ALG_HANDLE algorithm;
    if (BCRYPT_SUCCESS(BCryptOpenAlgorithmProvider(&algorithm, name, NULL, 0))) {
        BCryptHash(algorithm, NULL, 0, (PUCHAR)text.data, (ULONG)text.size, digest, size);
        BCryptCloseAlgorithmProvider(algorithm, 0);
    }
    uint32_t value;
    memcpy(&value, digest, sizeof value);
    return value;
}
