// Bounds-checked reading of untrusted, little-endian bytes. Failure sticks: read a whole record,
// then test `failed` before using it. A failed read gives 0 or NULL.
#ifndef TINE_BASE_CURSOR_H
#define TINE_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tine runs on little-endian machines");

// Borrowed bytes.
typedef struct {
    const uint8_t *data;
    size_t size;
} tine_bytes;

typedef struct {
    const uint8_t *data;
    size_t size, pos; // pos <= size; after a failure, pos is where it happened.
    bool failed;
} tine_cursor;

static inline tine_cursor tine_cursor_over(tine_bytes bytes)
{
    return (tine_cursor){.data = bytes.data ? bytes.data : (const uint8_t *)"", .size = bytes.size};
}

static inline size_t tine_cursor_left(const tine_cursor *c)
{
    return c->failed ? 0 : c->size - c->pos;
}

static inline void tine_cursor_seek(tine_cursor *c, uint64_t pos)
{
    if (pos > c->size)
        c->failed = true;
    if (!c->failed)
        c->pos = (size_t)pos;
}

// Borrows the next `size` bytes.
static inline const uint8_t *tine_cursor_take(tine_cursor *c, uint64_t size)
{
    if (c->failed || c->size - c->pos < size) { // Subtract: a sum could wrap.
        c->failed = true;
        return NULL;
    }
    c->pos += (size_t)size;
    return c->data + c->pos - size;
}

// A cursor over the next `size` bytes, failed if `c` fails.
static inline tine_cursor tine_cursor_slice(tine_cursor *c, uint64_t size)
{
    const uint8_t *data = tine_cursor_take(c, size);
    return (tine_cursor){.data = data, .size = data ? (size_t)size : 0, .failed = !data};
}

// An unsigned integer of `size` bytes, 8 at most.
static inline uint64_t tine_cursor_le(tine_cursor *c, size_t size)
{
    const uint8_t *bytes = tine_cursor_take(c, size);
    uint64_t value = 0;
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t tine_cursor_u8(tine_cursor *c)
{
    return (uint8_t)tine_cursor_le(c, 1);
}

static inline uint16_t tine_cursor_le16(tine_cursor *c)
{
    return (uint16_t)tine_cursor_le(c, 2);
}

static inline uint32_t tine_cursor_le32(tine_cursor *c)
{
    return (uint32_t)tine_cursor_le(c, 4);
}

static inline uint64_t tine_cursor_le64(tine_cursor *c)
{
    return tine_cursor_le(c, 8);
}

// Unsigned LEB128.
static inline uint64_t tine_cursor_varint(tine_cursor *c)
{
    if (__builtin_expect(!c->failed && c->pos < c->size && c->data[c->pos] < 0x80, 1))
        return c->data[c->pos++];
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !c->failed && c->pos < c->size; shift += 7) {
        uint8_t byte = c->data[c->pos++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    c->failed = true;
    return 0;
}

// A varint that must be under `bound`, such as an id.
static inline uint64_t tine_cursor_below(tine_cursor *c, uint64_t bound)
{
    uint64_t value = tine_cursor_varint(c);
    if (value < bound)
        return value;
    c->failed = true;
    return 0;
}

// A varint that counts items of at least one byte each, so that it is safe to allocate for.
static inline size_t tine_cursor_count(tine_cursor *c)
{
    return (size_t)tine_cursor_below(c, tine_cursor_left(c));
}

// What tine_buffer_zigzag() wrote: a difference, modulo 2^64.
static inline uint64_t tine_cursor_zigzag(tine_cursor *c)
{
    uint64_t value = tine_cursor_varint(c);
    return value >> 1 ^ (0 - (value & 1));
}

// Signed LEB128, as in DWARF.
static inline int64_t tine_cursor_sleb(tine_cursor *c)
{
    size_t start = c->pos;
    uint64_t value = tine_cursor_varint(c);
    size_t bits = (c->pos - start) * 7;
    if (!c->failed && bits < 64 && (c->data[c->pos - 1] & 0x40))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

// A varint size, then that many bytes.
static inline tine_bytes tine_cursor_blob(tine_cursor *c)
{
    tine_cursor slice = tine_cursor_slice(c, tine_cursor_varint(c));
    return (tine_bytes){slice.data, slice.size};
}

// Borrows a string that ends with NUL. Gives "" on failure.
static inline const char *tine_cursor_text(tine_cursor *c)
{
    size_t left = tine_cursor_left(c);
    const uint8_t *text =
        tine_cursor_take(c, (left ? strnlen((const char *)c->data + c->pos, left) : 0) + 1);
    return text ? (const char *)text : "";
}

#endif
