// An .etl file goes through the decoder that reads a live session.
#include "interchange/import.h"
#include "interchange/etl/file.h"

#include <inttypes.h>

static void describe(tine_import_job *job, const tine_etl_header *header, tine_etw_facts facts)
{
    tine_manifest *manifest = job->manifest;
    tine_arena *arena = &manifest->arena;
    manifest->host = tine_arena_copy(arena, facts.host);
    manifest->os = tine_arena_format(arena, "Windows %" PRIu32 ".%" PRIu32 ".%" PRIu32,
                                     header->major, header->minor, header->build);
    if (facts.timer_samples || facts.counter_samples)
        manifest->collector_reason =
            tine_arena_format(arena, "%s, with samples from %s", manifest->collector_reason,
                              !facts.counter_samples ? "a timer"
                              : facts.timer_samples  ? "a timer and from hardware counters"
                                                     : "hardware counters");
    job->totals.elapsed = facts.end;
    job->totals.flags |= TINE_TOTALS_KERNEL_SAMPLED;
}

static tine_error *read_etl(tine_import_job *job)
{
    tine_etl_header header;
    tine_error *err = tine_etl_read_header(job->input, &header);
    if (err)
        return err;
    TINE_AUTO(tine_etw_decoder)
    decoder = tine_etw_decoder_create(&(tine_etw_options){
        .writer = job->writer, .origin = header.record.time, .frequency = header.frequency});
    tine_etw_take(decoder, &header.record);
    size_t buffers;
    err = tine_etl_read_events(job->input, decoder, job->progress, &buffers);
    if (err && err->code != TINE_CORRUPT)
        return err;
    if (!err && buffers < header.buffers)
        err = tine_import_damage(job->input.size,
                                 "the file ends after %zu of its %" PRIu32 " buffers", buffers,
                                 header.buffers);
    tine_etw_finish(decoder, UINT64_MAX);
    tine_etw_note_losses(decoder, header.lost_events, header.lost_buffers,
                         "Record again with more or larger buffers.");
    tine_etw_facts facts = tine_etw_describe(decoder);
    describe(job, &header, facts);
    if (!err && !facts.timer_samples && !facts.counter_samples)
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "the trace has no samples of the kernel's profiler"),
            "record with: wpr -start CPU, or xperf -on PROC_THREAD+LOADER+PROFILE -stackwalk "
            "Profile");
    return err;
}

const tine_importer tine_importer_etl = {
    .name = "etl",
    .summary = "an .etl trace from Windows: wpr, xperf or PerfView",
    .recognizes = tine_etl_recognizes,
    .read = read_etl,
};
