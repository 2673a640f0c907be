#include "interchange/etl/file.h"

#include "interchange/etl/xpress.h"
#include "interchange/import.h"

enum {
    BUFFER_HEADER = 72,
    HAS_WIDE_CPU = 0x20, // In a buffer's flags.
    IS_COMPRESSED = 0x40,
    LARGEST_BUFFER = 64 << 20,
    MOST_EXPANSION = 256,
    MOST_UNPACKED = 1 << 30,        // At one time.
    LONGEST_TO_TIME = 24,           // Every header has its time within so many bytes.
    HAS_EXTRAS = 0x1,               // In the flags of a manifest's event.
    OVERWRITES = 0x2 | 0x8 | 0x400, // The modes of logging that keep only some buffers.
};

// The kinds of event header. Those that are left out have no events of ours.
enum {
    SYSTEM_32 = 1,
    SYSTEM_64,
    COMPACT_32,
    COMPACT_64,
    CLASSIC_32 = 10,
    BRIEF_32 = 16,
    BRIEF_64,
    MANIFEST_32,
    MANIFEST_64,
    CLASSIC_64,
};

typedef struct {
    size_t offset;
    tine_bytes stored;
    uint32_t size; // Of its events.
    uint16_t cpu;
    bool is_compressed;
    uint64_t first_time;
} buffer;

// A buffer that is being read.
typedef struct {
    const buffer *buffer;
    uint8_t *unpacked;
    tine_cursor events;
    tine_etw_record next;
    size_t next_at;
} lane;

typedef struct {
    TINE_VEC(buffer) buffers;
    TINE_VEC(lane *) heap; // The earliest next event first.
    size_t unpacked;
    tine_error *damage;
    size_t damage_at; // The offset of its buffer.
} reader;

static uint64_t field(tine_bytes bytes, size_t offset, size_t size)
{
    tine_cursor c = tine_cursor_over(bytes);
    tine_cursor_seek(&c, offset);
    return tine_cursor_le(&c, size);
}

static tine_error *read_buffer(tine_bytes input, size_t offset, buffer *out)
{
    tine_bytes rest = {input.data + offset, input.size - offset};
    uint64_t size = field(rest, 0, 4), saved = field(rest, 4, 4), filled = field(rest, 48, 4);
    uint64_t flags = field(rest, 52, 2);
    if (rest.size < BUFFER_HEADER || (size > rest.size && size <= LARGEST_BUFFER))
        return tine_import_damage(offset, "the file ends inside a buffer");
    bool is_compressed = flags & IS_COMPRESSED;
    filled = filled ? filled : saved;
    if (size > LARGEST_BUFFER || filled > LARGEST_BUFFER)
        return tine_import_damage(offset, "a buffer claims over %d MB", LARGEST_BUFFER >> 20);
    if (size < BUFFER_HEADER || filled < BUFFER_HEADER ||
        filled > (is_compressed ? size * MOST_EXPANSION : size))
        return tine_import_damage(offset, "a buffer has an impossible size");
    *out = (buffer){.offset = offset,
                    .stored = {rest.data + BUFFER_HEADER, (size_t)size - BUFFER_HEADER},
                    .size = (uint32_t)filled - BUFFER_HEADER,
                    .cpu = (uint16_t)field(rest, 40, flags & HAS_WIDE_CPU ? 2 : 1),
                    .is_compressed = is_compressed};
    return NULL;
}

static bool is_kernel_header(uint8_t kind)
{
    return (kind >= SYSTEM_32 && kind <= COMPACT_64) || kind == BRIEF_32 || kind == BRIEF_64;
}

// 0 for a header that may have none.
static uint64_t time_of(tine_bytes event)
{
    uint8_t kind = (uint8_t)field(event, 2, 1);
    bool is_message = !(field(event, 3, 1) & 0x40);
    return is_message ? 0 : field(event, kind == BRIEF_32 || kind == BRIEF_64 ? 8 : 16, 8);
}

static void read_kernel_header(tine_bytes event, uint8_t kind, tine_cursor *c, tine_etw_record *out)
{
    bool is_brief = kind >= BRIEF_32;
    uint64_t marker = field(event, 0, 2);
    size_t counters = (marker >> 8 & 7) + (marker >> 15); // Readings that precede the payload.
    tine_cursor_seek(c, (is_brief ? 16 : kind <= SYSTEM_64 ? 32 : 24) + 8 * counters);
    out->type = (uint16_t)field(event, 6, 2);
    out->version = (uint8_t)marker;
    out->pointer_size = kind == SYSTEM_32 || kind == COMPACT_32 || kind == BRIEF_32 ? 4 : 8;
    if (is_brief)
        out->tid = out->pid = TINE_ETW_NO_ID;
}

