// A block of slices holds the texts and tracks that it uses, so any number of writers need agree on
// nothing, and a lost chunk costs only its own slices.
#include "trace/tracks.h"

#include "trace/layout.h"

#include <math.h>

enum {
    SLICES_IN_A_BLOCK = 1 << 14,
    MOST_TRACKS = 1 << 24,
    MOST_LOCK_NAMES = 1 << 24,
    // Flags.
    UNFINISHED = 1 << 0,
    HAS_VALUE = 1 << 1,
    HAS_STACK = 1 << 2,
};
#define LATEST ((uint64_t)1 << 62)

uint32_t tine_tracks_find(tine_tracks *tracks, tine_slice_track track)
{
    uint32_t fresh = (uint32_t)tracks->list.count + 1;
    uint32_t place =
        tine_map_intern(&tracks->places, (uint64_t)track.name.index << 32 | track.thread.index,
                        track.process.index << 4 | track.kind, fresh);
    if (place == fresh)
        TINE_PUSH(&tracks->list, track);
    return place - 1;
}

const tine_tracks *tine_trace_tracks(const tine_trace *trace)
{
    static const tine_tracks none;
    return trace->tracks ? trace->tracks : &none;
}

void tine_tracks_release(tine_tracks *tracks)
{
    tine_strings_release(&tracks->texts);
    tine_map_release(&tracks->places);
    TINE_RELEASE(&tracks->list);
    TINE_RELEASE(&tracks->slices);
    TINE_RELEASE(&tracks->lock_names);
    free(TINE_TAKE(tracks->first_slices));
}

// Writing.

typedef struct {
    const tine_tracks *from;
    tine_map text_numbers, track_numbers;
    tine_buffer texts, tracks;
} block_tables;

static uint32_t number_text(block_tables *tables, tine_string_id id)
{
    uint32_t fresh = (uint32_t)tables->text_numbers.count + 1;
    uint32_t number = id.index ? tine_map_intern(&tables->text_numbers, id.index, 0, fresh) : 0;
    if (number == fresh)
        tine_buffer_text(&tables->texts, tine_tracks_text(tables->from, id));
    return number;
}

static uint32_t number_track(block_tables *tables, uint32_t place)
{
    uint32_t fresh = (uint32_t)tables->track_numbers.count + 1;
    uint32_t number = tine_map_intern(&tables->track_numbers, place, 0, fresh);
    if (number == fresh) {
        const tine_slice_track *track = &tables->from->list.items[place];
        tine_buffer_varint(&tables->tracks, track->kind);
        tine_buffer_varint(&tables->tracks, track->process.index);
        tine_buffer_varint(&tables->tracks, track->thread.index);
        tine_buffer_varint(&tables->tracks, number_text(tables, track->name));
    }
    return number - 1;
}

static void put_description(tine_buffer *to, block_tables *tables, const tine_slice *slice)
{
    bool has_value = slice->value != 0 && isfinite(slice->value);
    tine_buffer_varint(to, (slice->is_unfinished ? UNFINISHED : 0) | (has_value ? HAS_VALUE : 0) |
                               (slice->stack.index ? HAS_STACK : 0));
    tine_buffer_varint(to, number_track(tables, slice->track));
    tine_buffer_varint(to, number_text(tables, slice->name));
    tine_buffer_varint(to, number_text(tables, slice->domain));
    tine_buffer_varint(to, slice->thread.index);
    if (has_value)
        tine_buffer_append(to, &slice->value, sizeof slice->value);
    if (slice->stack.index) {
        tine_buffer_varint(to, slice->stack.index);
        tine_buffer_varint(to, slice->quality);
    }
}

