// The envelope of all binary data in a result: a checksummed, compressed chunk.
#ifndef TINE_TRACE_CHUNK_H
#define TINE_TRACE_CHUNK_H

#include "base/buffer.h"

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

#endif
