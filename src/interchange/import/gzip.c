#include "interchange/import/gzip.h"

#include "interchange/import.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    STEP_BYTES = 1 << 20
};
#define MOST_BYTES ((size_t)1 << 31)

bool tine_gzip_recognizes(tine_bytes input)
{
    return input.size > 2 && memcmp(input.data, "\x1f\x8b\x08", 3) == 0;
}

static tine_error *unpack(z_stream *stream, tine_bytes input, tine_progress *progress,
                          tine_buffer *to)
{
    for (size_t at = 0;;) {
        tine_error *err = tine_progress_step(progress, "unzipping", at, input.size);
        if (err)
            return err;
        uInt room = (uInt)TINE_MIN(MOST_BYTES - to->count, (size_t)STEP_BYTES);
        TINE_RESERVE(to, room);
        stream->next_in = input.data + at;
        stream->avail_in = (uInt)TINE_MIN(input.size - at, (size_t)STEP_BYTES);
        stream->next_out = to->items + to->count;
        stream->avail_out = room;
        int status = inflate(stream, Z_NO_FLUSH);
        at = (size_t)(stream->next_in - input.data);
        to->count += room - stream->avail_out;
        if (status == Z_BUF_ERROR && !room && at < input.size)
            return tine_error_remedy(
                tine_error_new(TINE_LIMIT, "it unzips to more than %zu GB", MOST_BYTES >> 30),
                "unzip it with gunzip, and import that");
        if (status == Z_STREAM_END && at == input.size)
            return NULL;
        if (status == Z_STREAM_END) // Files that were joined are one.
            status = inflateReset(stream);
        if (status != Z_OK)
            return tine_import_damage(at, "gzip: %s", stream->msg ? stream->msg : "it ends early");
    }
}

tine_error *tine_gzip_unpack(tine_bytes input, tine_progress *progress, tine_buffer *to)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        tine_memory_exhausted();
    tine_error *err = unpack(&stream, input, progress, to);
    inflateEnd(&stream);
    return err;
}