static void write_block(const tine_tracks *tracks, const tine_slice *slices, size_t count,
                        tine_writer *writer)
{
    block_tables tables = {.from = tracks};
    TINE_AUTO_BUFFER columns = {0};
    for (size_t i = 0; i < count; i++)
        put_description(&columns, &tables, &slices[i]);
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t start = TINE_MIN(slices[i].start, LATEST - 1);
        uint64_t end = TINE_MIN(TINE_MAX(start, slices[i].end), LATEST - 1);
        tine_buffer_zigzag(&columns, start - last);
        tine_buffer_varint(&columns, end - start);
        last = end;
    }
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, tables.text_numbers.count);
    tine_buffer_append(&body, tables.texts.items, tables.texts.count);
    tine_buffer_varint(&body, tables.track_numbers.count);
    tine_buffer_append(&body, tables.tracks.items, tables.tracks.count);
    tine_buffer_varint(&body, count);
    tine_buffer_append(&body, columns.items, columns.count);
    tine_writer_block(writer, TINE_BLOCK_SLICES, tine_buffer_bytes(&body));
    tine_map_release(&tables.text_numbers);
    tine_map_release(&tables.track_numbers);
    TINE_RELEASE(&tables.texts);
    TINE_RELEASE(&tables.tracks);
}

void tine_tracks_write(tine_tracks *tracks, tine_writer *writer)
{
    for (size_t i = 0; i < tracks->slices.count; i += SLICES_IN_A_BLOCK)
        write_block(tracks, tracks->slices.items + i,
                    TINE_MIN(tracks->slices.count - i, (size_t)SLICES_IN_A_BLOCK), writer);
    TINE_EACH (lock, &tracks->lock_names) {
        TINE_AUTO_BUFFER body = {0};
        tine_buffer_varint(&body, lock->process.index);
        tine_buffer_varint(&body, lock->address);
        tine_buffer_text(&body, tine_tracks_text(tracks, lock->name));
        tine_writer_block(writer, TINE_BLOCK_LOCK_NAME, tine_buffer_bytes(&body));
    }
    tracks->slices.count = tracks->lock_names.count = 0;
}

size_t tine_tracks_copy(const tine_tracks *from, const tine_renumbering *ids, size_t most,
                        tine_writer *to)
{
    tine_tracks copy = {.texts = from->texts};
    TINE_EACH (track, &from->list)
        TINE_PUSH(&copy.list, (tine_slice_track){track->kind, ids->processes[track->process.index],
                                                 ids->threads[track->thread.index], track->name});
    TINE_EACH (lock, &from->lock_names)
        TINE_PUSH(&copy.lock_names,
                  (tine_lock_name){ids->processes[lock->process.index], lock->address, lock->name});
    size_t count = TINE_MIN(from->slices.count, most);
    for (size_t i = 0; i < count; i++) {
        tine_slice slice = from->slices.items[i];
        slice.start += ids->offset;
        slice.end += ids->offset;
        slice.thread = ids->threads[slice.thread.index];
        slice.stack = ids->stacks[slice.stack.index];
        TINE_PUSH(&copy.slices, slice);
        if (copy.slices.count == SLICES_IN_A_BLOCK)
            tine_tracks_write(&copy, to);
    }
    tine_tracks_write(&copy, to);
    copy.texts = (tine_strings){0};
    tine_tracks_release(&copy);
    return count;
}

// Reading.

static tine_tracks *tracks_of(tine_trace *trace)
{
    if (!trace->tracks)
        trace->tracks = TINE_NEW(tine_tracks);
    return trace->tracks;
}

typedef TINE_VEC(uint32_t) number_list;

static uint32_t get_listed(tine_cursor *c, const number_list *list)
{
    size_t at = (size_t)tine_cursor_below(c, list->count);
    return c->failed ? 0 : list->items[at];
}

// A track of a kind that a later version added gets the place UINT32_MAX.
static void get_tables(tine_cursor *c, tine_trace *trace, number_list *texts, number_list *places)
{
    tine_tracks *tracks = tracks_of(trace);
    TINE_PUSH(texts, 0);
    for (size_t left = tine_cursor_count(c); left && !c->failed; left--)
        TINE_PUSH(texts, tine_strings_intern(&tracks->texts, tine_cursor_text(c)).index);
    for (size_t left = tine_cursor_count(c); left && !c->failed; left--) {
        uint64_t kind = tine_cursor_varint(c);
        tine_slice_track track = {.kind = (enum tine_track_kind)(kind % TINE_TRACK_KINDS)};
        track.process.index = (uint32_t)tine_cursor_below(c, trace->processes.count);
        track.thread.index = (uint32_t)tine_cursor_below(c, trace->threads.count);
        track.name.index = get_listed(c, texts);
        c->failed |= tracks->list.count >= MOST_TRACKS;
        if (!c->failed)
            TINE_PUSH(places, kind == track.kind ? tine_tracks_find(tracks, track) : UINT32_MAX);
    }
}

