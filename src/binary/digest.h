// The checksums that compilers take of source files. The build links one system's library.
#ifndef TINE_BINARY_DIGEST_H
#define TINE_BINARY_DIGEST_H

#include "base/cursor.h"
#include "binary/provenance.h"

// The value of a fingerprint of that kind, which is one of a compiler's.
uint32_t tine_digest(enum tine_fingerprint_kind kind, tine_bytes text);

#endif