static void read_provider_header(tine_bytes event, uint8_t kind, tine_cursor *c,
                                 tine_etw_record *out)
{
    bool is_classic = kind == CLASSIC_32 || kind == CLASSIC_64;
    tine_cursor_seek(c, is_classic ? 48 : 80);
    if (c->failed)
        return;
    out->type = tine_etw_type_of(event.data + 24, event.data[is_classic ? 4 : 45],
                                 is_classic ? 0 : (uint16_t)field(event, 40, 2));
    out->version = event.data[is_classic ? 6 : 42];
    out->pointer_size = kind == CLASSIC_32 || kind == MANIFEST_32 ? 4 : 8;
    bool has_more = !is_classic && out->type != TINE_ETW_OTHER && event.data[4] & HAS_EXTRAS;
    while (has_more && !c->failed) {
        tine_cursor_take(c, 4);
        has_more = tine_cursor_le16(c) & 1;
        tine_cursor_take(c, (tine_cursor_le16(c) + 7u) & ~7u);
    }
}

// False at the end of the events, or with `events` failed.
static bool read_event(tine_cursor *events, tine_etw_record *out)
{
    tine_bytes rest = {events->data + events->pos, tine_cursor_left(events)};
    if (!rest.size || field(rest, 0, 4) == UINT32_MAX)
        return false;
    uint8_t kind = (uint8_t)field(rest, 2, 1), flags = (uint8_t)field(rest, 3, 1);
    kind = flags & 0x40 ? kind : 0;
    size_t size = (size_t)field(rest, is_kernel_header(kind) ? 4 : 0, 2);
    tine_bytes event = {rest.data, TINE_MIN(size, rest.size)};
    tine_cursor c = tine_cursor_over(event);
    uint64_t time = time_of(event);
    *out = (tine_etw_record){.time = time ? time : out->time,
                             .type = TINE_ETW_OTHER,
                             .cpu = out->cpu,
                             .tid = (uint32_t)field(event, 8, 4),
                             .pid = (uint32_t)field(event, 12, 4)};
    if (is_kernel_header(kind))
        read_kernel_header(event, kind, &c, out);
    else if (kind == CLASSIC_32 || (kind >= MANIFEST_32 && kind <= CLASSIC_64))
        read_provider_header(event, kind, &c, out);
    if (c.failed || !(flags & 0x80) || size < 8 || size > rest.size) {
        events->failed = true;
        return false;
    }
    out->payload = (tine_bytes){event.data + c.pos, tine_cursor_left(&c)};
    tine_cursor_take(events, TINE_MIN((size + 7) & ~(size_t)7, rest.size));
    return true;
}

bool tine_etl_recognizes(tine_bytes input)
{
    uint64_t marker = field(input, BUFFER_HEADER, 4) >> 16, size = field(input, 0, 4);
    return (marker == (0xc000 | SYSTEM_32) || marker == (0xc000 | SYSTEM_64)) &&
           field(input, BUFFER_HEADER + 6, 2) == TINE_ETW_LOG_HEADER && size > BUFFER_HEADER &&
           size <= LARGEST_BUFFER;
}

tine_error *tine_etl_read_header(tine_bytes input, tine_etl_header *out)
{
    buffer first = {0};
    tine_error *err = read_buffer(input, 0, &first);
    if (err)
        return err;
    tine_etw_record record = {0};
    tine_cursor events = tine_cursor_over(first.stored);
    if (!tine_etl_recognizes(input) || !read_event(&events, &record))
        return tine_import_damage(BUFFER_HEADER, "the first event is no trace header");
    tine_bytes header = record.payload;
    size_t clocks = record.pointer_size == 8 ? 256 : 248;
    uint64_t clock = field(header, clocks + 16, 4);
    uint64_t frequency = clock == 2   ? 10000000
                         : clock == 3 ? field(header, 52, 4) * 1000000
                                      : field(header, clocks, 8);
    if (!frequency || frequency >> 34)
        return tine_import_damage(BUFFER_HEADER, "the trace header has no usable clock");
    *out = (tine_etl_header){
        .record = record,
        .frequency = frequency,
        .major = (uint32_t)field(header, 4, 1),
        .minor = (uint32_t)field(header, 5, 1),
        .build = (uint32_t)field(header, 8, 4),
        .lost_events = (uint32_t)field(header, 48, 4),
        .lost_buffers = (uint32_t)field(header, clocks + 20, 4),
        .buffers = field(header, 32, 4) & OVERWRITES ? 0 : (uint32_t)field(header, 36, 4)};
    return NULL;
}

// Takes `damage` over, and keeps that which is first in the file.
static void fail(reader *r, size_t buffer_offset, tine_error *damage)
{
    if (buffer_offset >= r->damage_at) {
        tine_error_free(damage);
        return;
    }
    tine_error_free(r->damage);
    r->damage = damage;
    r->damage_at = buffer_offset;
}

