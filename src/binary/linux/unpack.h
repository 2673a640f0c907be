// The compressions that ELF files use. Each gives bytes for the caller to free, or none on damage.
#ifndef TINE_BINARY_LINUX_UNPACK_H
#define TINE_BINARY_LINUX_UNPACK_H

#include "base/cursor.h"

// `size` is what the file says the result has, and is checked.
tine_bytes tine_unpack_zlib(tine_bytes packed, uint64_t size);
tine_bytes tine_unpack_zstd(tine_bytes packed, uint64_t size);
tine_bytes tine_unpack_xz(tine_bytes packed);

#endif
