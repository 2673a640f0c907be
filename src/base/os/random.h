// Secrets from the system's random source.
#ifndef TINE_BASE_OS_RANDOM_H
#define TINE_BASE_OS_RANDOM_H

#include "base/error.h"

// 128 bits, in hexadecimal.
typedef struct {
    char text[33];
} tine_secret;

tine_error *tine_secret_make(tine_secret *out);

#endif
