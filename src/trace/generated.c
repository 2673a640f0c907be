#include "trace/generated.h"

#include "base/map.h"

// Past these, which only a forged trace reaches, the remaining samples keep the last name.
#define WORK_PER_ITEM 256
#define ADDED_STACK_LIMIT ((size_t)1 << 24)

// One name that one frame had.
typedef struct {
    uint64_t since;
    uint32_t frame, name;
    uint32_t stand_in; // The frame that has this name; 0 until needed.
} tenancy;

// What a stack stands for, from `from` up to `until`.
typedef struct {
    uint64_t from, until;
    uint32_t stack;
} dated_stack;

typedef struct {
    uint32_t module, frame;
    uint64_t offset;
} site;

typedef struct {
    tine_trace *trace;
    size_t budget;
    TINE_VEC(tenancy) tenancies; // By frame, then time.
    uint32_t *first_tenancy;     // By frame, and one more.
    TINE_VEC(uint32_t) frame_names;
    dated_stack *dated;
    tine_map added_stacks;
    TINE_VEC(uint32_t) climbed;
} dater;

uint32_t tine_given_line(const tine_given_name *name, uint64_t offset)
{
    uint64_t at = name->offset;
    uint32_t line = name->lines.size ? 0 : name->line;
    for (tine_cursor c = tine_cursor_over(name->lines); tine_cursor_left(&c);) {
        at += tine_cursor_varint(&c);
        if (at > offset)
            break;
        line = (uint32_t)tine_cursor_varint(&c);
    }
    return line;
}

static int by_place(const void *left, const void *right)
{
    const site *a = left, *b = right;
    return a->module != b->module ? TINE_ORDER(a->module, b->module)
                                  : TINE_ORDER(a->offset, b->offset);
}

static int by_frame_and_time(const void *left, const void *right)
{
    const tenancy *a = left, *b = right;
    if (a->frame != b->frame)
        return TINE_ORDER(a->frame, b->frame);
    return a->since != b->since ? TINE_ORDER(a->since, b->since) : TINE_ORDER(a->name, b->name);
}

static void find_tenancies(dater *d)
{
    const tine_trace *trace = d->trace;
    TINE_AUTO_VEC TINE_VEC(site) sites = {0};
    for (uint32_t i = 0; i < trace->frames.count; i++) {
        const tine_frame *frame = &trace->frames.items[i];
        if (trace->modules.items[frame->module.index].kind == TINE_MODULE_DYNAMIC)
            TINE_PUSH(&sites, (site){frame->module.index, i, tine_frame_site(frame)});
    }
    TINE_SORT(&sites, by_place);
    size_t limit = 16 * (sites.count + trace->names.count) + (1 << 22);
    for (uint32_t number = (uint32_t)trace->names.count; number > 0; number--) {
        const tine_given_name *name = &trace->names.items[number - 1];
        site key = {.module = name->module.index, .offset = name->offset};
        size_t low = TINE_BISECT(at, 0, sites.count, by_place(&sites.items[at], &key) < 0);
        for (; *name->name && low < sites.count && sites.items[low].module == key.module &&
               sites.items[low].offset - key.offset < TINE_MAX(name->size, 1) &&
               d->tenancies.count < limit;
             low++)
            TINE_PUSH(&d->tenancies, (tenancy){name->since, sites.items[low].frame, number, 0});
    }
    TINE_SORT(&d->tenancies, by_frame_and_time);
}

// A name with a table of lines is copied for each frame, with that frame's line.
static uint32_t name_for(dater *d, const tenancy *held)
{
    tine_trace *trace = d->trace;
    tine_given_name name = trace->names.items[held->name - 1];
    if (!name.lines.size || name.lines.size / WORK_PER_ITEM >= d->budget)
        return held->name;
    d->budget -= name.lines.size / WORK_PER_ITEM;
    name.line = tine_given_line(&name, tine_frame_site(&trace->frames.items[held->frame]));
    TINE_PUSH(&trace->names, name);
    return (uint32_t)trace->names.count;
}

