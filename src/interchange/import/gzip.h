#ifndef TINE_INTERCHANGE_IMPORT_GZIP_H
#define TINE_INTERCHANGE_IMPORT_GZIP_H

#include "base/buffer.h"
#include "base/progress.h"

bool tine_gzip_recognizes(tine_bytes input);

// Appends the contents, 2 GB at most. After TINE_CORRUPT, `to` has what came before the damage.
tine_error *tine_gzip_unpack(tine_bytes input, tine_progress *progress, tine_buffer *to);

#endif
