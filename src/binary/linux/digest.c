#include "binary/digest.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#define DIGEST(context_type, algorithm, text, to)                  \
    do {                                                           \
        context_type context;                                      \
        algorithm##Init(&context);                                 \
        if ((text).size)                                           \
            algorithm##Update(&context, (text).data, (text).size); \
        algorithm##Final(to, &context);                            \
    } while (0)

uint32_t tine_digest(enum tine_fingerprint_kind kind, tine_bytes text)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (kind == TINE_FINGERPRINT_MD5)
        DIGEST(MD5_CTX, MD5, text, digest);
    else if (kind == TINE_FINGERPRINT_SHA1)
        DIGEST(SHA1_CTX, SHA1, text, digest);
    else
        DIGEST(SHA2_CTX, SHA256, text, digest);
    uint32_t value;
    memcpy(&value, digest, sizeof value);
    return value;
}
