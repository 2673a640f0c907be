#include "interchange/perf/records.h"

#include "base/buffer.h"

#include <inttypes.h>
#include <zstd.h>

enum {
    UNPACK_STEP = 1 << 17,
    MOST_HELD_BYTES = 1 << 29, // Past this, order gives way to memory.
    MOST_HELD_RECORDS = 1 << 24,
    // Stacks that are mostly zeros compress some hundred times.
    MOST_EXPANSION = 20000,
};

typedef struct {
    tine_perf_record record;
    uint64_t sequence;
    bool is_copy;
} held_record;

// perf empties each CPU's ring in turn, and marks the end of each round. No later record is older
// than the newest one of the round before the last.
typedef struct {
    const tine_import_job *job;
    tine_perf_header *header;
    tine_perf_sink *sink;
    TINE_VEC(held_record) held;
    size_t held_bytes;
    uint64_t sequence, newest, settled;

    ZSTD_DStream *zstd;
    tine_buffer unpacked; // The start of a record whose end is in a later compressed one.
    uint64_t unpacked_bytes;
} reader;

static tine_error *deliver(reader *r, const tine_perf_record *record)
{
    if (r->sink->take(r->sink, record))
        return NULL;
    return tine_import_damage(record->offset, "a record of type %" PRIu32 " is malformed",
                              record->type);
}

static int by_time(const void *left, const void *right)
{
    const held_record *a = left, *b = right;
    return a->record.time != b->record.time ? TINE_ORDER(a->record.time, b->record.time)
                                            : TINE_ORDER(a->sequence, b->sequence);
}

// After an error it goes on with the records that came before that one in the file.
static tine_error *release_until(reader *r, uint64_t time)
{
    TINE_SORT(&r->held, by_time);
    tine_error *err = NULL;
    uint64_t end = UINT64_MAX;
    size_t count = 0;
    for (; count < r->held.count && (err || r->held.items[count].record.time <= time); count++) {
        const held_record *held = &r->held.items[count];
        tine_error *found = held->sequence < end ? deliver(r, &held->record) : NULL;
        if (!found && !err && count % 4096 == 4095) {
            found = tine_progress_step(r->job->progress, "importing", held->record.offset,
                                       r->job->input.size);
            end = found ? 0 : end;
        }
        if (found) {
            tine_error_free(err);
            err = found;
            end = TINE_MIN(end, held->sequence);
        }
        if (held->is_copy) {
            r->held_bytes -= held->record.body.size;
            free((void *)held->record.body.data);
        }
    }
    r->held.count -= count;
    if (count)
        memmove(r->held.items, r->held.items + count, r->held.count * sizeof *r->held.items);
    return err;
}

// The value of `field`, one of the words that `order` lists and `present` selects. They start the
// body, or with `is_at_end` they end it.
static uint64_t read_word(tine_bytes body, const uint64_t *order, uint64_t present, uint64_t field,
                          bool is_at_end)
{
    size_t before = 0;
    for (; *order != field; order++)
        before += (present & *order) != 0;
    tine_cursor c = tine_cursor_over(body);
    tine_cursor_seek(&c, is_at_end ? body.size - 8 * (before + 1) : 8 * before);
    return present & field ? tine_cursor_le64(&c) : 0;
}

// Finds the event and the time. All events keep their id in the same place.
static bool identify(const tine_perf_header *header, tine_perf_record *record)
{
    static const uint64_t sample_order[] = {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
                                            PERF_SAMPLE_TID,        PERF_SAMPLE_TIME,
                                            PERF_SAMPLE_ADDR,       PERF_SAMPLE_ID};
    static const uint64_t trailer_order[] = {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_CPU,
                                             PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_ID,
                                             PERF_SAMPLE_TIME};
    if (!header->events.count)
        return false;
    const tine_perf_event *event = header->events.items;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!is_sample && !event->attr.sample_id_all)
        return true;
    const uint64_t *order = is_sample ? sample_order : trailer_order;
    uint64_t present = event->attr.sample_type;
    uint64_t field = present & PERF_SAMPLE_IDENTIFIER ? PERF_SAMPLE_IDENTIFIER : PERF_SAMPLE_ID;
    uint64_t id =
        header->events.count > 1 ? read_word(record->body, order, present, field, !is_sample) : 0;
    const tine_perf_event *named = id ? tine_perf_header_event(header, id) : event;
    if (named)
        event = named;
    record->event = (uint16_t)(event - header->events.items);
    record->time =
        read_word(record->body, order, event->attr.sample_type, PERF_SAMPLE_TIME, !is_sample);
    if (record->time == UINT64_MAX)
        record->time = 0;
    return named || !is_sample;
}

static tine_error *take(reader *r, tine_perf_record record, bool is_fleeting)
{
    if (record.type == TINE_PERF_ROUND_END) {
        uint64_t settled = r->settled;
        r->settled = r->newest;
        return release_until(r, settled);
    }
    if (record.type >= TINE_PERF_ATTR) {
        tine_cursor body = tine_cursor_over(record.body);
        const char *fault = tine_perf_header_update(r->header, record.type, record.misc, &body);
        return fault ? tine_import_damage(record.offset, "%s", fault) : deliver(r, &record);
    }
    if (!identify(r->header, &record))
        return tine_import_damage(record.offset, "a record belongs to no event of the recording");
    if (!record.time || !r->header->events.items->attr.sample_id_all)
        return deliver(r, &record);

    if (is_fleeting) {
        record.body.data = tine_copy_bytes(record.body.data, record.body.size);
        r->held_bytes += record.body.size;
    }
    TINE_PUSH(&r->held, (held_record){record, r->sequence++, is_fleeting});
    r->newest = TINE_MAX(r->newest, record.time);
    bool is_full = r->held_bytes > MOST_HELD_BYTES || r->held.count > MOST_HELD_RECORDS;
    return is_full ? release_until(r, UINT64_MAX) : NULL;
}

