#include "base/os/clock.h"
#include "collect/etw/state.h"

#include <inttypes.h>

enum {
    TIMER_UNIT = 100,       // Nanoseconds.
    USUAL_INTERVAL = 10000, // Of the timer.
    MOST_SOURCES = 1024,
    IN_DPC_OR_INTERRUPT = 0x3, // In a sample's flags.
    READIED_BY_DPC = 0x1,
    COMPUTER_NAME_AT = 20,
};
#define LATEST (UINT64_C(1) << 55) // Over a year. It keeps sums of times from wrapping.

tine_etw_decoder *tine_etw_decoder_create(const tine_etw_options *options)
{
    tine_etw_decoder *d = TINE_NEW(tine_etw_decoder);
    d->options = *options;
    d->kernel_start = UINT64_C(1) << 63;
    TINE_PUSH(&d->processes, (tine_etw_process){.name = "", .is_wanted = !options->pid});
    TINE_PUSH(&d->threads, (tine_etw_thread){.name = ""});
    TINE_EXTEND(&d->files, 1);
    TINE_EXTEND(&d->sources, MOST_SOURCES);
    return d;
}

static void release_space(tine_etw_space *space)
{
    TINE_RELEASE(&space->images);
    TINE_RELEASE(&space->sorted);
}

void tine_etw_decoder_free(tine_etw_decoder *d)
{
    if (!d)
        return;
    TINE_EACH (process, &d->processes)
        release_space(&process->space);
    release_space(&d->kernel);
    tine_map *maps[] = {&d->pids,   &d->tids,   &d->file_numbers, &d->identity_numbers,
                        &d->loaded, &d->methods};
    for (size_t i = 0; i < TINE_COUNT(maps); i++)
        tine_map_release(maps[i]);
    void *lists[] = {d->processes.items,  d->threads.items, d->cpus.items,    d->files.items,
                     d->identities.items, d->volumes.items, d->moments.items, d->scratch.items,
                     d->frames.items,     d->hint.items,    d->sources.items};
    for (size_t i = 0; i < TINE_COUNT(lists); i++)
        free(lists[i]);
    tine_etw_halves_release(&d->halves);
    tine_strings_release(&d->text);
    tine_arena_release(&d->arena);
    free(d);
}

uint64_t tine_etw_time(const tine_etw_decoder *d, uint64_t tick)
{
    uint64_t ticks = tick - TINE_MIN(tick, d->options.origin), frequency = d->options.frequency;
    if (ticks / frequency >= LATEST / TINE_SECOND)
        return LATEST;
    return ticks / frequency * TINE_SECOND + ticks % frequency * TINE_SECOND / frequency;
}

void tine_etw_add_moment(tine_etw_decoder *d, tine_etw_moment moment)
{
    tine_etw_thread *thread = &d->threads.items[moment.thread];
    moment.previous = thread->last_moment;
    TINE_PUSH(&d->moments, moment);
    thread->last_moment = moment.thread ? d->settled + d->moments.count : 0;
}

// Its process may be told later, unless only one process is wanted.
static bool may_be_wanted(const tine_etw_decoder *d, uint32_t thread)
{
    return d->processes.items[d->threads.items[thread].process].is_wanted;
}

void tine_etw_set_source(tine_etw_decoder *d, uint32_t number, uint32_t interval, const char *name)
{
    if (number >= MOST_SOURCES || !interval || (!number && interval > TINE_SECOND / TIMER_UNIT))
        return;
    tine_etw_source *source = &d->sources.items[number];
    source->interval = interval;
    source->first_interval = source->first_interval ? source->first_interval : interval;
    if (*name)
        source->name = tine_etw_keep(d, tine_etw_event_name(name));
}

static void take_source(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    uint32_t number = tine_cursor_le32(c), interval = tine_cursor_le32(c),
             old = tine_cursor_le32(c);
    TINE_AUTO_FREE char *name = tine_etw_read_text(c);
    // At the end the interval is being put back, which matters only if the start was lost.
    if (record->type != TINE_ETW_SAMPLING_END)
        tine_etw_set_source(d, number, interval, name);
    else if (number < MOST_SOURCES && !d->sources.items[number].interval)
        tine_etw_set_source(d, number, old, name);
}

