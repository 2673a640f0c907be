// Joins the halves of stacks to their events.
//
// The kernel's half follows its event at once. The user's half is walked only when the thread
// leaves the kernel: it bears the time of the first event that waited for it, and serves them all.
#include "base/text.h"
#include "collect/etw/state.h"

#include <strings.h>

enum {
    KERNEL,
    USER
};
enum {
    MOST_FRAMES = 192, // Windows cuts a stack here.
    MOST_MOMENTS_BACK = 16,
    MOST_IDLE_ADDRESSES = 1 << 21,
};

static uint32_t intern(tine_etw_halves *halves, const uint64_t *addresses, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = tine_hash_pair(hash ^ addresses[i], 0);
    TINE_EXTEND(&halves->list, 1);
    uint32_t number = tine_map_get(&halves->by_hash, hash, (uint32_t)count);
    if (number && memcmp(halves->addresses.items + halves->list.items[number].first, addresses,
                         count * sizeof *addresses) == 0)
        return number;
    number = (uint32_t)halves->list.count;
    tine_map_set(&halves->by_hash, hash, (uint32_t)count, number);
    TINE_PUSH(&halves->list, (tine_etw_half){halves->addresses.count, (uint32_t)count});
    TINE_RESERVE(&halves->addresses, count);
    memcpy(halves->addresses.items + halves->addresses.count, addresses, count * sizeof *addresses);
    halves->addresses.count += count;
    return number;
}

static void read_addresses(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    d->scratch.count = 0;
    while (tine_cursor_left(c) >= record->pointer_size && d->scratch.count < 2 * MOST_FRAMES)
        TINE_PUSH(&d->scratch, tine_cursor_le(c, record->pointer_size));
}

static tine_etw_moment *moment_numbered(tine_etw_decoder *d, uint64_t number)
{
    return number > d->settled ? &d->moments.items[number - d->settled - 1] : NULL;
}

// Few events lie between a kernel half and its own. A user half stops at those that have one.
static void attach(tine_etw_decoder *d, uint32_t thread, uint64_t tick, int side, uint32_t half)
{
    tine_etw_moment *moment = moment_numbered(d, d->threads.items[thread].last_moment);
    for (int back = 0; moment && moment->tick >= tick; back++) {
        if (side == USER ? moment->halves[USER] : back == MOST_MOMENTS_BACK)
            return;
        if (side == USER || (moment->tick == tick && !moment->halves[KERNEL])) {
            moment->halves[side] = half;
            d->has_sample_stacks |= moment->kind == TINE_ETW_SAMPLED;
        }
        moment = moment_numbered(d, moment->previous);
    }
}

void tine_etw_take_stack(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint64_t tick = tine_cursor_le64(c);
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    read_addresses(d, record, c);
    if (!d->scratch.count)
        return;
    uint32_t thread = tine_etw_find_thread(d, tid, record->cpu);
    tine_etw_place_thread(d, thread, pid);
    if (!d->processes.items[d->threads.items[thread].process].is_wanted)
        return;
    tine_etw_halves *halves = &d->halves;
    const uint64_t *addresses = d->scratch.items;
    if (record->type != TINE_ETW_STACK) {
        TINE_EXTEND(&halves->list, 1);
        uint32_t half =
            tine_map_intern(&halves->by_key, addresses[0], 0, (uint32_t)halves->list.count);
        TINE_EXTEND(&halves->list, half + 1);
        attach(d, thread, tick, record->type == TINE_ETW_USER_KEY ? USER : KERNEL, half);
        return;
    }
    size_t split = 0;
    while (split < d->scratch.count && addresses[split] >= d->kernel_start)
        split++;
    if (split)
        attach(d, thread, tick, KERNEL, intern(halves, addresses, split));
    if (split < d->scratch.count)
        attach(d, thread, tick, USER, intern(halves, addresses + split, d->scratch.count - split));
}

void tine_etw_take_key(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint64_t key = tine_cursor_le(c, record->pointer_size);
    uint32_t half = tine_map_get(&d->halves.by_key, key, 0);
    read_addresses(d, record, c);
    if (!half || !d->scratch.count)
        return;
    uint32_t same = intern(&d->halves, d->scratch.items, d->scratch.count);
    d->halves.list.items[half] = d->halves.list.items[same];
    tine_map_remove(&d->halves.by_key, key, 0);
}

