#include "trace/columns.h"

#include "base/os/clock.h"
#include "base/parallel.h"
#include "trace/memory.h"

enum {
    ZERO_RUN = sizeof(uint64_t)
};

// Ids are handed out in order of first use, so a new one is a short step above the highest so
// far. An old one is written whole, which lets zstd find repeats.
static void put_id(tine_buffer *to, uint32_t id, uint32_t *highest)
{
    if (id > *highest) {
        tine_buffer_varint(to, (uint64_t)(id - *highest) << 1 | 1);
        *highest = id;
    } else {
        tine_buffer_varint(to, (uint64_t)id << 1);
    }
}

static inline uint32_t get_id(tine_cursor *c, size_t bound, uint32_t *highest)
{
    uint64_t code = tine_cursor_varint(c);
    uint64_t id = (code >> 1) + (code & 1 ? *highest : 0);
    if (id >= bound) {
        c->failed = true;
        return 0;
    }
    *highest = TINE_MAX(*highest, (uint32_t)id);
    return (uint32_t)id;
}

void tine_columns_put_frames(tine_buffer *to, const tine_frame *frames, size_t count)
{
    tine_buffer_varint(to, count);
    for (size_t i = 0; i < count; i++)
        tine_buffer_varint(to, (uint64_t)frames[i].module.index << 2 | frames[i].kind);
    for (size_t i = 0; i < count; i++)
        tine_buffer_zigzag(to, frames[i].offset - (i ? frames[i - 1].offset : 0));
}

void tine_columns_get_frames(tine_cursor *c, tine_trace *trace)
{
    size_t count = tine_cursor_count(c);
    TINE_RESERVE(&trace->frames, count);
    tine_frame *frames = trace->frames.items + trace->frames.count;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = tine_cursor_below(c, (uint64_t)trace->modules.count << 2);
        c->failed |= (code & 3) > TINE_FRAME_SIGNAL;
        frames[i].module.index = (uint32_t)(code >> 2);
        frames[i].kind = (enum tine_frame_kind)(code & 3);
    }
    for (size_t i = 0; i < count; i++)
        frames[i].offset = tine_cursor_zigzag(c) + (i ? frames[i - 1].offset : 0);
    if (!c->failed)
        trace->frames.count += count;
}

void tine_columns_put_stacks(tine_buffer *to, tine_stack_id first, const tine_stack_node *nodes,
                             size_t count)
{
    tine_buffer_varint(to, count);
    // Most new nodes extend the one before; the others hang from a few popular callers.
    for (size_t i = 0; i < count; i++) {
        uint32_t caller = nodes[i].caller.index;
        tine_buffer_varint(to, caller == first.index + i - 1 ? 0 : (uint64_t)caller + 1);
    }
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        put_id(to, nodes[i].frame.index, &highest);
}

void tine_columns_get_stacks(tine_cursor *c, tine_trace *trace)
{
    size_t count = tine_cursor_count(c), first = trace->stacks.count;
    TINE_RESERVE(&trace->stacks, count);
    tine_stack_node *nodes = trace->stacks.items + first;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = tine_cursor_below(c, first + i + 1);
        nodes[i].caller.index = (uint32_t)((code ? code : first + i) - 1);
    }
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        nodes[i].frame.index = get_id(c, trace->frames.count, &highest);
    if (!c->failed)
        trace->stacks.count += count;
}

static int by_cpu_then_time(const void *left, const void *right)
{
    const tine_sample *a = left, *b = right;
    return a->cpu != b->cpu ? TINE_ORDER(a->cpu, b->cpu) : TINE_ORDER(a->time, b->time);
}

