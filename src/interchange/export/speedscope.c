// A "sampled" profile for each thread, over one table of frames.
#include "interchange/export/common.h"
#include "interchange/export/timeline.h"

#include <inttypes.h>

typedef struct {
    const tine_export_job *job;
    tine_timeline timeline;
    tine_buffer text;
    tine_map frame_numbers; // From a function's index; they count from 1.
    TINE_VEC(const tine_function *) frames;
    tine_site_ids sites;
    TINE_VEC(uint64_t) weights;
} writer;

static void write_stack(writer *w, tine_path_id path)
{
    tine_timeline_sites(w->job->query, path, &w->sites);
    tine_buffer_puts(&w->text, w->weights.count ? ",\n[" : "\n[");
    TINE_EACH (id, &w->sites) {
        tine_site site = tine_query_site(w->job->query, *id);
        uint32_t number = tine_map_intern(&w->frame_numbers, site.function_index, 0,
                                          (uint32_t)w->frames.count + 1);
        if (number > w->frames.count)
            TINE_PUSH(&w->frames, site.function);
        tine_buffer_puts(&w->text, id == w->sites.items ? "" : ",");
        tine_export_decimal(&w->text, number - 1, 1);
    }
    tine_buffer_puts(&w->text, "]");
    tine_export_flush(w->job, &w->text, false);
}

static const char *unit_name(enum tine_unit unit)
{
    return unit == TINE_UNIT_NANOSECONDS ? "nanoseconds"
           : unit == TINE_UNIT_BYTES     ? "bytes"
                                         : "none";
}

static tine_error *write_profile(writer *w, const tine_track *track)
{
    TINE_AUTO_FREE char *name = track->tid && track->moments->thread.index
                                    ? tine_format("%s (TID %" PRIu64 ")", track->name, track->tid)
                                    : tine_copy(track->name);
    tine_buffer_puts(&w->text, "{\"type\":\"sampled\",\"name\":");
    tine_export_json_text(&w->text, name);
    tine_buffer_printf(&w->text, ",\"unit\":\"%s\",\"samples\":[",
                       unit_name(tine_export_event(w->job, 0)->unit));
    uint64_t total = 0;
    w->weights.count = 0;
    for (const tine_moment *moment = track->moments; moment < track->moments + track->count;
         moment++) {
        tine_error *err = tine_timeline_step(w->job, &w->timeline, moment);
        if (err)
            return err;
        if (!w->weights.count || moment[-1].path.index != moment->path.index) {
            write_stack(w, moment->path);
            TINE_PUSH(&w->weights, 0);
        }
        w->weights.items[w->weights.count - 1] += moment->weight;
        total += moment->weight;
    }
    tine_buffer_puts(&w->text, "],\n\"weights\":[");
    TINE_EACH (weight, &w->weights) {
        tine_buffer_puts(&w->text, weight == w->weights.items ? "" : ",");
        tine_export_decimal(&w->text, *weight, 1);
        tine_export_flush(w->job, &w->text, false);
    }
    tine_buffer_printf(&w->text, "],\n\"startValue\":0,\"endValue\":%" PRIu64 "}", total);
    return NULL;
}

// speedscope keeps frames apart by their place in this table, whatever their names.
static void write_frames(writer *w)
{
    TINE_EACH (function, &w->frames) {
        tine_buffer_puts(&w->text, function == w->frames.items ? "\n{\"name\":" : ",\n{\"name\":");
        tine_export_json_text(&w->text, (*function)->name);
        const char *file =
            *(*function)->file ? (*function)->file : tine_export_module(w->job, *function)->path;
        if (*file) {
            tine_buffer_puts(&w->text, ",\"file\":");
            tine_export_json_text(&w->text, file);
        }
        tine_buffer_puts(&w->text, "}");
    }
}

static tine_error *write_file(writer *w)
{
    TINE_AUTO_FREE char *title = tine_export_title(w->job);
    tine_buffer_puts(&w->text,
                     "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"tine@" TINE_VERSION "\",\"name\":");
    tine_export_json_text(&w->text, title);
    tine_buffer_puts(&w->text, ",\n\"profiles\":[");
    size_t busiest = 0;
    const tine_track *tracks = w->timeline.tracks.items;
    for (size_t i = 0; i < w->timeline.tracks.count; i++) {
        tine_buffer_puts(&w->text, i ? ",\n" : "\n");
        tine_error *err = write_profile(w, &tracks[i]);
        if (err)
            return err;
        if (tracks[i].count > tracks[busiest].count)
            busiest = i;
    }
    tine_buffer_printf(&w->text, "],\n\"activeProfileIndex\":%zu,\"shared\":{\"frames\":[",
                       busiest);
    write_frames(w);
    tine_buffer_puts(&w->text, "]}}\n");
    tine_export_flush(w->job, &w->text, true);
    return NULL;
}

static tine_error *write_speedscope(const tine_export_job *job)
{
    writer w = {.job = job};
    tine_error *err = tine_timeline_build(job, &w.timeline);
    if (!err)
        err = write_file(&w);
    tine_timeline_release(&w.timeline);
    tine_map_release(&w.frame_numbers);
    TINE_RELEASE(&w.text);
    TINE_RELEASE(&w.frames);
    TINE_RELEASE(&w.sites);
    TINE_RELEASE(&w.weights);
    return err;
}

const tine_exporter tine_exporter_speedscope = {
    .name = "speedscope",
    .summary = "JSON for speedscope, with each thread's samples in order",
    .write = write_speedscope,
};
