#include "binary/linux/unpack.h"

#include "base/buffer.h"

#include "base/os/pages.h"

#include <libdeflate.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/mman.h>
#include <zstd.h>

// Real debug information shrinks about tenfold, and deflate can do no better than 1,032 times.
#define RATIO_LIMIT 1100
#define SIZE_LIMIT (UINT64_C(16) << 30)
#define XZ_MEMORY_LIMIT (UINT64_C(256) << 20)
#define HUGE_PAGE ((size_t)2 << 20)
#define WORTH_A_THREAD (16 * HUGE_PAGE)
#define POPULATE_WRITE 23 // Newer than some systems' <sys/mman.h>.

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
        tine_pages_prefer_large(room, rounded);
    return room;
}

static tine_bytes keep_if(bool is_whole, uint8_t *room, size_t size)
{
    if (is_whole)
        return (tine_bytes){room, size};
    free(room);
    return (tine_bytes){0};
}

// The system clears each page when it is first touched, which in a virtual machine can take longer
// than unpacking into it. A second thread runs ahead and has that done.
static void *prepare_pages(void *opaque)
{
    const tine_bytes *room = opaque;
    for (size_t at = 0; at < room->size; at += HUGE_PAGE)
        if (madvise((void *)(room->data + at), HUGE_PAGE, POPULATE_WRITE) != 0)
            break;
    return NULL;
}

typedef bool unpacker(tine_bytes packed, uint8_t *room, size_t size);

static tine_bytes unpack(unpacker *method, tine_bytes packed, uint64_t size)
{
    uint8_t *room = make_room(packed, size);
    tine_bytes pages = {room, size};
    pthread_t helper;
    bool has_helper =
        room && size > WORTH_A_THREAD && pthread_create(&helper, NULL, prepare_pages, &pages) == 0;
    bool is_whole = room && method(packed, room, size);
    if (has_helper)
        pthread_join(helper, NULL);
    return keep_if(is_whole, room, size);
}

static bool inflate_zlib(tine_bytes packed, uint8_t *room, size_t size)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    bool is_whole = state && libdeflate_zlib_decompress(state, packed.data, packed.size, room, size,
                                                        NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(state);
    return is_whole;
}

static bool inflate_zstd(tine_bytes packed, uint8_t *room, size_t size)
{
    return ZSTD_decompress(room, size, packed.data, packed.size) == size;
}

tine_bytes tine_unpack_zlib(tine_bytes packed, uint64_t size)
{
    return unpack(inflate_zlib, packed, size);
}

tine_bytes tine_unpack_zstd(tine_bytes packed, uint64_t size)
{
    return unpack(inflate_zstd, packed, size);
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