void tine_columns_put_samples(tine_buffer *to, tine_sample *samples, size_t count)
{
    // One CPU's samples come at a steady pace, so the change in their spacing is tiny.
    qsort(samples, count, sizeof *samples, by_cpu_then_time);
    tine_buffer_varint(to, count);
    uint64_t time = 0, spacing = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t next_spacing = samples[i].time / TINE_MICROSECOND - time;
        tine_buffer_zigzag(to, next_spacing - spacing);
        spacing = next_spacing;
        time += spacing;
    }
    for (size_t i = 0; i < count; i++)
        tine_buffer_zigzag(to, samples[i].weight - (i ? samples[i - 1].weight : 0));
    uint32_t highest_thread = 0, highest_stack = 0;
    for (size_t i = 0; i < count; i++)
        put_id(to, samples[i].thread.index, &highest_thread);
    for (size_t i = 0; i < count; i++)
        put_id(to, samples[i].stack.index, &highest_stack);
    for (size_t i = 0; i < count; i++)
        tine_buffer_varint(to, samples[i].event.index);
    for (size_t i = 0; i < count; i++)
        tine_buffer_varint(to, samples[i].cpu);
    for (size_t i = 0; i < count; i++)
        tine_buffer_varint(to, samples[i].quality);
}

static void reserve_samples(tine_samples *s, size_t more)
{
    if (s->capacity - s->count >= more)
        return;
    // Moving an array breaks up its large pages, and room that is never touched costs nothing.
    enum {
        FEW = 1 << 18,
        MANY = 1 << 24
    };
    s->capacity = TINE_MAX(
        s->count + more, s->capacity < FEW || s->capacity >= MANY ? s->capacity * 2 : (size_t)MANY);
    s->time = tine_resize(s->time, s->capacity, sizeof *s->time);
    s->weight = tine_resize(s->weight, s->capacity, sizeof *s->weight);
    s->thread = tine_resize(s->thread, s->capacity, sizeof *s->thread);
    s->stack = tine_resize(s->stack, s->capacity, sizeof *s->stack);
    s->event = tine_resize(s->event, s->capacity, sizeof *s->event);
    s->cpu = tine_resize(s->cpu, s->capacity, sizeof *s->cpu);
    s->quality = tine_resize(s->quality, s->capacity, sizeof *s->quality);
}

void tine_trace_add_sample(tine_trace *trace, const tine_sample *sample)
{
    tine_samples *s = &trace->samples;
    reserve_samples(s, 1);
    size_t i = s->count++;
    s->time[i] = sample->time;
    s->weight[i] = sample->weight;
    s->thread[i] = sample->thread;
    s->stack[i] = sample->stack;
    s->event[i] = (uint16_t)sample->event.index;
    s->cpu[i] = sample->cpu;
    s->quality[i] = (uint8_t)sample->quality;
}

// Takes the next `count` varints if each is one byte under `bound`, as in most small columns.
static inline const uint8_t *take_bytes_below(tine_cursor *c, size_t count, size_t bound)
{
    if (c->failed || tine_cursor_left(c) < count)
        return NULL;
    const uint64_t ones = UINT64_MAX / 0xff, raise = (0x80 - TINE_MIN(bound, (size_t)0x80)) * ones;
    uint64_t tops = 0;
    size_t i = 0;
    for (uint64_t word; i + sizeof word <= count; i += sizeof word) {
        memcpy(&word, c->data + c->pos + i, sizeof word);
        tops |= word | (word + raise);
    }
    for (; i < count; i++)
        tops |= c->data[c->pos + i] | (c->data[c->pos + i] + (raise & 0xff));
    return tops & 0x80 * ones ? NULL : tine_cursor_take(c, count);
}

static inline void get_small_column(tine_cursor *c, uint16_t *restrict to, size_t count,
                                    size_t bound)
{
    const uint8_t *bytes = take_bytes_below(c, count, bound);
    size_t done = 0;
    for (uint8_t run[16]; bytes && done + sizeof run <= count; done += sizeof run) {
        memcpy(run, bytes + done, sizeof run); // A loop of a fixed length is vectorized.
        for (size_t i = 0; i < sizeof run; i++)
            to[done + i] = run[i];
    }
    for (; bytes && done < count; done++)
        to[done] = bytes[done];
    for (size_t i = 0; !bytes && i < count; i++)
        to[i] = (uint16_t)tine_cursor_below(c, bound);
}

// Whether the next values are all 0, as they are in a column of differences while nothing changes.
static inline bool take_zeros(tine_cursor *c, size_t left)
{
    uint64_t word;
    if (left < ZERO_RUN || tine_cursor_left(c) < ZERO_RUN)
        return false;
    memcpy(&word, c->data + c->pos, ZERO_RUN);
    c->pos += word ? 0 : ZERO_RUN;
    return !word;
}

