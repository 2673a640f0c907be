// The envelope of all binary data in a result: a checksummed, compressed chunk.
#ifndef TINE_TRACE_CHUNK_H
#define TINE_TRACE_CHUNK_H

#include "base/buffer.h"
#include "base/parallel.h"

// The most that a chunk may hold once unpacked.
#define TINE_CHUNK_LIMIT ((size_t)1 << 30)

// Keeps zstd's working memory between chunks. A zeroed one is ready.
typedef struct {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
} tine_codec;

void tine_codec_release(tine_codec *codec);
#define TINE_AUTO_CODEC __attribute__((cleanup(tine_codec_release))) tine_codec

// Appends a chunk that holds `payload`. The four characters of `tag` say what it is.
void tine_chunk_pack(tine_codec *codec, const char *tag, int level, tine_bytes payload,
                     tine_buffer *to);

enum tine_chunk_status {
    TINE_CHUNK_WHOLE,
    TINE_CHUNK_CUT_SHORT, // The input ends inside it.
    TINE_CHUNK_DAMAGED,
};

// Replaces `payload` with what the chunk at `input` holds. Moves `input` past a whole chunk, and
// otherwise to the next place where one could start.
enum tine_chunk_status tine_chunk_unpack(tine_codec *codec, const char *tag, tine_cursor *input,
                                         tine_buffer *payload);

// What the chunks of `input` say that they hold, in bytes. Unpacks none.
uint64_t tine_chunk_total_size(const char *tag, tine_cursor input);

typedef struct {
    size_t start, end; // In the input.
    enum tine_chunk_status status;
    tine_bytes payload; // Empty unless it is whole.

    tine_bytes body;
    uint32_t body_sum;
} tine_chunk;

// Chunks that are unpacked together, by several threads. A zeroed one is ready.
typedef struct {
    TINE_VEC(tine_chunk) chunks;
    tine_buffer payloads;
    tine_codec codecs[TINE_PART_LIMIT];
} tine_chunk_batch;

// Replaces the batch with the next few chunks of `input`: at least one, if any byte is left.
void tine_chunk_batch_unpack(tine_chunk_batch *batch, const char *tag, tine_cursor *input);
void tine_chunk_batch_release(tine_chunk_batch *batch);
#define TINE_AUTO_CHUNK_BATCH __attribute__((cleanup(tine_chunk_batch_release))) tine_chunk_batch

#endif