static void take_sample(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    tine_etw_moment moment = {.tick = record->time, .kind = TINE_ETW_SAMPLED, .cpu = record->cpu};
    moment.address = tine_cursor_le(c, record->pointer_size);
    uint32_t tid = tine_cursor_le32(c);
    uint16_t number = tine_cursor_le16(c);
    bool is_timer = record->type == TINE_ETW_SAMPLE;
    moment.source = is_timer ? 0 : number;
    moment.count = is_timer && number ? number : 1;
    bool is_work = tid || (is_timer && tine_cursor_u8(c) & IN_DPC_OR_INTERRUPT);
    if (c->failed || moment.source >= MOST_SOURCES || (!is_timer && !moment.source))
        return;
    ++*(is_timer ? &d->facts.timer_samples : &d->facts.counter_samples);
    d->facts.end = TINE_MAX(d->facts.end, tine_etw_time(d, record->time));
    moment.interval = d->sources.items[moment.source].interval;
    moment.thread = is_work ? tine_etw_find_thread(d, tid, record->cpu) : 0;
    if (moment.thread && may_be_wanted(d, moment.thread))
        tine_etw_add_moment(d, moment);
}

static void take_switch(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    tine_etw_moment moment = {.tick = record->time, .kind = TINE_ETW_SWITCHED, .cpu = record->cpu};
    uint32_t next = tine_cursor_le32(c), last = tine_cursor_le32(c);
    tine_cursor_take(c, 4);
    moment.reason = tine_cursor_u8(c);
    tine_cursor_take(c, 1);
    moment.state = tine_cursor_u8(c);
    if (c->failed)
        return;
    uint64_t time = tine_etw_time(d, record->time);
    d->first_switch = d->facts.switches++ ? d->first_switch : time;
    d->last_switch = TINE_MAX(d->last_switch, time);
    d->facts.end = TINE_MAX(d->facts.end, time);
    moment.other = tine_etw_find_thread(d, last, record->cpu);
    moment.thread = tine_etw_find_thread(d, next, record->cpu);
    d->cpus.items[record->cpu].current = moment.thread;
    if (may_be_wanted(d, moment.thread) || may_be_wanted(d, moment.other))
        tine_etw_add_moment(d, moment);
}

static void take_ready(tine_etw_decoder *d, const tine_etw_record *record, tine_cursor *c)
{
    tine_etw_moment moment = {.tick = record->time, .kind = TINE_ETW_WOKE, .cpu = record->cpu};
    uint32_t tid = tine_cursor_le32(c);
    tine_cursor_take(c, 2);
    moment.is_interrupt = tine_cursor_u8(c) & READIED_BY_DPC;
    if (c->failed)
        return;
    moment.other = tine_etw_find_thread(d, tid, record->cpu);
    moment.thread = record->tid == TINE_ETW_NO_ID
                        ? d->cpus.items[record->cpu].current
                        : tine_etw_find_thread(d, record->tid, record->cpu);
    if (may_be_wanted(d, moment.other))
        tine_etw_add_moment(d, moment);
}

static void take_volume(tine_etw_decoder *d, tine_cursor *c)
{
    TINE_AUTO_FREE char *device = tine_etw_read_text(c);
    TINE_AUTO_FREE char *drive = tine_etw_read_text(c);
    tine_etw_add_volume(d, device, drive);
}

static void take_computer(tine_etw_decoder *d, tine_cursor *c)
{
    tine_cursor_take(c, COMPUTER_NAME_AT);
    TINE_AUTO_FREE char *name = tine_etw_read_text(c);
    d->facts.host = tine_etw_keep(d, name);
}

bool tine_etw_take(tine_etw_decoder *d, const tine_etw_record *record)
{
    tine_cursor c = tine_cursor_over(record->payload);
    TINE_EXTEND(&d->cpus, record->cpu + 1u);
    switch (record->type) {
    case TINE_ETW_LOG_HEADER:
        d->kernel_start = UINT64_C(1) << (8 * record->pointer_size - 1);
        break;
    case TINE_ETW_SAMPLE ... TINE_ETW_COUNTER_SAMPLE:
        take_sample(d, record, &c);
        break;
    case TINE_ETW_STACK:
    case TINE_ETW_KERNEL_KEY ... TINE_ETW_USER_KEY:
        tine_etw_take_stack(d, record, &c);
        break;
    case TINE_ETW_KEY_DELETED ... TINE_ETW_KEY_AT_END:
        tine_etw_take_key(d, record, &c);
        break;
    case TINE_ETW_SWITCH:
        take_switch(d, record, &c);
        break;
    case TINE_ETW_COMPACT_SWITCHES:
        d->has_compact_switches = true;
        break;
    case TINE_ETW_READY:
        take_ready(d, record, &c);
        break;
    case TINE_ETW_PROCESS_START ... TINE_ETW_PROCESS_AT_END:
        tine_etw_take_process(d, record, &c);
        break;
    case TINE_ETW_THREAD_START ... TINE_ETW_THREAD_AT_END:
    case TINE_ETW_THREAD_NAME:
        tine_etw_take_thread(d, record, &c);
        break;
    case TINE_ETW_IMAGE_UNLOAD ... TINE_ETW_IMAGE_AT_END:
    case TINE_ETW_IMAGE_LOAD:
    case TINE_ETW_PROCESS_IMAGE_LOAD:
        tine_etw_take_image(d, record, &c);
        break;
    case TINE_ETW_IMAGE_ID:
    case TINE_ETW_PDB_ID:
        tine_etw_take_identity(d, record, &c);
        break;
    case TINE_ETW_METHOD:
    case TINE_ETW_METHOD_AT_START ... TINE_ETW_METHOD_AT_END:
        tine_etw_take_method(d, record, &c);
        break;
    case TINE_ETW_INTERVAL_SET ... TINE_ETW_SAMPLING_END:
        take_source(d, record, &c);
        break;
    case TINE_ETW_VOLUME:
        take_volume(d, &c);
        break;
    case TINE_ETW_COMPUTER:
        take_computer(d, &c);
        break;
    default:
        break;
    }
    return !c.failed;
}

