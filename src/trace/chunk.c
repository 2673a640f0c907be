#include "trace/chunk.h"

#include <zlib.h>
#include <zstd.h>

// A header is the tag, the body's size, the body's CRC-32 and the CRC-32 of those twelve bytes.
// With its own checksum, a search through damage never sums a body for a false start.
enum {
    TAG_SIZE = 4,
    CHECKED_SIZE = 12,
    HEADER_SIZE = 16,
    BATCH_SIZE = 12 << 20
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

static void seek_next_tag(tine_cursor *input, const char *tag)
{
    do
        input->pos++;
    while (tine_cursor_left(input) >= TAG_SIZE &&
           memcmp(input->data + input->pos, tag, TAG_SIZE) != 0);
    if (tine_cursor_left(input) < TAG_SIZE)
        input->pos = input->size;
}

// Reads a header. The payload gets the size that the body states, and no place yet.
static tine_chunk find_chunk(const char *tag, tine_cursor *input)
{
    tine_chunk chunk = {.start = input->pos, .status = TINE_CHUNK_DAMAGED};
    tine_cursor c = *input;
    const uint8_t *header = tine_cursor_take(&c, TAG_SIZE);
    uint32_t size = tine_cursor_le32(&c);
    chunk.body_sum = tine_cursor_le32(&c);
    uint32_t header_sum = tine_cursor_le32(&c);
    if (!c.failed &&
        (memcmp(header, tag, TAG_SIZE) != 0 || header_sum != checksum(header, CHECKED_SIZE))) {
        seek_next_tag(input, tag);
    } else if (!(chunk.body.data = tine_cursor_take(&c, size))) {
        input->pos = input->size;
        chunk.status = TINE_CHUNK_CUT_SHORT;
    } else {
        *input = c;
        chunk.body.size = size;
        unsigned long long stated = ZSTD_getFrameContentSize(chunk.body.data, size);
        // zstd's codes for "unknown" and "invalid" are above the limit. One flipped bit can ask for
        // a gigabyte, so a large size is believed only with its checksum.
        if (stated <= BATCH_SIZE ||
            (stated <= TINE_CHUNK_LIMIT && chunk.body_sum == checksum(chunk.body.data, size))) {
            chunk.status = TINE_CHUNK_WHOLE;
            chunk.payload.size = (size_t)stated;
        }
    }
    chunk.end = input->pos;
    return chunk;
}

uint64_t tine_chunk_total_size(const char *tag, tine_cursor input)
{
    uint64_t size = 0;
    while (tine_cursor_left(&input))
        size += find_chunk(tag, &input).payload.size;
    return size;
}

static void decompress(tine_codec *codec, tine_chunk *chunk)
{
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        tine_memory_exhausted();
    if (chunk->status != TINE_CHUNK_WHOLE)
        return;
    if (chunk->body_sum != checksum(chunk->body.data, chunk->body.size) ||
        ZSTD_decompressDCtx(codec->decompressor, (void *)chunk->payload.data, chunk->payload.size,
                            chunk->body.data, chunk->body.size) != chunk->payload.size) {
        chunk->status = TINE_CHUNK_DAMAGED;
        chunk->payload.size = 0;
    }
}

enum tine_chunk_status tine_chunk_unpack(tine_codec *codec, const char *tag, tine_cursor *input,
                                         tine_buffer *payload)
{
    tine_chunk chunk = find_chunk(tag, input);
    payload->count = 0;
    TINE_RESERVE(payload, chunk.payload.size);
    chunk.payload.data = payload->items;
    decompress(codec, &chunk);
    payload->count = chunk.payload.size;
    return chunk.status;
}

static void decompress_part(void *context, tine_part part)
{
    tine_chunk_batch *batch = context;
    for (size_t i = part.first; i < part.end; i++)
        decompress(&batch->codecs[part.number], &batch->chunks.items[i]);
}

void tine_chunk_batch_unpack(tine_chunk_batch *batch, const char *tag, tine_cursor *input)
{
    enum {
        BATCH_CHUNKS = 1 << 12
    };
    size_t size = 0;
    batch->chunks.count = 0;
    while (tine_cursor_left(input) && size < BATCH_SIZE && batch->chunks.count < BATCH_CHUNKS) {
        TINE_PUSH(&batch->chunks, find_chunk(tag, input));
        size += batch->chunks.items[batch->chunks.count - 1].payload.size;
    }
    TINE_RESERVE(&batch->payloads, size);
    const uint8_t *place = batch->payloads.items;
    TINE_EACH (chunk, &batch->chunks) {
        chunk->payload.data = place;
        place += chunk->payload.size;
    }
    tine_parallel_run(batch->chunks.count, tine_parallel_parts(size), decompress_part, batch);
}

void tine_chunk_batch_release(tine_chunk_batch *batch)
{
    TINE_RELEASE(&batch->chunks);
    TINE_RELEASE(&batch->payloads);
    for (size_t i = 0; i < TINE_PART_LIMIT; i++)
        tine_codec_release(&batch->codecs[i]);
}