static inline void get_times(tine_cursor *c, uint64_t *restrict to, size_t count)
{
    uint64_t time = 0, spacing = 0;
    for (size_t i = 0; i < count;) {
        if (take_zeros(c, count - i)) {
            for (size_t end = i + ZERO_RUN; i < end; i++)
                to[i] = time += spacing;
            continue;
        }
        for (size_t end = TINE_MIN(i + ZERO_RUN, count); i < end; i++) {
            spacing += tine_cursor_zigzag(c) * TINE_MICROSECOND;
            to[i] = time += spacing;
        }
    }
}

static inline void get_weights(tine_cursor *c, uint64_t *restrict to, size_t count)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < count;) {
        if (take_zeros(c, count - i)) {
            for (size_t j = 0; j < ZERO_RUN; j++)
                to[i + j] = weight;
            i += ZERO_RUN;
            continue;
        }
        for (size_t end = TINE_MIN(i + ZERO_RUN, count); i < end; i++)
            to[i] = weight += tine_cursor_zigzag(c);
    }
}

// As get_id() for each, with one check of the bounds for most.
static void get_ids(tine_cursor *input, uint32_t *restrict to, size_t count, size_t bound)
{
    tine_cursor c = *input;
    uint32_t highest = 0;
    for (size_t i = 0; i < count && !c.failed;) {
        const uint8_t *at = c.data + c.pos;
        for (size_t end = i + TINE_MIN(count - i, tine_cursor_left(&c) / 3); i < end; i++) {
            uint32_t code = at[0], size = 1;
            if (code >= 0x80) {
                code += (at[size++] - 1u) << 7;
                if (at[1] >= 0x80)
                    code += (at[size++] - 1u) << 14;
            }
            uint32_t id = (code >> 1) + (code & 1 ? highest : 0);
            if (code >= 1u << 21 || id >= bound)
                break;
            highest = TINE_MAX(highest, id);
            to[i] = id;
            at += size;
        }
        c.pos = (size_t)(at - c.data);
        if (i < count)
            to[i++] = get_id(&c, bound, &highest);
    }
    *input = c;
}

static void decode_samples(const tine_samples s, tine_sample_block *block)
{
    tine_cursor c = block->columns; // A local copy stays in registers across the stores below.
    size_t first = block->first, count = block->count;
    get_times(&c, s.time + first, count);
    get_weights(&c, s.weight + first, count);
    block->columns = c;
    get_ids(&block->columns, (uint32_t *)(s.thread + first), count, block->threads);
    get_ids(&block->columns, (uint32_t *)(s.stack + first), count, block->stacks);
    c = block->columns;
    get_small_column(&c, s.event + first, count, block->events);
    get_small_column(&c, s.cpu + first, count, TINE_CPU_UNKNOWN + 1);
    const uint8_t *known = take_bytes_below(&c, count, TINE_STACK_QUALITIES);
    if (known)
        memcpy(s.quality + first, known, count);
    for (size_t i = first; !known && i < first + count; i++) {
        uint64_t quality = tine_cursor_varint(&c);
        s.quality[i] = (uint8_t)(quality < TINE_STACK_QUALITIES ? quality : TINE_STACK_CUT);
    }
    block->columns = c;
}

void tine_columns_expect_samples(tine_cursor *input, tine_trace *trace, tine_sample_blocks *to)
{
    size_t count = tine_cursor_count(input);
    if (!count)
        return;
    reserve_samples(&trace->samples, count);
    TINE_PUSH(to, (tine_sample_block){*input, trace->samples.count, count, trace->threads.count,
                                      trace->stacks.count, trace->events.count});
    trace->samples.count += count;
}

typedef struct {
    const tine_samples *samples;
    tine_sample_block *blocks;
} filler;

static void fill_part(void *context, tine_part part)
{
    const filler *f = context;
    for (size_t i = part.first; i < part.end; i++)
        decode_samples(*f->samples, &f->blocks[i]);
}

