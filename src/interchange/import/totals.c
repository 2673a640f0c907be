#include "interchange/import/totals.h"

// A count becomes that many samples, so that sampling error comes out right. A few bytes can claim
// any count, so the samples made this way are limited by the size of the input.
#define SPREAD_AT_LEAST (UINT64_C(1) << 20)
#define SPREAD_FOR_EACH_BYTE 100
#define SPREAD_AT_MOST UINT64_C(50000000)

tine_frame_id tine_totals_frame(tine_totals_reader *reader, tine_module_id module, const char *name,
                                const char *file, uint32_t line)
{
    uint64_t texts = (uint64_t)tine_strings_intern(&reader->strings, name).index << 32 |
                     tine_strings_intern(&reader->strings, file).index;
    uint32_t place =
        tine_map_intern(&reader->places, texts, line, (uint32_t)reader->places.count + 1);
    tine_frame_id frame = {tine_map_get(&reader->frames, place, module.index)};
    if (!frame.index) {
        tine_writer *writer = reader->job->writer;
        frame = tine_writer_frame(writer, (tine_frame){place, module, TINE_FRAME_EXACT});
        tine_writer_name(writer, &(tine_given_name){module, place, 1, name, file, .line = line});
        tine_map_set(&reader->frames, place, module.index, frame.index);
    }
    return frame;
}

tine_total_place tine_totals_place(tine_totals_reader *reader, const tine_frame_list *leaf_first,
                                   const char *outermost)
{
    size_t depth = leaf_first->count;
    bool is_truncated = depth > 1 && strcmp(outermost, "[truncated]") == 0;
    return (tine_total_place){.stack = tine_writer_stack(reader->job->writer, leaf_first->items,
                                                         depth - is_truncated, &reader->hint),
                              .is_truncated = is_truncated,
                              .is_unsampled = depth == 1 && strcmp(outermost, "[unsampled]") == 0};
}

static uint64_t samples_to_make(tine_totals_reader *reader, const tine_total *total)
{
    uint64_t room =
        TINE_MIN(SPREAD_AT_LEAST + SPREAD_FOR_EACH_BYTE * reader->job->input.size, SPREAD_AT_MOST);
    if (!total->samples || total->samples - 1 > room - reader->spread) {
        reader->has_lumps = true;
        return 1;
    }
    reader->spread += total->samples - 1;
    return total->samples;
}

bool tine_totals_add(tine_totals_reader *reader, const tine_total_place *place,
                     const tine_total *total)
{
    if (total->weight > INT64_MAX - reader->weight)
        return false;
    reader->weight += total->weight;
    if (total->is_cpu_time)
        *(place->is_unsampled ? &reader->cpu_unsampled : &reader->cpu_sampled) += total->weight;
    if (!total->weight || (total->is_cpu_time && place->is_unsampled))
        return true;

    tine_sample sample = {.thread = place->thread,
                          .stack = place->stack,
                          .event = total->event,
                          .cpu = TINE_CPU_UNKNOWN,
                          .quality = place->is_truncated ? TINE_STACK_CUT : TINE_STACK_EXACT};
    uint64_t count = samples_to_make(reader, total);
    for (uint64_t i = 0; i < count; i++) {
        sample.weight = total->weight / count + (i < total->weight % count);
        tine_writer_sample(reader->job->writer, &sample);
    }
    return true;
}

void tine_totals_finish(tine_totals_reader *reader)
{
    tine_import_job *job = reader->job;
    tine_writer_note(job->writer,
                     &(tine_note){.text = "The imported file has totals and no times, so every "
                                          "sample is at time 0. Its stacks are taken on trust."});
    if (reader->has_lumps)
        tine_writer_note(job->writer,
                         &(tine_note){.text = "Some imported totals count as one sample each, so "
                                              "sample counts are too low and intervals too wide."});
    if (reader->cpu_unsampled) {
        job->totals.user_cpu = reader->cpu_sampled + reader->cpu_unsampled;
        job->totals.flags |= TINE_TOTALS_HAS_CPU;
    }
    tine_strings_release(&reader->strings);
    tine_map_release(&reader->places);
    tine_map_release(&reader->frames);
    TINE_RELEASE(&reader->hint);
}