// Gives each frame its last name. Returns whether any had more than one.
static bool name_frames(dater *d)
{
    size_t count = d->trace->frames.count;
    bool has_changes = false;
    d->first_tenancy = tine_alloc(count + 1, sizeof *d->first_tenancy);
    TINE_EXTEND(&d->frame_names, count);
    for (uint32_t frame = 0, end = 0; frame < count; frame++) {
        while (end < d->tenancies.count && d->tenancies.items[end].frame == frame)
            end++;
        d->first_tenancy[frame + 1] = end;
        if (end == d->first_tenancy[frame])
            continue;
        tenancy *last = &d->tenancies.items[end - 1];
        last->stand_in = frame;
        d->frame_names.items[frame] = name_for(d, last);
        has_changes |= last->since != d->tenancies.items[d->first_tenancy[frame]].since;
    }
    return has_changes;
}

// Narrows `span` to the time for which the answer holds. The first name also covers all that came
// before it: a map that is written at exit has no earlier times.
static uint32_t frame_at(dater *d, uint32_t frame, uint64_t time, dated_stack *span)
{
    tenancy *first = d->tenancies.items + d->first_tenancy[frame];
    size_t count = d->first_tenancy[frame + 1] - d->first_tenancy[frame];
    if (count < 2)
        return frame;
    size_t low = TINE_BISECT(at, 1, count, first[at].since <= TINE_MAX(time, first->since));
    tenancy *held = &first[low - 1];
    if (held->since != first->since)
        span->from = TINE_MAX(span->from, held->since);
    if (low < count)
        span->until = TINE_MIN(span->until, first[low].since);
    if (!held->stand_in) {
        held->stand_in = (uint32_t)d->trace->frames.count;
        TINE_PUSH(&d->trace->frames, d->trace->frames.items[frame]);
        TINE_PUSH(&d->frame_names, name_for(d, held));
    }
    return held->stand_in;
}

static uint32_t stack_at(dater *d, uint32_t stack, uint64_t time)
{
    tine_trace *trace = d->trace;
    for (; stack && (time < d->dated[stack].from || time >= d->dated[stack].until);
         stack = trace->stacks.items[stack].caller.index)
        TINE_PUSH(&d->climbed, stack);
    d->budget -= TINE_MIN(d->budget, d->climbed.count);
    dated_stack span = d->dated[stack];
    while (d->climbed.count) {
        stack = d->climbed.items[--d->climbed.count];
        tine_stack_node old = trace->stacks.items[stack];
        tine_stack_node node = {{span.stack}, {frame_at(d, old.frame.index, time, &span)}};
        uint32_t fresh = (uint32_t)trace->stacks.count;
        bool is_same = node.caller.index == old.caller.index && node.frame.index == old.frame.index;
        span.stack =
            is_same ? stack
                    : tine_map_intern(&d->added_stacks, node.caller.index, node.frame.index, fresh);
        if (span.stack == fresh)
            TINE_PUSH(&trace->stacks, node);
        d->dated[stack] = span;
    }
    return span.stack;
}

static void date_samples(dater *d)
{
    tine_samples *samples = &d->trace->samples;
    d->dated = tine_alloc(d->trace->stacks.count, sizeof *d->dated);
    d->dated[0].until = UINT64_MAX;
    for (size_t i = 0; i < samples->count && d->budget && d->added_stacks.count < ADDED_STACK_LIMIT;
         i++)
        samples->stack[i].index = stack_at(d, samples->stack[i].index, samples->time[i]);
    TINE_EACH (each, &d->trace->intervals) {
        if (!d->budget || d->added_stacks.count >= ADDED_STACK_LIMIT)
            break;
        each->stack.index = stack_at(d, each->stack.index, each->start);
        each->waker_stack.index = stack_at(d, each->waker_stack.index, each->woken);
    }
}

void tine_trace_date_names(tine_trace *trace)
{
    if (!trace->names.count)
        return;
    dater d = {.trace = trace,
               .budget = WORK_PER_ITEM * (trace->samples.count + trace->intervals.count +
                                          trace->stacks.count + trace->frames.count)};
    find_tenancies(&d);
    if (d.tenancies.count) {
        if (name_frames(&d))
            date_samples(&d);
        trace->frame_names = tine_arena_copy_bytes(&trace->arena, d.frame_names.items,
                                                   d.frame_names.count * sizeof(uint32_t));
    }
    TINE_RELEASE(&d.tenancies);
    TINE_RELEASE(&d.frame_names);
    TINE_RELEASE(&d.climbed);
    tine_map_release(&d.added_stacks);
    free(d.first_tenancy);
    free(d.dated);
}
