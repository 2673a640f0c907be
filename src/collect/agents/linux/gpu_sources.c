#include "collect/agents/linux/gpu_sources.h"

#include "binary/archive.h"
#include "collect/agents/gpu_records.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    MOST_MEGABYTES = 256
};

static tine_error *store(const char *dir, uint64_t hash, tine_bytes text)
{
    TINE_AUTO_FREE char *path =
        tine_format("%s/" TINE_ARCHIVED_SOURCES TINE_GPU_SOURCE_FOLDER "/" TINE_GPU_SOURCE_NAME,
                    dir, (unsigned long long)hash);
    tine_error *err = tine_archive_write(path, text);
    // A runtime may take the code from its cache, and the text must not look newer than that.
    if (!err)
        utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}}, 0);
    return err;
}

static tine_error *add_piece(tine_gpu_sources *sources, const char *dir,
                             const tine_agent_record *record)
{
    const tine_gpu_source_record *piece = (const void *)record->payload.data;
    size_t size = record->payload.size - sizeof *piece;
    if ((sources->size += size) > (uint64_t)MOST_MEGABYTES << 20)
        return tine_error_new(TINE_UNSUPPORTED, "it is over %d MB", MOST_MEGABYTES);
    uint32_t place =
        tine_map_intern(&sources->places, record->tid, 0, (uint32_t)sources->texts.count + 1);
    TINE_EXTEND(&sources->texts, place);
    tine_buffer *text = &sources->texts.items[place - 1];
    if (piece->offset != text->count)
        text->count = 0;
    if (piece->offset == text->count)
        tine_buffer_append(text, piece->text, size);
    if (!text->count || text->count != piece->size)
        return NULL;
    tine_error *err = store(dir, piece->hash, tine_buffer_bytes(text));
    TINE_RELEASE(text);
    return err;
}

void tine_gpu_sources_take(tine_gpu_sources *sources, const tine_job *job,
                           const tine_agent_record *record)
{
    if (sources->has_failed || record->payload.size < sizeof(tine_gpu_source_record))
        return;
    TINE_AUTO(tine_error) err = add_piece(sources, job->dir, record);
    sources->has_failed = err;
    if (err)
        tine_job_note(job, tine_error_context(err, "not all kernel source is kept")->cause, NULL);
}

void tine_gpu_sources_release(tine_gpu_sources *sources)
{
    TINE_EACH (text, &sources->texts)
        TINE_RELEASE(text);
    TINE_RELEASE(&sources->texts);
    tine_map_release(&sources->places);
}
