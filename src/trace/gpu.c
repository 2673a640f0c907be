// Each call is stored whole, with its text: compression takes out what repeats.
#include "trace/gpu.h"

#include "trace/layout.h"

#define LATEST ((uint64_t)1 << 60)

enum {
    CALLS_IN_A_BLOCK = 1 << 12
};

const tine_gpu *tine_trace_gpu(const tine_trace *trace)
{
    static const tine_gpu none;
    return trace->gpu ? trace->gpu : &none;
}

void tine_gpu_release(tine_gpu *gpu)
{
    tine_strings_release(&gpu->texts);
    TINE_RELEASE(&gpu->calls);
    TINE_RELEASE(&gpu->engines);
    TINE_EACH (source, &gpu->sources)
        TINE_RELEASE(&source->text);
    TINE_RELEASE(&gpu->sources);
    tine_map_release(&gpu->source_set.hashes);
}

static void put_device(tine_buffer *to, const tine_gpu *gpu, const char *prefix, tine_string_id id)
{
    tine_buffer_puts(to, id.index ? prefix : "");
    tine_buffer_text(to, tine_gpu_text(gpu, id));
}

static void write_calls(const tine_gpu *gpu, size_t first, size_t count,
                        const tine_renumbering *ids, const char *prefix, tine_writer *writer)
{
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, count);
    const tine_gpu_call *calls = gpu->calls.items + first;
    for (const tine_gpu_call *call = calls; call < calls + count; call++) {
        const uint64_t numbers[] = {call->kind,
                                    call->outcome,
                                    (ids ? ids->threads[call->thread.index] : call->thread).index,
                                    (ids ? ids->stacks[call->stack.index] : call->stack).index,
                                    call->quality,
                                    call->bytes + 1,
                                    call->local_memory + 1,
                                    call->private_memory + 1};
        for (size_t i = 0; i < TINE_COUNT(numbers); i++)
            tine_buffer_varint(&body, numbers[i]);
        tine_buffer_text(&body, tine_gpu_text(gpu, call->name));
        put_device(&body, gpu, prefix, call->device);
        tine_buffer_text(&body, tine_gpu_text(gpu, call->global));
        tine_buffer_text(&body, tine_gpu_text(gpu, call->local));
    }
    uint64_t last = ids ? 0 - ids->offset : 0;
    for (const tine_gpu_call *call = calls; call < calls + count; last = call++->queued) {
        tine_buffer_zigzag(&body, call->queued - last);
        tine_buffer_varint(&body, call->submitted - call->queued);
        tine_buffer_varint(&body, call->started - call->submitted);
        tine_buffer_varint(&body, call->ended - call->started);
    }
    tine_writer_block(writer, TINE_BLOCK_GPU_CALLS, tine_buffer_bytes(&body));
}

size_t tine_gpu_copy(const tine_gpu *from, const tine_renumbering *ids, const char *prefix,
                     size_t most, tine_writer *to)
{
    size_t count = TINE_MIN(from->calls.count, most);
    for (size_t i = 0; i < count; i += CALLS_IN_A_BLOCK)
        write_calls(from, i, TINE_MIN(count - i, (size_t)CALLS_IN_A_BLOCK), ids, prefix, to);
    TINE_EACH (engine, &from->engines) {
        TINE_AUTO_BUFFER body = {0};
        put_device(&body, from, prefix, engine->device);
        tine_buffer_text(&body, tine_gpu_text(from, engine->name));
        tine_buffer_varint(&body, engine->busy);
        tine_buffer_varint(&body, engine->watched);
        tine_writer_block(to, TINE_BLOCK_GPU_ENGINE, tine_buffer_bytes(&body));
    }
    return count;
}

void tine_gpu_write(tine_gpu *gpu, tine_writer *writer)
{
    tine_gpu_copy(gpu, NULL, "", SIZE_MAX, writer);
    gpu->calls.count = gpu->engines.count = 0;
}

// False if there is no room.
static bool admit_source(tine_gpu_source_set *set, uint64_t hash, size_t size)
{
    if (set->hashes.count == TINE_MOST_GPU_SOURCES ||
        set->size + size > (uint64_t)TINE_MOST_GPU_SOURCE_MB << 20)
        return false;
    tine_map_set(&set->hashes, hash, 0, true);
    set->size += size;
    return true;
}