bool tine_columns_fill_samples(tine_trace *trace, tine_sample_blocks *blocks)
{
    enum {
        COST = 20 // Of a sample, in nanoseconds.
    };
    size_t count = blocks->count ? trace->samples.count - blocks->items->first : 0;
    tine_parallel_run(blocks->count, tine_parallel_parts(count * COST), fill_part,
                      &(filler){&trace->samples, blocks->items});
    bool is_sound = true;
    TINE_EACH (block, blocks)
        is_sound &= !block->columns.failed;
    blocks->count = 0;
    return is_sound;
}

void tine_columns_get_samples(tine_cursor *input, tine_trace *trace)
{
    TINE_AUTO_VEC tine_sample_blocks blocks = {0};
    size_t before = trace->samples.count;
    tine_columns_expect_samples(input, trace, &blocks);
    if (!tine_columns_fill_samples(trace, &blocks)) {
        trace->samples.count = before;
        input->failed = true;
    }
}

// Most intervals start where the one before ended, as a collector hands over a thread's together.
void tine_columns_put_intervals(tine_buffer *to, const tine_thread_interval *intervals,
                                size_t count)
{
    const tine_thread_interval *end = intervals + count;
    tine_buffer_varint(to, count);
#define COLUMN(value)                                                      \
    for (const tine_thread_interval *each = intervals; each < end; each++) \
    tine_buffer_varint(to, value)
    COLUMN(each->end - each->start);
    for (size_t i = 0; i < count; i++)
        tine_buffer_zigzag(to, intervals[i].start - (i ? intervals[i - 1].end : 0));
    COLUMN(each->woken ? each->end - each->woken + 1 : 0);
    COLUMN(each->thread.index);
    COLUMN(each->state);
    COLUMN(each->cpu);
    COLUMN(each->count);
    COLUMN(each->flags);
    COLUMN(each->quality);
    COLUMN(each->stack.index);
    COLUMN(each->object.index);
    COLUMN(each->waker.index);
    COLUMN(each->waker_stack.index);
#undef COLUMN
}

void tine_columns_get_intervals(tine_cursor *input, tine_trace *trace)
{
    const uint64_t latest = (uint64_t)1 << 62;
    tine_cursor c = *input;
    size_t count = tine_cursor_count(&c);
    TINE_RESERVE(&trace->intervals, count);
    tine_thread_interval *first = trace->intervals.items + trace->intervals.count;
#define COLUMN for (tine_thread_interval *each = first; each < first + count; each++)
    COLUMN each->end = tine_cursor_below(&c, latest);
    COLUMN
    {
        each->start = tine_cursor_zigzag(&c) + (each > first ? each[-1].end : 0);
        each->end += each->start;
        c.failed |= each->start >= latest;
    }
    COLUMN
    {
        uint64_t code = tine_cursor_below(&c, each->end - each->start + 2);
        each->woken = code ? each->end + 1 - code : 0;
    }
    COLUMN each->thread.index = (uint32_t)tine_cursor_below(&c, trace->threads.count);
    COLUMN
    {
        uint64_t state = tine_cursor_varint(&c);
        each->state = (uint8_t)(state < TINE_STATES ? state : TINE_STATE_UNKNOWN);
    }
    COLUMN each->cpu = (uint16_t)tine_cursor_below(&c, TINE_CPU_UNKNOWN + 1);
    COLUMN each->count = (uint32_t)tine_cursor_below(&c, UINT32_MAX);
    COLUMN each->flags = (uint8_t)(tine_cursor_varint(&c) & TINE_INTERVAL_STORED_FLAGS);
    COLUMN
    {
        uint64_t quality = tine_cursor_varint(&c);
        each->quality = (uint8_t)(quality < TINE_STACK_QUALITIES ? quality : TINE_STACK_CUT);
    }
    COLUMN each->stack.index = (uint32_t)tine_cursor_below(&c, trace->stacks.count);
    COLUMN each->object.index = (uint32_t)tine_cursor_below(&c, trace->objects.count);
    COLUMN each->waker.index = (uint32_t)tine_cursor_below(&c, trace->threads.count);
    COLUMN each->waker_stack.index = (uint32_t)tine_cursor_below(&c, trace->stacks.count);
#undef COLUMN
    if (!c.failed)
        trace->intervals.count += count;
    *input = c;
}
