// A perf.data goes through the collector's own tasks and unwinder, as if its samples were live.
#include "base/os/clock.h"
#include "interchange/perf/changes.h"
#include "interchange/perf/files.h"
#include "interchange/perf/sample.h"

#define LONGEST_RUN (UINT64_C(1) << 61) // 73 years; a trace holds no time of twice that.
#define SUMS_TIME (UINT64_MAX << 32)    // From here on are the sums of perf record --off-cpu.
enum {
    FORGET_PERIOD = 1 << 18,  // In records.
    LOST_TO_FILTER = 1 << 15, // The user's own filter dropped them.
};

typedef struct {
    tine_event_id id;
    uint64_t weight;
    // perf may tell of a loss twice: as it happens, and in a sum at the end.
    uint64_t lost, lost_in_sum;
} event_state;

typedef struct {
    tine_perf_sink sink;
    tine_import_job *job;
    tine_perf_header header;
    tine_tasks *tasks;
    tine_perf_stacks stacks;
    tine_perf_sample sample;
    TINE_VEC(event_state) events; // As in the header.

    // Records arrive in order, so their count is the tasks' clock. Those without a time fit in too.
    uint64_t tick;
    uint64_t origin; // The time of the first record that has one.
    tine_map counter_positions;
    TINE_VEC(uint64_t) counters; // The last reading of each.
    bool has_hardware_trace;
} importer;

static bool recognizes(tine_bytes input)
{
    return input.size >= 8 &&
           (memcmp(input.data, "PERFILE2", 8) == 0 || memcmp(input.data, "2ELIFREP", 8) == 0 ||
            memcmp(input.data, "PERFFILE", 8) == 0);
}

// A file that lost its end has no name for its machine, but perf's choice of registers shows it.
static enum tine_arch machine_of(const tine_perf_header *header)
{
    static const struct {
        const char *name;
        uint64_t registers;
        enum tine_arch arch;
    } machines[] = {{"x86_64", 0xff0fff, TINE_ARCH_X86_64},
                    {"i686", 0xffff, TINE_ARCH_X86},
                    {"aarch64", 0x1ffffffff, TINE_ARCH_AARCH64}};
    for (size_t i = 0; i < TINE_COUNT(machines); i++)
        if (header->arch ? strcmp(header->arch, machines[i].name) == 0
                         : header->events.items->attr.sample_regs_user == machines[i].registers)
            return machines[i].arch;
    return TINE_ARCH_UNKNOWN;
}

// In the pipe form, names come after their events, but before any sample.
static event_state *event_at(importer *in, size_t index)
{
    while (in->events.count < in->header.events.count) {
        const tine_perf_event *event = &in->header.events.items[in->events.count];
        const struct perf_event_attr *attr = &event->attr;
        bool is_clock =
            attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
        tine_event described = {tine_perf_header_event_name(&in->header, event),
                                is_clock ? TINE_UNIT_NANOSECONDS : TINE_UNIT_EVENTS,
                                attr->freq ? 0 : attr->sample_period};
        if (is_clock && attr->freq && attr->sample_freq)
            described.period = TINE_SECOND / attr->sample_freq;
        if (is_clock && !attr->exclude_kernel)
            in->job->totals.flags |= TINE_TOTALS_KERNEL_SAMPLED;
        TINE_PUSH(&in->events, (event_state){.id = tine_writer_event(in->job->writer, &described)});
        in->stacks.machine = machine_of(&in->header);
    }
    return &in->events.items[index];
}

static uint64_t time_of(const importer *in, const tine_perf_record *record)
{
    if (record->time >= SUMS_TIME)
        return in->job->totals.elapsed;
    return record->time > in->origin ? record->time - in->origin : 0;
}

static bool write_sample(importer *in, size_t event_index, uint64_t weight, tine_sample sample)
{
    event_state *event = event_at(in, event_index);
    if (weight > INT64_MAX - event->weight)
        return false;
    event->weight += weight;
    sample.event = event->id;
    sample.weight = weight;
    tine_writer_sample(in->job->writer, &sample);
    return true;
}

