// Bytes or text being built, in the encodings that cursor.h reads. A zeroed buffer is empty.
#ifndef TINE_BASE_BUFFER_H
#define TINE_BASE_BUFFER_H

#include "base/cursor.h"
#include "base/vec.h"

typedef TINE_VEC(uint8_t) tine_buffer;
#define TINE_AUTO_BUFFER TINE_AUTO_VEC tine_buffer

static inline tine_bytes tine_buffer_bytes(const tine_buffer *buffer)
{
    return (tine_bytes){buffer->items, buffer->count};
}

void tine_buffer_append(tine_buffer *buffer, const void *bytes, size_t size);
// The low `size` bytes of `value`.
void tine_buffer_le(tine_buffer *buffer, uint64_t value, size_t size);
void tine_buffer_varint(tine_buffer *buffer, uint64_t value);
// A difference modulo 2^64, short when it is near zero on either side.
void tine_buffer_zigzag(tine_buffer *buffer, uint64_t difference);
// A varint size, then the bytes.
void tine_buffer_blob(tine_buffer *buffer, tine_bytes bytes);
// The string and its NUL. NULL counts as empty.
void tine_buffer_text(tine_buffer *buffer, const char *text);

// These two append text without a NUL.
void tine_buffer_puts(tine_buffer *buffer, const char *text);
TINE_PRINTF(2, 3) void tine_buffer_printf(tine_buffer *buffer, const char *format, ...);

// The contents as a string, valid until the buffer changes. The count stays as it is.
char *tine_buffer_string(tine_buffer *buffer);
// The same for the caller to free; the buffer is left empty.
char *tine_buffer_finish(tine_buffer *buffer);

#endif
