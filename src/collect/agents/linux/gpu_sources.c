#include "collect/agents/linux/gpu_sources.h"

#include "collect/agents/gpu_records.h"

static void drop(tine_gpu_sources *sources, tine_buffer *text)
{
    sources->unfinished_size -= text->count;
    TINE_RELEASE(text);
}

// False if there is no room.
static bool add_piece(tine_gpu_sources *sources, tine_writer *writer,
                      const tine_agent_record *record)
{
    const tine_gpu_source_record *piece = (const void *)record->payload.data;
    size_t size = record->payload.size - sizeof *piece;
    uint32_t place =
        tine_map_intern(&sources->places, record->tid, 0, (uint32_t)sources->texts.count + 1);
    TINE_EXTEND(&sources->texts, place);
    tine_buffer *text = &sources->texts.items[place - 1];
    if (piece->offset != text->count)
        drop(sources, text);
    if (piece->offset != text->count)
        return true;
    if ((sources->unfinished_size += size) > (uint64_t)TINE_MOST_GPU_SOURCE_MB << 20)
        return false;
    tine_buffer_append(text, piece->text, size);
    if (!text->count || text->count != piece->size)
        return true;
    bool fits =
        tine_gpu_write_source(&sources->written, piece->hash, tine_buffer_bytes(text), writer);
    drop(sources, text);
    return fits;
}

void tine_gpu_sources_take(tine_gpu_sources *sources, const tine_job *job,
                           const tine_agent_record *record)
{
    if (sources->has_failed || record->payload.size < sizeof(tine_gpu_source_record) ||
        add_piece(sources, job->writer, record))
        return;
    sources->has_failed = true;
    TINE_AUTO_FREE char *text =
        tine_format("not all kernel source is kept: it is over %d MB or %d programs",
                    TINE_MOST_GPU_SOURCE_MB, TINE_MOST_GPU_SOURCES);
    tine_job_note(job, text, NULL);
}

void tine_gpu_sources_release(tine_gpu_sources *sources)
{
    TINE_EACH (text, &sources->texts)
        TINE_RELEASE(text);
    TINE_RELEASE(&sources->texts);
    tine_map_release(&sources->places);
    tine_map_release(&sources->written.hashes);
}
