// Tracks in the terminal's timeline. Each name gets a letter, and a frame a bar where it starts.
#include "base/text.h"
#include "profile/slices.h"
#include "report/slices.h"

#include <math.h>

enum {
    LETTERS = 26,
    WIDEST_TITLE = 40,
    WIDEST_NAME = 60
};

typedef struct {
    const tine_tracks *tracks;
    const tine_bins *scale;
    tine_map letters;
    tine_buffer legend;
    bool has_frames;
} painter;

// Escaped, and cut between characters.
static char *shortened(const char *text, size_t most)
{
    char *shown = tine_text_escaped(text);
    size_t size = TINE_MIN(strlen(shown), most);
    while (size && (shown[size] & 0xc0) == 0x80)
        size--;
    shown[size] = '\0';
    return shown;
}

static char *title_of(const tine_trace *trace, uint32_t track)
{
    TINE_AUTO_BUFFER title = {0};
    tine_track_title(trace, track, &title);
    return shortened(tine_buffer_string(&title), WIDEST_TITLE);
}

size_t tine_tracks_title_width(const tine_report_job *job)
{
    size_t width = 0;
    for (uint32_t i = 0; i < tine_trace_tracks(job->result->trace)->list.count; i++) {
        TINE_AUTO_FREE char *title = title_of(job->result->trace, i);
        width = TINE_MAX(width, strlen(title));
    }
    return width;
}

static uint8_t letter_of(painter *p, tine_string_id name)
{
    uint32_t fresh = (uint32_t)p->letters.count + 1;
    uint32_t number = tine_map_intern(&p->letters, name.index, 0, fresh);
    if (number == fresh && number <= LETTERS) {
        TINE_AUTO_FREE char *shown = shortened(tine_slice_name(p->tracks, name), WIDEST_NAME);
        tine_buffer_printf(&p->legend, "%c %s%s", (int)('a' + number - 1), shown,
                           number % 4 ? "   " : "\n");
    } else if (number == fresh && number == LETTERS + 1) {
        tine_buffer_puts(&p->legend, "* any other");
    }
    return number <= LETTERS ? (uint8_t)('a' + number - 1) : '*';
}

// A bin shows the run that covers most of it.
static void draw_slices(painter *p, const tine_slice_lane *lane, bool are_frames, tine_buffer *to)
{
    const tine_bins *scale = p->scale;
    size_t first = 0;
    for (size_t bin = 0; bin < scale->bin_count; bin++) {
        uint64_t begin = scale->begin + bin * scale->bin_width, end = begin + scale->bin_width;
        while (first < lane->runs.count && lane->runs.items[first].start < begin &&
               lane->runs.items[first].end <= begin)
            first++;
        const tine_slice_run *best = NULL;
        uint64_t most = 0;
        bool has_start = false;
        for (size_t i = first; i < lane->runs.count && lane->runs.items[i].start < end; i++) {
            const tine_slice_run *run = &lane->runs.items[i];
            uint64_t part = TINE_MIN(run->end, end) - TINE_MAX(run->start, begin);
            has_start |= run->start >= begin;
            if (!best || TINE_MIN(part, run->covered) > most) {
                best = run;
                most = TINE_MIN(part, run->covered);
            }
        }
        TINE_PUSH(to, !best         ? ' '
                      : !are_frames ? letter_of(p, best->chief->name)
                      : has_start   ? '|'
                                    : '=');
    }
    p->has_frames |= are_frames;
}

// A bin shows the highest value that held in it.
static void draw_counter(const painter *p, const tine_slice_lane *lane, tine_buffer *to)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double held = lane->least_value, span = lane->most_value / 8 - lane->least_value / 8;
    size_t next = 0;
    for (size_t bin = 0; bin < p->scale->bin_count; bin++) {
        uint64_t end = p->scale->begin + (bin + 1) * p->scale->bin_width;
        double highest = held;
        for (; next < lane->runs.count && lane->runs.items[next].start < end; next++) {
            highest = fmax(highest, lane->runs.items[next].most_value);
            held = lane->runs.items[next].chief->value;
        }
        double height = span > 0 ? ceil(highest / span - lane->least_value / span) : 0;
        tine_buffer_puts(to, bars[(size_t)fmin(fmax(height, 0), 8)]);
    }
}

const char *tine_tracks_draw(const tine_report_job *job, const tine_bins *scale, size_t limit,
                             tine_sheet *to)
{
    const tine_trace *trace = job->result->trace;
    TINE_AUTO_SLICE_LANES lanes;
    tine_query_slice_lanes(
        job->query, &(tine_slice_window){scale->begin, scale->end, scale->bin_width, 0, limit},
        &lanes);
    if (lanes.count > limit && !job->request->limit)
        tine_progress_notice(job->request->progress,
                             "these are the first %zu of %zu lanes of tracks; -limit shows more",
                             limit, lanes.count);
    painter p = {tine_trace_tracks(trace), .scale = scale};
    TINE_AUTO_BUFFER line = {0};
    for (size_t i = 0; i < TINE_MIN(lanes.count, limit); i++) {
        const tine_slice_lane *lane = &lanes.items[i];
        enum tine_track_kind kind = p.tracks->list.items[lane->track].kind;
        line.count = 0;
        tine_buffer_puts(&line, "│");
        if (kind == TINE_TRACK_COUNTER)
            draw_counter(&p, lane, &line);
        else
            draw_slices(&p, lane, kind == TINE_TRACK_FRAMES, &line);
        tine_buffer_puts(&line, "│");
        TINE_AUTO_FREE char *title =
            i && lane[-1].track == lane->track ? NULL : title_of(trace, lane->track);
        tine_sheet_row(to, (tine_field[]){TINE_TEXT(title ? title : ""), TINE_EMPTY,
                                          TINE_TEXT(tine_buffer_string(&line))});
    }
    while (p.legend.count && strchr(" \n", p.legend.items[p.legend.count - 1]))
        p.legend.count--;
    const char *legend = tine_arena_format(
        &to->arena, "%s%s%s", p.has_frames ? "| a frame starts   = it goes on\n" : "",
        tine_buffer_string(&p.legend), p.legend.count ? "\n" : "");
    tine_map_release(&p.letters);
    TINE_RELEASE(&p.legend);
    return legend;
}