static void fail_at_event(reader *r, const lane *l, const char *fault)
{
    size_t within = l->unpacked ? 0 : BUFFER_HEADER + l->next_at;
    fail(r, l->buffer->offset, tine_import_damage(l->buffer->offset + within, "%s", fault));
}

static int by_first_time(const void *left, const void *right)
{
    const buffer *a = left, *b = right;
    return a->first_time != b->first_time ? TINE_ORDER(a->first_time, b->first_time)
                                          : TINE_ORDER(a->offset, b->offset);
}

// A file that was allocated in advance ends with zeros.
static bool is_blank(tine_bytes input, size_t offset)
{
    while (offset < input.size && !input.data[offset])
        offset++;
    return offset == input.size;
}

static void list_buffers(reader *r, tine_bytes input)
{
    buffer next = {0};
    for (size_t at = 0; !is_blank(input, at); at += BUFFER_HEADER + next.stored.size) {
        tine_error *damage = read_buffer(input, at, &next);
        if (damage) {
            fail(r, at, damage);
            break;
        }
        uint8_t start[LONGEST_TO_TIME] = {0};
        if (next.is_compressed)
            tine_xpress_unpack(next.stored, start, sizeof start);
        next.first_time =
            time_of(next.is_compressed ? (tine_bytes){start, sizeof start} : next.stored);
        TINE_PUSH(&r->buffers, next);
    }
    TINE_SORT(&r->buffers, by_first_time);
}

static bool is_earlier(const lane *a, const lane *b)
{
    return a->next.time != b->next.time ? a->next.time < b->next.time : a->buffer < b->buffer;
}

static void swap(lane **a, lane **b)
{
    lane *held = *a;
    *a = *b;
    *b = held;
}

static void sink_first(reader *r)
{
    lane **heap = r->heap.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < r->heap.count; at = child) {
        child += child + 1 < r->heap.count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], heap[at]))
            return;
        swap(&heap[at], &heap[child]);
    }
}

// Frees a lane that has no more.
static bool advance(reader *r, lane *l)
{
    l->next_at = l->events.pos;
    if (l->buffer->offset < r->damage_at && read_event(&l->events, &l->next))
        return true;
    if (l->events.failed)
        fail_at_event(r, l, "an event does not fit its buffer");
    r->unpacked -= l->unpacked ? l->buffer->size : 0;
    free(l->unpacked);
    free(l);
    return false;
}

static void open_buffer(reader *r, const buffer *b)
{
    if (b->is_compressed && r->unpacked + b->size > MOST_UNPACKED)
        fail(r, b->offset,
             tine_import_damage(b->offset, "over %d GB of compressed buffers overlap in time",
                                MOST_UNPACKED >> 30));
    if (b->offset >= r->damage_at)
        return;
    lane *l = TINE_NEW(lane);
    *l = (lane){.buffer = b, .next = {.time = b->first_time, .cpu = b->cpu}};
    if (b->is_compressed) {
        l->unpacked = tine_resize(NULL, b->size + 1u, 1);
        r->unpacked += b->size;
        if (!tine_xpress_unpack(b->stored, l->unpacked, b->size))
            fail(r, b->offset,
                 tine_import_damage(b->offset, "a compressed buffer does not unpack"));
    }
    l->events = tine_cursor_over((tine_bytes){l->unpacked ? l->unpacked : b->stored.data, b->size});
    if (!advance(r, l))
        return;
    TINE_PUSH(&r->heap, l);
    lane **heap = r->heap.items;
    for (size_t at = r->heap.count - 1; at && is_earlier(heap[at], heap[(at - 1) / 2]);
         at = (at - 1) / 2)
        swap(&heap[at], &heap[(at - 1) / 2]);
}

tine_error *tine_etl_read_events(tine_bytes input, tine_etw_decoder *decoder,
                                 tine_progress *progress, size_t *buffers)
{
    reader r = {.damage_at = SIZE_MAX};
    list_buffers(&r, input);
    *buffers = r.buffers.count;
    tine_error *cancelled = NULL;
    for (size_t opened = 0; opened < r.buffers.count || r.heap.count;) {
        lane *first = r.heap.count ? r.heap.items[0] : NULL;
        if (!first ||
            (opened < r.buffers.count && r.buffers.items[opened].first_time <= first->next.time)) {
            if (!cancelled && (cancelled = tine_progress_step(progress, "reading the trace", opened,
                                                              r.buffers.count)))
                r.damage_at = 0;
            open_buffer(&r, &r.buffers.items[opened++]);
            continue;
        }
        if (!tine_etw_take(decoder, &first->next))
            fail_at_event(&r, first, "an event is too short for its type");
        if (!advance(&r, first))
            r.heap.items[0] = r.heap.items[--r.heap.count];
        sink_first(&r);
    }
    TINE_RELEASE(&r.buffers);
    TINE_RELEASE(&r.heap);
    if (cancelled)
        tine_error_free(r.damage);
    return cancelled ? cancelled : r.damage;
}
