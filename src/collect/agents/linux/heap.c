// Writes what the heap agent sends: the blocks that it sampled, and each process's bytes in use.
#include "collect/agents/heap_records.h"
#include "collect/agents/listener.h"
#include "collect/agents/offer.h"
#include "trace/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#define BETWEEN_COUNTS TINE_MILLISECOND

typedef struct {
    uint32_t pid;
    tine_heap_count count;
    bool is_unwritten;
    uint64_t written_at;
    bool is_gone; // When it was last looked for. Its last records may still be on their way.
} heap;

typedef struct {
    tine_listener listener;
    tine_job *job;
    TINE_VEC(heap) heaps; // Of the processes that have not ended.
    tine_map places;      // By pid: one above its place there.
    bool has_heard;
} heap_listener;

static void write_count(const heap_listener *self, heap *h)
{
    if (h->is_unwritten && self->job->plan->heap != TINE_HEAP_OBJECTS)
        tine_writer_heap_count(self->job->writer, &h->count);
    h->is_unwritten = false;
    h->written_at = h->count.time;
}

// Moves the last heap into its place.
static void end_heap(heap_listener *self, heap *h, enum tine_heap_state state, uint64_t time)
{
    write_count(self, h);
    h->count.state = state;
    h->count.time = TINE_MAX(h->count.time, time);
    h->is_unwritten = true;
    write_count(self, h);
    uint32_t pid = h->pid;
    *h = self->heaps.items[--self->heaps.count];
    tine_map_set(&self->places, h->pid, 0, (uint32_t)(h - self->heaps.items) + 1);
    tine_map_remove(&self->places, pid, 0);
}

static heap *find_heap(heap_listener *self, const tine_agent_record *record)
{
    uint32_t place = tine_map_get(&self->places, record->pid, 0);
    // A sampler that polls may not have seen the exec yet.
    if (place && self->heaps.items[place - 1].count.process.index == record->process.index &&
        record->type != TINE_HEAP_STARTED)
        return &self->heaps.items[place - 1];
    if (place)
        end_heap(self, &self->heaps.items[place - 1], TINE_HEAP_REPLACED, record->time);
    TINE_PUSH(&self->heaps, (heap){record->pid, .count.process = record->process});
    tine_map_set(&self->places, record->pid, 0, (uint32_t)self->heaps.count);
    return &self->heaps.items[self->heaps.count - 1];
}

static void write_area(heap_listener *self, const tine_agent_record *record,
                       const tine_heap_record *body)
{
    bool is_block = record->type == TINE_HEAP_ALLOCATED;
    // An object that is made in a pause may be used after it.
    if (is_block && self->job->plan->heap != TINE_HEAP_OBJECTS &&
        tine_schedule_is_paused(&self->job->schedule, record->time))
        return;
    tine_area area = {.kind = TINE_AREA_FREED,
                      .time = record->time,
                      .start = body->address,
                      .process = record->process};
    if (is_block) {
        area.kind = TINE_AREA_BLOCK;
        area.size = body->size;
        area.thread = record->thread;
        area.stack = record->stack;
        area.quality = record->quality;
        area.count = (uint32_t)TINE_MIN(body->count, (uint64_t)INT32_MAX);
    }
    tine_writer_area(self->job->writer, &area);
}

static void take(tine_listener *listener, const tine_agent_record *record)
{
    heap_listener *self = (heap_listener *)listener;
    if (record->payload.size != sizeof(tine_heap_record) || record->type > TINE_HEAP_EXITED)
        return;
    const tine_heap_record *body = (const tine_heap_record *)record->payload.data;
    self->has_heard = true;
    heap *h = find_heap(self, record);
    if (record->time > h->written_at + BETWEEN_COUNTS)
        write_count(self, h);
    h->is_unwritten = true;
    h->count.time = TINE_MAX(h->count.time, record->time);
    h->count.live = body->live;
    if (body->peak > h->count.peak) {
        h->count.peak = body->peak;
        h->count.peak_time = body->peak_time
                                 ? TINE_MIN(tine_job_time(self->job, body->peak_time), record->time)
                                 : record->time;
    }
    if (record->type == TINE_HEAP_EXITED) {
        h->count.allocations = body->count;
        h->count.allocated = body->size;
        h->is_unwritten = false;
        end_heap(self, h, TINE_HEAP_COUNTED, record->time);
    } else if (record->type != TINE_HEAP_STARTED) {
        write_area(self, record, body);
    }
}

static void tend(tine_listener *listener, uint64_t time, uint64_t lost)
{
    (void)lost;
    heap_listener *self = (heap_listener *)listener;
    for (size_t i = self->heaps.count; i-- > 0;) {
        heap *h = &self->heaps.items[i];
        write_count(self, h);
        if (h->is_gone)
            end_heap(self, h, TINE_HEAP_CUT_SHORT, time);
        else
            h->is_gone = kill((pid_t)h->pid, 0) != 0 && errno == ESRCH;
    }
}

static void close_listener(tine_listener *listener, uint64_t time, uint64_t lost)
{
    heap_listener *self = (heap_listener *)listener;
    TINE_EACH (h, &self->heaps)
        write_count(self, h);
    if (time && !self->has_heard)
        tine_job_note(self->job,
                      self->job->plan->target == TINE_TARGET_LAUNCH
                          ? "no allocation was seen: the agent loads only into programs that use "
                            "the C library as a shared library, and are not setuid"
                          : "no allocation was seen: the agent loads only when a program starts",
                      self->job->plan->target == TINE_TARGET_LAUNCH
                          ? "link the program dynamically"
                          : "have tine launch the program");
    if (lost) {
        TINE_AUTO_FREE char *text = tine_format(
            "%" PRIu64 " records of allocations and frees were lost, so some stacks' bytes are "
            "missing, and some freed blocks look leaked",
            lost);
        tine_job_note(self->job, text,
                      "leave a CPU free for tine; if the program calls mlockall, raise ulimit -l");
    }
    TINE_RELEASE(&self->heaps);
    tine_map_release(&self->places);
    free(self);
}

static tine_listener *listen(tine_job *job)
{
    const tine_plan *plan = job->plan;
    if (!plan->heap)
        return NULL;
    heap_listener *self = TINE_NEW(heap_listener);
    self->job = job;
    self->listener = (tine_listener){plan->least_object << TINE_HEAP_LEAST_SHIFT | TINE_HEAP_IS_ON |
                                         (plan->heap == TINE_HEAP_SAMPLED ? TINE_HEAP_SAMPLES : 0),
                                     take, tend, close_listener};
    return &self->listener;
}

static tine_error *offer(const tine_plan *plan, tine_progress *progress)
{
    if (!plan->heap)
        return NULL;
    TINE_AUTO_FREE char *path = NULL;
    tine_error *err = tine_agent_find(
        "heap", plan->heap == TINE_HEAP_OBJECTS ? "analyze-mem-objects" : "memory-consumption",
        &path);
    if (err) // The rest of tine is sound without it.
        err->code = TINE_UNSUPPORTED;
    if (err || (err = tine_agent_offer("LD_PRELOAD", path, TINE_AGENT_FIRST)))
        return err;
    tine_progress_notice(progress, "note: to see allocations, LD_PRELOAD loads %s into the target",
                         path);
    return NULL;
}

const tine_agent_kind tine_agent_heap = {TINE_FAMILY_HEAP, offer, listen};
