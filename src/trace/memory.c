#include "trace/memory.h"

#include "trace/layout.h"

enum {
    MOST_RECORDS = 1 << 27 // Of each kind.
};
// Sums of many times and sizes must not wrap.
#define LARGEST ((uint64_t)1 << 62)

bool tine_memory_put_accesses(tine_buffer *to, const tine_sample *samples, size_t count)
{
    const tine_sample *end = samples + count;
    bool has_any = false;
    for (const tine_sample *each = samples; each < end; each++)
        has_any |= each->access.kind != TINE_ACCESS_NONE;
    if (!has_any)
        return false;
    tine_buffer_varint(to, count);
    for (const tine_sample *each = samples; each < end; each++)
        tine_buffer_varint(to, (uint64_t)each->access.kind << 1 | each->access.is_on_stack);
#define COLUMN                                                  \
    for (const tine_sample *each = samples; each < end; each++) \
        if (each->access.kind != TINE_ACCESS_NONE)
    uint64_t last = 0;
    COLUMN
    {
        tine_buffer_zigzag(to, each->access.address - last);
        last = each->access.address;
    }
    COLUMN tine_buffer_varint(to, each->access.module.index);
    COLUMN tine_buffer_varint(to, each->access.module.index ? each->access.module_base : 0);
    COLUMN tine_buffer_varint(to, each->access.source);
    COLUMN tine_buffer_varint(to, each->access.latency);
#undef COLUMN
    return true;
}

void tine_memory_get_accesses(tine_cursor *c, tine_trace *trace)
{
    __typeof__(trace->memory->accesses) *all = &trace->memory->accesses;
    size_t count = tine_cursor_count(c), known = all->count;
    bool has_samples = count <= trace->samples.count;
    for (size_t i = 0; i < count && !c->failed; i++) {
        uint64_t code = tine_cursor_varint(c), kind = code >> 1;
        if (kind == TINE_ACCESS_NONE)
            continue;
        tine_access access = {.kind =
                                  (uint8_t)(kind < TINE_ACCESS_KINDS ? kind : TINE_ACCESS_UNPLACED),
                              .is_on_stack = code & 1};
        size_t sample = has_samples ? trace->samples.count - count + i : UINT32_MAX;
        TINE_PUSH(all, (tine_sample_access){access, (uint32_t)sample});
        c->failed |= all->count > MOST_RECORDS;
    }
#define COLUMN for (size_t i = known; i < all->count; i++)
#define ACCESS all->items[i].access
    uint64_t address = 0;
    COLUMN ACCESS.address = address += tine_cursor_zigzag(c);
    COLUMN ACCESS.module.index = (uint32_t)tine_cursor_below(c, trace->modules.count);
    COLUMN ACCESS.module_base = tine_cursor_varint(c);
    COLUMN ACCESS.source = tine_cursor_varint(c);
    COLUMN ACCESS.latency = (uint32_t)tine_cursor_below(c, (uint64_t)UINT32_MAX + 1);
#undef COLUMN
#undef ACCESS
    if (c->failed)
        all->count = known;
}

static void put_numbers(tine_buffer *to, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tine_buffer_varint(to, numbers[i]);
}

static void write_numbers(tine_writer *writer, enum tine_block type, const uint64_t *numbers,
                          size_t count)
{
    TINE_AUTO_BUFFER body = {0};
    put_numbers(&body, numbers, count);
    tine_writer_block(writer, type, tine_buffer_bytes(&body));
}

void tine_writer_area(tine_writer *writer, const tine_area *area)
{
    const uint64_t numbers[] = {area->kind,        area->process.index, area->time,
                                area->start,       area->size,          area->thread.index,
                                area->stack.index, area->quality,       area->count};
    TINE_AUTO_BUFFER body = {0};
    put_numbers(&body, numbers, TINE_COUNT(numbers));
    tine_buffer_text(&body, area->name);
    tine_writer_block(writer, TINE_BLOCK_AREA, tine_buffer_bytes(&body));
}

void tine_memory_get_area(tine_cursor *c, tine_trace *trace)
{
    uint64_t kind = tine_cursor_varint(c);
    tine_area area = {.process = {(uint32_t)tine_cursor_below(c, trace->processes.count)}};
    area.time = tine_cursor_below(c, LARGEST);
    area.start = tine_cursor_varint(c);
    area.size = tine_cursor_varint(c);
    area.thread.index = (uint32_t)tine_cursor_below(c, trace->threads.count);
    area.stack.index = (uint32_t)tine_cursor_below(c, trace->stacks.count);
    uint64_t quality = tine_cursor_varint(c);
    area.quality = quality < TINE_STACK_QUALITIES ? quality : TINE_STACK_CUT;
    area.count = (uint32_t)tine_cursor_below(c, UINT32_MAX);
    const char *name = tine_cursor_text(c);
    c->failed |= trace->memory->areas.count >= MOST_RECORDS;
    if (c->failed || kind >= TINE_AREA_KINDS)
        return;
    area.kind = (enum tine_area_kind)kind;
    area.size = TINE_MIN(area.size, UINT64_MAX - area.start);
    area.name = *name ? tine_arena_copy(&trace->arena, name) : "";
    TINE_PUSH(&trace->memory->areas, area);
}

void tine_writer_heap_count(tine_writer *writer, const tine_heap_count *count)
{
    const uint64_t numbers[] = {count->process.index, count->time,     count->state,
                                count->live,          count->peak,     count->peak_time,
                                count->allocations,   count->allocated};
    write_numbers(writer, TINE_BLOCK_HEAP_COUNT, numbers, TINE_COUNT(numbers));
}

void tine_memory_get_heap_count(tine_cursor *c, tine_trace *trace)
{
    tine_heap_count count = {.process = {(uint32_t)tine_cursor_below(c, trace->processes.count)}};
    count.time = tine_cursor_below(c, LARGEST);
    uint64_t state = tine_cursor_varint(c);
    count.state = state < TINE_HEAP_STATES ? state : TINE_HEAP_CUT_SHORT;
    count.live = tine_cursor_varint(c);
    count.peak = tine_cursor_varint(c);
    count.peak_time = tine_cursor_below(c, LARGEST);
    count.allocations = tine_cursor_varint(c);
    count.allocated = tine_cursor_varint(c);
    c->failed |= trace->memory->heap_counts.count >= MOST_RECORDS;
    if (!c->failed)
        TINE_PUSH(&trace->memory->heap_counts, count);
}

void tine_trace_memory_free(tine_trace_memory *memory)
{
    if (!memory)
        return;
    TINE_RELEASE(&memory->accesses);
    TINE_RELEASE(&memory->areas);
    TINE_RELEASE(&memory->heap_counts);
    free(memory);
}
