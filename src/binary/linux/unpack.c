#include "binary/linux/unpack.h"

#include "base/buffer.h"

#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

// Real debug information shrinks about tenfold, and deflate can do no better than 1,032 times.
#define RATIO_LIMIT 1100
#define SIZE_LIMIT (UINT64_C(16) << 30)
#define XZ_MEMORY_LIMIT (UINT64_C(256) << 20)
#define HUGE_PAGE ((size_t)2 << 20)

static uint64_t size_limit(tine_bytes packed)
{
    return TINE_MIN((uint64_t)packed.size * RATIO_LIMIT, SIZE_LIMIT);
}

// A file's claim must not end the program, so this may fail where tine_alloc() would not.
static uint8_t *make_room(tine_bytes packed, uint64_t size)
{
    if (!size || size > size_limit(packed))
        return NULL;
    if (size < HUGE_PAGE / 2)
        return malloc(size);
    // Faulting small pages in one by one takes about as long as filling them.
    size_t rounded = (size + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1);
    uint8_t *room = aligned_alloc(HUGE_PAGE, rounded);
    if (room)
        madvise(room, rounded, MADV_HUGEPAGE);
    return room;
}

static tine_bytes keep_if(bool is_whole, uint8_t *room, size_t size)
{
    if (is_whole)
        return (tine_bytes){room, size};
    free(room);
    return (tine_bytes){0};
}

tine_bytes tine_unpack_zlib(tine_bytes packed, uint64_t size)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    uint8_t *room = state ? make_room(packed, size) : NULL;
    bool is_whole = room && libdeflate_zlib_decompress(state, packed.data, packed.size, room, size,
                                                       NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return keep_if(is_whole, room, size);
}

tine_bytes tine_unpack_zstd(tine_bytes packed, uint64_t size)
{
    uint8_t *room = make_room(packed, size);
    return keep_if(room && ZSTD_decompress(room, size, packed.data, packed.size) == size, room,
                   size);
}

tine_bytes tine_unpack_xz(tine_bytes packed)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    tine_buffer result = {0};
    lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && result.count < size_limit(packed)) {
        TINE_RESERVE(&result, 1 << 16);
        stream.next_out = result.items + result.count;
        stream.avail_out = result.capacity - result.count;
        status = lzma_code(&stream, LZMA_FINISH);
        result.count = stream.total_out;
    }
    lzma_end(&stream);
    return keep_if(status == LZMA_STREAM_END, result.items, result.count);
}