void tine_tracks_skip_tables(tine_cursor *c)
{
    enum {
        TRACK_FIELDS = 4
    };
    for (size_t left = tine_cursor_count(c); left && !c->failed; left--)
        tine_cursor_text(c);
    for (size_t left = TRACK_FIELDS * tine_cursor_count(c); left && !c->failed; left--)
        tine_cursor_varint(c);
}

static tine_slice get_description(tine_cursor *c, const tine_trace *trace, const number_list *texts,
                                  const number_list *places)
{
    uint64_t flags = tine_cursor_varint(c);
    tine_slice slice = {.is_unfinished = flags & UNFINISHED, .quality = TINE_STACK_UNAVAILABLE};
    slice.track = get_listed(c, places);
    slice.name.index = get_listed(c, texts);
    slice.domain.index = get_listed(c, texts);
    slice.thread.index = (uint32_t)tine_cursor_below(c, trace->threads.count);
    if (flags & HAS_VALUE) {
        memcpy(&slice.value, &(uint64_t){tine_cursor_le64(c)}, sizeof slice.value);
        c->failed |= !isfinite(slice.value);
    }
    if (flags & HAS_STACK) {
        slice.stack.index = (uint32_t)tine_cursor_below(c, trace->stacks.count);
        uint64_t quality = tine_cursor_varint(c);
        slice.quality = (uint8_t)TINE_MIN(quality, (uint64_t)TINE_STACK_CUT);
    }
    return slice;
}

void tine_tracks_get_slices(tine_cursor *c, tine_trace *trace)
{
    TINE_AUTO_VEC number_list texts = {0};
    TINE_AUTO_VEC number_list places = {0};
    get_tables(c, trace, &texts, &places);
    __typeof__(trace->tracks->slices) *all = &trace->tracks->slices;
    size_t known = all->count, count = tine_cursor_count(c), kept = known;
    for (size_t i = 0; i < count && !c->failed; i++)
        TINE_PUSH(all, get_description(c, trace, &texts, &places));
    uint64_t last = 0;
    for (size_t i = known; i < all->count && !c->failed; i++) {
        tine_slice slice = all->items[i];
        slice.start = last + tine_cursor_zigzag(c);
        c->failed |= slice.start >= LATEST;
        last = slice.end = slice.start + tine_cursor_below(c, LATEST - slice.start);
        if (slice.track != UINT32_MAX)
            all->items[kept++] = slice;
    }
    all->count = c->failed ? known : kept;
}

void tine_tracks_get_lock_name(tine_cursor *c, tine_trace *trace)
{
    tine_tracks *tracks = tracks_of(trace);
    tine_lock_name lock = {.process = {(uint32_t)tine_cursor_below(c, trace->processes.count)}};
    lock.address = tine_cursor_varint(c);
    lock.name = tine_strings_intern(&tracks->texts, tine_cursor_text(c));
    c->failed |= tracks->lock_names.count >= MOST_LOCK_NAMES;
    if (!c->failed)
        TINE_PUSH(&tracks->lock_names, lock);
}

static int in_order(const void *left, const void *right)
{
    const tine_slice *a = left, *b = right;
    if (a->track != b->track)
        return TINE_ORDER(a->track, b->track);
    return a->start != b->start ? TINE_ORDER(a->start, b->start) : TINE_ORDER(b->end, a->end);
}

void tine_tracks_arrange(tine_trace *trace)
{
    tine_tracks *tracks = trace->tracks;
    if (!tracks)
        return;
    TINE_SORT(&tracks->slices, in_order);
    tracks->first_slices = tine_alloc(tracks->list.count + 1, sizeof *tracks->first_slices);
    for (size_t track = 0, i = 0; track < tracks->list.count; track++) {
        uint64_t row_ends[TINE_MOST_ROWS] = {0};
        for (; i < tracks->slices.count && tracks->slices.items[i].track == track; i++) {
            tine_slice *slice = &tracks->slices.items[i];
            while (slice->row < TINE_MOST_ROWS - 1 && row_ends[slice->row] > slice->start)
                slice->row++;
            row_ends[slice->row] = slice->end;
        }
        tracks->first_slices[track + 1] = i;
    }
}