// Gives its length. A key that was never explained has none.
static size_t append_half(tine_etw_decoder *d, uint32_t number)
{
    tine_etw_half half = number ? d->halves.list.items[number] : (tine_etw_half){0};
    for (size_t i = 0; i < half.count; i++)
        TINE_PUSH(&d->scratch, d->halves.addresses.items[half.first + i]);
    return half.count;
}

// The walk may start in the handler of the interrupt that took the sample.
static size_t start_at_sample(tine_etw_decoder *d, uint64_t address, size_t *user)
{
    for (size_t i = 0; i < d->scratch.count; i++)
        if (d->scratch.items[i] == address)
            return i;
    if (address < d->kernel_start) // The thread had moved on when it was walked.
        d->scratch.count = *user = 0;
    TINE_PUSH(&d->scratch, 0);
    memmove(d->scratch.items + 1, d->scratch.items, (d->scratch.count - 1) * sizeof address);
    d->scratch.items[0] = address;
    return 0;
}

tine_stack_id tine_etw_stack(tine_etw_decoder *d, const tine_etw_moment *moment,
                             enum tine_stack_quality *quality)
{
    const tine_etw_thread *thread = &d->threads.items[moment->thread];
    bool is_sample = moment->kind == TINE_ETW_SAMPLED;
    d->scratch.count = d->frames.count = 0;
    size_t kernel = append_half(d, moment->halves[KERNEL]);
    size_t user = append_half(d, moment->halves[USER]);
    bool lacks_kernel = moment->halves[KERNEL] && !kernel;
    d->unexplained_stacks += lacks_kernel || (moment->halves[USER] && !user);
    size_t first = is_sample ? start_at_sample(d, moment->address, &user) : user ? kernel : 0;

    const tine_etw_file *outermost = NULL;
    for (size_t i = first; i < d->scratch.count; i++) {
        tine_frame frame = {.kind = i == first && is_sample ? TINE_FRAME_EXACT : TINE_FRAME_RETURN};
        outermost = tine_etw_locate(d, thread->process, d->scratch.items[i], moment->tick, &frame);
        TINE_PUSH(&d->frames, tine_writer_frame(d->options.writer, frame));
    }
    // A walk does not say why it ended, but every thread starts in ntdll.
    bool reaches_start =
        outermost && user > 1 && strcasecmp(tine_text_base_name(outermost->path), "ntdll.dll") == 0;
    if (!moment->halves[KERNEL] && !moment->halves[USER])
        *quality =
            is_sample && d->has_sample_stacks ? TINE_STACK_UNAVAILABLE : TINE_STACK_NOT_COLLECTED;
    else if (TINE_MAX(kernel, user) >= MOST_FRAMES)
        *quality = TINE_STACK_TOO_DEEP;
    else if (reaches_start || (thread->is_of_kernel && kernel))
        *quality = TINE_STACK_EXACT;
    else
        *quality = kernel && !moment->halves[USER] ? TINE_STACK_UNAVAILABLE : TINE_STACK_CUT;
    return tine_writer_stack(d->options.writer, d->frames.items, d->frames.count, &d->hint);
}

void tine_etw_tidy_halves(tine_etw_decoder *d)
{
    tine_etw_halves old = d->halves;
    if (old.addresses.count < MOST_IDLE_ADDRESSES + d->moments.count * MOST_FRAMES ||
        old.by_key.count)
        return;
    d->halves = (tine_etw_halves){0};
    TINE_EACH (moment, &d->moments) {
        for (int side = KERNEL; side <= USER; side++) {
            tine_etw_half half = old.list.items[moment->halves[side]];
            if (half.count)
                moment->halves[side] =
                    intern(&d->halves, old.addresses.items + half.first, half.count);
        }
    }
    tine_etw_halves_release(&old);
}

void tine_etw_halves_release(tine_etw_halves *halves)
{
    TINE_RELEASE(&halves->list);
    TINE_RELEASE(&halves->addresses);
    tine_map_release(&halves->by_hash);
    tine_map_release(&halves->by_key);
}
