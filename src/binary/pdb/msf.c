#include "binary/pdb/msf.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"

enum {
    SMALLEST_BLOCK = 512,
    LARGEST_BLOCK = 64 << 10,
};

static uint64_t blocks_for(const tine_msf *msf, uint64_t size)
{
    return (size + msf->block_size - 1) / msf->block_size;
}

static uint64_t block_at(const tine_msf *msf, const uint8_t *numbers, size_t index)
{
    uint32_t number;
    memcpy(&number, numbers + 4 * index, sizeof number);
    return (uint64_t)number * msf->block_size;
}

// Most streams lie in one run of blocks, and need no copy.
static tine_bytes gather(tine_msf *msf, const uint8_t *numbers, size_t size)
{
    bool is_one_run = true;
    for (size_t i = 0, done = 0; done < size; i++, done += msf->block_size) {
        uint64_t at = block_at(msf, numbers, i);
        if (at + TINE_MIN(size - done, msf->block_size) > msf->file.size) {
            msf->is_damaged = true;
            return (tine_bytes){0};
        }
        is_one_run &= at == block_at(msf, numbers, 0) + done;
    }
    if (is_one_run)
        return (tine_bytes){size ? msf->file.data + block_at(msf, numbers, 0) : NULL, size};
    uint8_t *copy = tine_arena_alloc(&msf->arena, size, 1);
    for (size_t i = 0, done = 0; done < size; i++, done += msf->block_size)
        memcpy(copy + done, msf->file.data + block_at(msf, numbers, i),
               TINE_MIN(size - done, msf->block_size));
    return (tine_bytes){copy, size};
}

static bool read_directory(tine_msf *msf, tine_bytes directory)
{
    tine_cursor c = tine_cursor_over(directory);
    tine_cursor sizes = tine_cursor_slice(&c, 4 * (uint64_t)tine_cursor_le32(&c));
    // Streams that shared blocks could be far larger than the file.
    uint64_t total = 0;
    while (tine_cursor_left(&sizes) && !c.failed) {
        uint32_t size = tine_cursor_le32(&sizes);
        size = size == UINT32_MAX ? 0 : size;
        total += size;
        TINE_PUSH(&msf->streams,
                  (tine_msf_stream){tine_cursor_take(&c, 4 * blocks_for(msf, size)), .size = size});
    }
    return !c.failed && total <= msf->file.size;
}

bool tine_msf_open(tine_msf *msf, tine_bytes file)
{
    tine_cursor c = tine_cursor_over(file);
    const uint8_t *magic = tine_cursor_take(&c, sizeof MAGIC);
    *msf = (tine_msf){file, .block_size = tine_cursor_le32(&c)};
    tine_cursor_take(&c, 8);
    uint32_t directory_size = tine_cursor_le32(&c);
    tine_cursor_le32(&c);
    if (c.failed || memcmp(magic, MAGIC, sizeof MAGIC) != 0 || msf->block_size < SMALLEST_BLOCK ||
        msf->block_size > LARGEST_BLOCK || directory_size > file.size)
        return false;
    // The header lists the blocks that list the directory's blocks.
    size_t list_size = (size_t)(4 * blocks_for(msf, directory_size));
    const uint8_t *top = tine_cursor_take(&c, 4 * blocks_for(msf, list_size));
    tine_bytes list = top ? gather(msf, top, list_size) : (tine_bytes){0};
    return list.size && read_directory(msf, gather(msf, list.data, directory_size));
}

void tine_msf_release(tine_msf *msf)
{
    TINE_RELEASE(&msf->streams);
    tine_arena_release(&msf->arena);
}

tine_bytes tine_msf_read(tine_msf *msf, uint32_t number)
{
    if (number >= msf->streams.count)
        return (tine_bytes){0};
    tine_msf_stream *stream = &msf->streams.items[number];
    if (!stream->contents.size) {
        stream->contents = gather(msf, stream->blocks, stream->size);
        stream->size = (uint32_t)stream->contents.size;
    }
    return stream->contents;
}