static tine_etw_source *source_of(tine_etw_decoder *d, uint16_t number)
{
    tine_etw_source *source = &d->sources.items[number];
    if (source->id.index)
        return source;
    if (!source->first_interval) {
        source->first_interval = number ? 1 : USUAL_INTERVAL;
        d->assumes_interval = true;
    }
    tine_event event = {source->name, TINE_UNIT_EVENTS, source->first_interval};
    if (!number)
        event = (tine_event){"cpu-clock", TINE_UNIT_NANOSECONDS, event.period * TIMER_UNIT};
    else if (!event.name)
        event.name = tine_arena_format(&d->arena, "ProfileSource%u", number);
    source->id = tine_writer_event(d->options.writer, &event);
    return source;
}

static void write_sample(tine_etw_decoder *d, const tine_etw_moment *moment)
{
    const tine_etw_source *source = source_of(d, moment->source);
    uint64_t interval = moment->interval ? moment->interval : source->first_interval;
    tine_sample sample = {.time = tine_etw_time(d, moment->tick),
                          .weight = interval * moment->count * (moment->source ? 1 : TIMER_UNIT),
                          .thread = tine_etw_thread_id(d, moment->thread),
                          .event = source->id,
                          .cpu = moment->cpu};
    sample.stack = tine_etw_stack(d, moment, &sample.quality);
    if (d->options.outlet)
        d->options.outlet->sample(d->options.outlet, &sample);
    else
        tine_writer_sample(d->options.writer, &sample);
}

void tine_etw_settle(tine_etw_decoder *d, uint64_t time)
{
    size_t count = 0;
    for (; count < d->moments.count; count++) {
        const tine_etw_moment *moment = &d->moments.items[count];
        if (tine_etw_time(d, moment->tick) >= time)
            break;
        if (moment->kind == TINE_ETW_SAMPLED && moment->tick >= d->options.origin)
            write_sample(d, moment);
        tine_etw_follow(d, moment);
    }
    tine_etw_cut_states(d, time);
    d->settled += count;
    d->moments.count -= count;
    if (count)
        memmove(d->moments.items, d->moments.items + count,
                d->moments.count * sizeof *d->moments.items);
    tine_etw_tidy_halves(d);
}

static void note(tine_etw_decoder *d, bool applies, const char *text, const char *remedy)
{
    if (applies)
        tine_writer_note(d->options.writer, &(tine_note){text, remedy});
}

void tine_etw_finish(tine_etw_decoder *d, uint64_t time)
{
    tine_etw_settle(d, time);
    note(d, d->assumes_interval,
         "The trace does not give its sampling interval. A timer's sample is taken as Windows's "
         "usual 1 ms, and a counter's as one event.",
         "");
    note(d, d->has_unidentified,
         "The trace was not merged, so it has neither drive letters nor the identity of PDBs.",
         "On the machine that recorded it, run: xperf -merge TRACE.etl merged.etl");
    note(d, d->unexplained_stacks,
         tine_arena_format(&d->arena,
                           "%" PRIu64 " stacks are missing or cut: the trace has their keys, and "
                           "not the frames that Windows lists when a session ends.",
                           d->unexplained_stacks),
         "Import the whole file, of a session that was stopped properly.");
    note(d, d->has_compact_switches,
         "The trace has context switches in their compact form, which were left out.",
         "Record with CSWITCH in place of COMPACT_CSWITCH.");
}

void tine_etw_note_losses(tine_etw_decoder *d, uint32_t events, uint32_t buffers,
                          const char *remedy)
{
    note(d, events || buffers,
         tine_arena_format(&d->arena,
                           "Windows lost %" PRIu32 " events and %" PRIu32
                           " buffers while it recorded, so times are too low.",
                           events, buffers),
         remedy);
}

tine_etw_facts tine_etw_describe(const tine_etw_decoder *d)
{
    return d->facts;
}
