#include "trace/chunk.h"

#include <zlib.h>
#include <zstd.h>

// A header is the tag, the body's size, the body's CRC-32 and the CRC-32 of those twelve bytes.
// With its own checksum, a search through damage never sums a body for a false start.
enum {
    TAG_SIZE = 4,
    CHECKED_SIZE = 12,
    HEADER_SIZE = 16
};

static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

void tine_codec_release(tine_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    *codec = (tine_codec){0};
}

void tine_chunk_pack(tine_codec *codec, const char *tag, int level, tine_bytes payload,
                     tine_buffer *to)
{
    if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
        tine_memory_exhausted();
    size_t bound = ZSTD_compressBound(payload.size), start = to->count;
    TINE_RESERVE(to, HEADER_SIZE + bound);
    uint8_t *body = to->items + start + HEADER_SIZE;
    size_t size =
        ZSTD_compressCCtx(codec->compressor, body, bound, payload.data, payload.size, level);
    if (ZSTD_isError(size)) // With room for the bound, only an allocation can fail.
        tine_memory_exhausted();
    tine_buffer_append(to, tag, TAG_SIZE);
    tine_buffer_le(to, size, 4);
    tine_buffer_le(to, checksum(body, size), 4);
    tine_buffer_le(to, checksum(to->items + start, CHECKED_SIZE), 4);
    to->count += size;
}

static bool decompress(tine_codec *codec, const uint8_t *body, size_t size, tine_buffer *payload)
{
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        tine_memory_exhausted();
    unsigned long long stated = ZSTD_getFrameContentSize(body, size);
    if (stated > TINE_CHUNK_LIMIT) // Also zstd's codes for "unknown" and "invalid".
        return false;
    TINE_RESERVE(payload, (size_t)stated);
    if (ZSTD_decompressDCtx(codec->decompressor, payload->items, (size_t)stated, body, size) !=
        stated)
        return false;
    payload->count = (size_t)stated;
    return true;
}

static void seek_next_tag(tine_cursor *input, const char *tag)
{
    do
        input->pos++;
    while (tine_cursor_left(input) >= TAG_SIZE &&
           memcmp(input->data + input->pos, tag, TAG_SIZE) != 0);
    if (tine_cursor_left(input) < TAG_SIZE)
        input->pos = input->size;
}

enum tine_chunk_status tine_chunk_unpack(tine_codec *codec, const char *tag, tine_cursor *input,
                                         tine_buffer *payload)
{
    payload->count = 0;
    tine_cursor c = *input;
    const uint8_t *header = tine_cursor_take(&c, TAG_SIZE);
    uint32_t size = tine_cursor_le32(&c), body_sum = tine_cursor_le32(&c);
    uint32_t header_sum = tine_cursor_le32(&c);
    if (!c.failed &&
        (memcmp(header, tag, TAG_SIZE) != 0 || header_sum != checksum(header, CHECKED_SIZE))) {
        seek_next_tag(input, tag);
        return TINE_CHUNK_DAMAGED;
    }
    const uint8_t *body = tine_cursor_take(&c, size);
    if (!body) {
        input->pos = input->size;
        return TINE_CHUNK_CUT_SHORT;
    }
    *input = c;
    bool whole = body_sum == checksum(body, size) && decompress(codec, body, size, payload);
    return whole ? TINE_CHUNK_WHOLE : TINE_CHUNK_DAMAGED;
}