bool tine_gpu_write_source(tine_gpu_source_set *written, uint64_t hash, tine_bytes text,
                           tine_writer *writer)
{
    if (tine_map_get(&written->hashes, hash, 0))
        return true;
    if (!admit_source(written, hash, text.size))
        return false;
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, hash);
    tine_buffer_blob(&body, text);
    tine_writer_block(writer, TINE_BLOCK_GPU_SOURCE, tine_buffer_bytes(&body));
    return true;
}

static tine_gpu *gpu_of(tine_trace *trace)
{
    if (!trace->gpu)
        trace->gpu = TINE_NEW(tine_gpu);
    return trace->gpu;
}

static tine_gpu_call get_description(tine_cursor *c, tine_trace *trace)
{
    tine_gpu_call call = {.kind = (uint8_t)tine_cursor_below(c, TINE_GPU_KINDS)};
    call.outcome = (uint8_t)tine_cursor_below(c, TINE_GPU_OUTCOMES);
    call.thread.index = (uint32_t)tine_cursor_below(c, trace->threads.count);
    call.stack.index = (uint32_t)tine_cursor_below(c, trace->stacks.count);
    uint64_t quality = tine_cursor_varint(c);
    call.quality = (uint8_t)TINE_MIN(quality, (uint64_t)TINE_STACK_CUT);
    call.bytes = tine_cursor_varint(c) - 1;
    call.local_memory = tine_cursor_varint(c) - 1;
    call.private_memory = tine_cursor_varint(c) - 1;
    tine_string_id *texts[] = {&call.name, &call.device, &call.global, &call.local};
    for (size_t i = 0; i < TINE_COUNT(texts); i++)
        *texts[i] = tine_strings_intern(&trace->gpu->texts, tine_cursor_text(c));
    return call;
}

void tine_gpu_get_calls(tine_cursor *c, tine_trace *trace)
{
    tine_gpu *gpu = gpu_of(trace);
    size_t known = gpu->calls.count, count = tine_cursor_count(c);
    for (size_t i = 0; i < count && !c->failed; i++)
        TINE_PUSH(&gpu->calls, get_description(c, trace));
    uint64_t last = 0;
    for (size_t i = known; i < gpu->calls.count && !c->failed; i++) {
        tine_gpu_call *call = &gpu->calls.items[i];
        last = call->queued = last + tine_cursor_zigzag(c);
        c->failed |= last >= LATEST;
        call->submitted = call->queued + tine_cursor_below(c, LATEST);
        call->started = call->submitted + tine_cursor_below(c, LATEST);
        call->ended = call->started + tine_cursor_below(c, LATEST);
    }
    if (c->failed)
        gpu->calls.count = known;
}

void tine_gpu_get_engine(tine_cursor *c, tine_trace *trace)
{
    tine_gpu *gpu = gpu_of(trace);
    tine_gpu_engine engine = {.device = tine_strings_intern(&gpu->texts, tine_cursor_text(c))};
    engine.name = tine_strings_intern(&gpu->texts, tine_cursor_text(c));
    engine.busy = tine_cursor_varint(c);
    engine.watched = tine_cursor_varint(c);
    if (c->failed)
        return;
    TINE_EACH (known, &gpu->engines) {
        if (known->device.index == engine.device.index && known->name.index == engine.name.index) {
            *known = engine;
            return;
        }
    }
    c->failed = gpu->engines.count == TINE_MOST_GPU_ENGINES;
    if (!c->failed)
        TINE_PUSH(&gpu->engines, engine);
}

void tine_gpu_get_source(tine_cursor *c, tine_trace *trace)
{
    tine_gpu *gpu = gpu_of(trace);
    tine_gpu_source source = {.hash = tine_cursor_varint(c)};
    tine_bytes text = tine_cursor_blob(c);
    if (c->failed || tine_map_get(&gpu->source_set.hashes, source.hash, 0))
        return;
    c->failed = !text.size || !admit_source(&gpu->source_set, source.hash, text.size);
    if (c->failed)
        return;
    tine_buffer_append(&source.text, text.data, text.size);
    TINE_PUSH(&gpu->sources, source);
}

static int in_order(const void *left, const void *right)
{
    const tine_gpu_call *a = left, *b = right;
    return a->queued != b->queued ? TINE_ORDER(a->queued, b->queued) : TINE_ORDER(a->kind, b->kind);
}

void tine_gpu_arrange(tine_trace *trace)
{
    if (trace->gpu)
        TINE_SORT(&trace->gpu->calls, in_order);
}