// When a group's leader samples for it, each member weighs what it counted since the last sample.
static bool write_readings(importer *in, tine_sample sample)
{
    TINE_EACH (reading, &in->sample.readings) {
        const tine_perf_event *event = tine_perf_header_event(&in->header, reading->id);
        if (!event)
            return false;
        uint32_t position = tine_map_intern(&in->counter_positions, reading->id,
                                            event->attr.inherit ? in->sample.tid : 0,
                                            (uint32_t)in->counters.count + 1);
        TINE_EXTEND(&in->counters, position);
        uint64_t *last = &in->counters.items[position - 1];
        uint64_t weight = reading->value - (reading->value >= *last ? *last : 0);
        *last = reading->value;
        tine_sample own = sample;
        if (&event->attr != in->sample.attr)
            own.access = (tine_access){0};
        if (weight && !write_sample(in, (size_t)(event - in->header.events.items), weight, own))
            return false;
    }
    return true;
}

static bool take_sample(importer *in, const tine_perf_record *record)
{
    event_at(in, record->event);
    const struct perf_event_attr *attr = &in->header.events.items[record->event].attr;
    if (!tine_perf_sample_read(&in->sample, record, attr, in->stacks.machine))
        return false;
    const tine_task_thread *thread =
        tine_perf_find_thread(in->tasks, in->sample.pid, in->sample.tid, in->tick);
    tine_sample sample = {.time = time_of(in, record), .thread = thread->id, .cpu = in->sample.cpu};
    tine_perf_sample_stack(&in->stacks, &in->sample, thread, in->tick, &sample);
    return in->sample.readings.count ? write_readings(in, sample)
                                     : write_sample(in, record->event, in->sample.period, sample);
}

static bool take_loss(importer *in, const tine_perf_record *record)
{
    if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & LOST_TO_FILTER)
        return true;
    tine_cursor c = tine_cursor_over(record->body);
    if (record->type == PERF_RECORD_LOST)
        tine_cursor_le64(&c);
    uint64_t count = tine_cursor_le64(&c);
    event_state *event = event_at(in, record->event);
    if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time) {
        event->lost_in_sum += count;
    } else if (!c.failed) {
        event->lost += count;
        tine_writer_loss(in->job->writer, &(tine_loss){time_of(in, record), count, event->id});
    }
    return !c.failed;
}

static bool take(tine_perf_sink *sink, const tine_perf_record *record)
{
    importer *in = (importer *)sink;
    if (++in->tick % FORGET_PERIOD == 0)
        tine_tasks_forget(in->tasks, in->tick - FORGET_PERIOD);
    if (!in->origin && record->time < SUMS_TIME)
        in->origin = record->time;
    if (time_of(in, record) > LONGEST_RUN)
        return false;
    in->job->totals.elapsed = TINE_MAX(in->job->totals.elapsed, time_of(in, record));
    // In a pipe, a record can come before any event.
    if (in->header.events.count &&
        in->header.events.items[record->event].attr.sample_type & PERF_SAMPLE_ADDR)
        tine_tasks_follow_data(in->tasks);
    in->has_hardware_trace |= record->type == TINE_PERF_AUXTRACE;
    if (record->type == PERF_RECORD_SAMPLE)
        return take_sample(in, record);
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        return take_loss(in, record);
    return tine_perf_apply_change(in->tasks, &in->stacks.kernel, record, in->tick,
                                  time_of(in, record));
}

// A loss that is told as it happens names the event that owns the ring, and not the one that lost.
static void write_remaining_losses(importer *in)
{
    uint64_t told = 0;
    TINE_EACH (event, &in->events)
        told += event->lost;
    TINE_EACH (event, &in->events) {
        uint64_t known = TINE_MIN(told, event->lost_in_sum);
        told -= known;
        if (event->lost_in_sum > known)
            tine_writer_loss(in->job->writer, &(tine_loss){in->job->totals.elapsed,
                                                           event->lost_in_sum - known, event->id});
    }
}