enum framing {
    FRAMING_WHOLE,
    FRAMING_CUT,
    FRAMING_NONSENSE
};

static enum framing split_record(tine_cursor *c, uint64_t offset, tine_perf_record *out)
{
    *out = (tine_perf_record){.offset = offset, .type = tine_cursor_le32(c)};
    out->misc = tine_cursor_le16(c);
    uint16_t size = tine_cursor_le16(c);
    if (c->failed)
        return FRAMING_CUT;
    if (size < TINE_PERF_HEAD_SIZE || !out->type || out->type >= TINE_PERF_TYPES_END)
        return FRAMING_NONSENSE;
    tine_cursor body = tine_cursor_slice(c, size - TINE_PERF_HEAD_SIZE);
    out->body = (tine_bytes){body.data, body.size};
    return c->failed ? FRAMING_CUT : FRAMING_WHOLE;
}

static tine_error *take_unpacked(reader *r, uint64_t offset)
{
    tine_cursor c = tine_cursor_over(tine_buffer_bytes(&r->unpacked));
    size_t used = 0;
    tine_perf_record record;
    enum framing framing;
    while ((framing = split_record(&c, offset, &record)) == FRAMING_WHOLE) {
        tine_error *err = take(r, record, true);
        if (err)
            return err;
        used = c.pos;
    }
    if (framing == FRAMING_NONSENSE)
        return tine_import_damage(offset, "compressed data holds something that is no record");
    r->unpacked.count -= used;
    memmove(r->unpacked.items, r->unpacked.items + used, r->unpacked.count);
    return NULL;
}

// All of a file's compressed records are one zstd stream.
static tine_error *unpack(reader *r, const tine_perf_record *record)
{
    tine_cursor c = tine_cursor_over(record->body);
    if (record->type == TINE_PERF_COMPRESSED_ALIGNED)
        c = tine_cursor_slice(&c, tine_cursor_le64(&c));
    if (c.failed)
        return tine_import_damage(record->offset, "a compressed record is malformed");
    if (!r->zstd && !(r->zstd = ZSTD_createDStream()))
        tine_memory_exhausted();

    ZSTD_inBuffer in = {c.data, c.size, 0};
    for (bool is_full = false; is_full || in.pos < in.size;) {
        TINE_RESERVE(&r->unpacked, UNPACK_STEP);
        ZSTD_outBuffer out = {r->unpacked.items + r->unpacked.count, UNPACK_STEP, 0};
        size_t status = ZSTD_decompressStream(r->zstd, &out, &in);
        if (ZSTD_isError(status))
            return tine_import_damage(record->offset, "zstd: %s", ZSTD_getErrorName(status));
        r->unpacked.count += out.pos;
        r->unpacked_bytes += out.pos;
        is_full = out.pos == out.size;
        if (r->unpacked_bytes / MOST_EXPANSION > r->job->input.size)
            return tine_import_damage(record->offset, "it expands over %d times", MOST_EXPANSION);
        tine_error *err = take_unpacked(r, record->offset);
        if (err)
            return err;
    }
    return NULL;
}

// Two types of record are followed by more than their size says.
static void skip_payload(tine_cursor *c, const tine_perf_record *record)
{
    tine_cursor body = tine_cursor_over(record->body);
    if (record->type == TINE_PERF_TRACING_DATA)
        tine_cursor_take(c, tine_cursor_le32(&body));
    else if (record->type == TINE_PERF_AUXTRACE)
        tine_cursor_take(c, tine_cursor_le64(&body));
}

static tine_error *read_all(reader *r, const tine_perf_layout *layout)
{
    tine_cursor c = tine_cursor_over((tine_bytes){r->job->input.data, layout->end});
    tine_cursor_seek(&c, layout->start);
    for (size_t count = 0; tine_cursor_left(&c); count++) {
        tine_perf_record record;
        enum framing framing = split_record(&c, c.pos, &record);
        skip_payload(&c, &record);
        if (framing == FRAMING_NONSENSE)
            return tine_import_damage(record.offset, "no record starts here");
        if (c.failed)
            return tine_import_damage(record.offset, "a record is cut off");
        bool is_packed =
            record.type == TINE_PERF_COMPRESSED || record.type == TINE_PERF_COMPRESSED_ALIGNED;
        tine_error *err = is_packed ? unpack(r, &record) : take(r, record, false);
        if (!err && (is_packed || count % 1024 == 0))
            err = tine_progress_step(r->job->progress, "importing", c.pos, r->job->input.size);
        if (err)
            return err;
    }
    return r->unpacked.count ? tine_import_damage(layout->end, "a compressed record is cut off")
                             : NULL;
}

tine_error *tine_perf_records_read(const tine_import_job *job, const tine_perf_layout *layout,
                                   tine_perf_header *header, tine_perf_sink *sink)
{
    reader r = {.job = job, .header = header, .sink = sink};
    tine_error *err = read_all(&r, layout);
    tine_error *earlier = release_until(&r, UINT64_MAX);
    ZSTD_freeDStream(r.zstd);
    TINE_RELEASE(&r.held);
    TINE_RELEASE(&r.unpacked);
    if (!earlier)
        return err;
    tine_error_free(err);
    return earlier;
}