static void describe(importer *in)
{
    const tine_perf_header *header = &in->header;
    tine_manifest *manifest = in->job->manifest;
    tine_arena *arena = &manifest->arena;
    manifest->host = tine_arena_copy(arena, header->host);
    manifest->arch = tine_arena_copy(arena, header->arch);
    manifest->cpu_name = tine_arena_copy(arena, header->cpu_name);
    if (header->release)
        manifest->os = tine_arena_format(arena, "Linux %s", header->release);
    TINE_EACH (word, &header->command)
        TINE_PUSH(&manifest->command, tine_arena_copy(arena, *word));
    TINE_EACH (cpu, &header->cpus)
        tine_writer_cpu(in->job->writer, cpu);
    if (in->stacks.has_walked_stacks)
        tine_writer_note(
            in->job->writer,
            &(tine_note){
                "perf followed frame pointers. Callers are missing wherever code has none, "
                "and a stack that stops short of its entry point is marked truncated.",
                "For whole stacks, record with --call-graph dwarf, or collect with tine."});
    if (in->stacks.missing_file)
        tine_writer_note(
            in->job->writer,
            &(tine_note){
                tine_arena_format(arena,
                                  "Stacks could not be unwound through binaries that are missing "
                                  "here or were rebuilt, such as %s.",
                                  in->stacks.missing_file),
                "Import it again where it was recorded, or with -search-dir and copies of them."});
    if (in->stacks.has_deferred_stacks)
        tine_writer_note(
            in->job->writer,
            &(tine_note){"The recording has deferred user stacks, which were left out.",
                         "Record without 'defer' in --call-graph."});
    if (in->has_hardware_trace)
        tine_writer_note(in->job->writer,
                         &(tine_note){"The recording has a hardware trace, which was left out.",
                                      "Turn it into samples first, with: perf inject --itrace"});
}

static tine_error *read_records(importer *in, const tine_perf_layout *layout)
{
    tine_writer *writer = in->job->writer;
    tine_perf_files files = tine_perf_files_make(in->job, &in->stacks.kernel);
    tine_modules *modules = tine_modules_create(writer, &files.locator);
    in->tasks = tine_tasks_create(writer, modules, false);
    in->stacks.recorder = tine_recorder_make(writer, modules, TINE_OVERFLOW_CUT);
    in->stacks.kernel = (tine_perf_kernel){.writer = writer, .header = &in->header};
    tine_error *err = tine_perf_records_read(in->job, layout, &in->header, &in->sink);
    tine_modules_name_generated(modules, UINT64_MAX, true); // A map has no times.
    write_remaining_losses(in);
    describe(in);

    tine_recorder_release(&in->stacks.recorder);
    tine_perf_kernel_release(&in->stacks.kernel);
    tine_perf_sample_release(&in->sample);
    tine_tasks_free(in->tasks);
    tine_modules_free(modules);
    tine_perf_files_release(&files);
    tine_map_release(&in->counter_positions);
    TINE_RELEASE(&in->stacks.frames);
    TINE_RELEASE(&in->events);
    TINE_RELEASE(&in->counters);
    return err;
}

static tine_error *read_perf(tine_import_job *job)
{
    importer in = {.sink = {take}, .job = job};
    tine_perf_layout layout = {0};
    tine_error *err = tine_perf_header_read(&in.header, job->input, &layout);
    if (!err && in.header.is_folder)
        err = tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "it is one part of a recording made with --threads"),
            "join the parts first: perf inject -i FOLDER -o joined.data");
    if (!err)
        err = read_records(&in, &layout);
    if (!err)
        err = TINE_TAKE(layout.damage);
    tine_error_free(layout.damage);
    tine_perf_header_release(&in.header);
    return err;
}

const tine_importer tine_importer_perf = {
    .name = "perf",
    .summary = "a perf.data from perf record: a file or a pipe, compressed or not",
    .recognizes = recognizes,
    .read = read_perf,
};
