#include "interchange/perf/sample.h"

#include "collect/record/data.h"
#include "collect/record/perf_registers.h"
#include "trace/data_source.h"

// Newer than the oldest kernel headers that tine builds with.
enum {
    READ_LOST = 1 << 4,
    WEIGHT_IN_PARTS = 1 << 24,
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
    CONTEXT_USER_DEFERRED = -640,
};

enum {
    BRANCH_SIZE = 24,
    USUAL_CHAIN_LIMIT = 127
};

static uint64_t read_if(tine_cursor *c, uint64_t is_present)
{
    return is_present ? tine_cursor_le64(c) : 0;
}

// A count of items of `size` bytes, all of which are in the record.
static size_t read_count(tine_cursor *c, size_t size)
{
    uint64_t count = tine_cursor_le64(c);
    c->failed |= count > tine_cursor_left(c) / size;
    return c->failed ? 0 : (size_t)count;
}

static void read_counters(tine_perf_sample *sample, tine_cursor *c)
{
    uint64_t format = sample->attr->read_format;
    bool is_group = format & PERF_FORMAT_GROUP;
    size_t count = is_group ? read_count(c, sizeof(uint64_t)) : 1;
    uint64_t only_value = read_if(c, !is_group);
    read_if(c, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    read_if(c, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    for (size_t i = 0; i < count; i++) {
        tine_perf_reading reading = {.value = is_group ? tine_cursor_le64(c) : only_value};
        reading.id = read_if(c, format & PERF_FORMAT_ID);
        read_if(c, format & READ_LOST);
        if (format & PERF_FORMAT_ID)
            TINE_PUSH(&sample->readings, reading);
    }
}

static void read_chain(tine_perf_sample *sample, tine_cursor *c)
{
    tine_addresses *part =
        sample->mode == PERF_RECORD_MISC_KERNEL ? &sample->kernel : &sample->user;
    for (size_t left = read_count(c, sizeof(uint64_t)); left; left--) {
        uint64_t entry = tine_cursor_le64(c);
        sample->is_chain_deferred |= entry == (uint64_t)CONTEXT_USER_DEFERRED;
        if (entry >= (uint64_t)PERF_CONTEXT_MAX)
            part = entry == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->kernel
                   : entry == (uint64_t)PERF_CONTEXT_USER ? &sample->user
                                                          : NULL;
        else if (part)
            TINE_PUSH(part, entry);
    }
    size_t limit =
        sample->attr->sample_max_stack ? sample->attr->sample_max_stack : USUAL_CHAIN_LIMIT;
    sample->is_chain_full = sample->kernel.count + sample->user.count == limit;
}

static void skip_branches(const struct perf_event_attr *attr, tine_cursor *c)
{
    size_t count = read_count(c, BRANCH_SIZE);
    read_if(c, attr->branch_sample_type & BRANCH_HW_INDEX);
    tine_cursor_take(c,
                     count * (BRANCH_SIZE + (attr->branch_sample_type & BRANCH_COUNTERS ? 8 : 0)));
}

bool tine_perf_sample_read(tine_perf_sample *sample, const tine_perf_record *record,
                           const struct perf_event_attr *attr, enum tine_arch machine)
{
    uint64_t has = attr->sample_type;
    tine_cursor c = tine_cursor_over(record->body);
    sample->attr = attr;
    sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    sample->readings.count = sample->kernel.count = sample->user.count = 0;
    sample->is_chain_full = sample->is_chain_deferred = false;
    sample->capture = (tine_capture){0};

    read_if(&c, has & PERF_SAMPLE_IDENTIFIER);
    sample->ip = read_if(&c, has & PERF_SAMPLE_IP);
    uint64_t ids = has & PERF_SAMPLE_TID ? tine_cursor_le64(&c) : UINT64_MAX;
    sample->pid = (uint32_t)ids;
    sample->tid = (uint32_t)(ids >> 32);
    read_if(&c, has & PERF_SAMPLE_TIME);
    sample->access = (tine_access){.address = read_if(&c, has & PERF_SAMPLE_ADDR)};
    read_if(&c, has & PERF_SAMPLE_ID);
    read_if(&c, has & PERF_SAMPLE_STREAM_ID);
    uint32_t cpu = has & PERF_SAMPLE_CPU ? (uint32_t)tine_cursor_le64(&c) : TINE_CPU_UNKNOWN;
    sample->cpu = (uint16_t)TINE_MIN(cpu, (uint32_t)TINE_CPU_UNKNOWN);
    sample->period = has & PERF_SAMPLE_PERIOD ? tine_cursor_le64(&c)
                     : attr->freq             ? 1
                                              : TINE_MAX(attr->sample_period, 1);
    if (has & PERF_SAMPLE_READ)
        read_counters(sample, &c);
    if (has & PERF_SAMPLE_CALLCHAIN)
        read_chain(sample, &c);
    if (has & PERF_SAMPLE_RAW)
        tine_cursor_take(&c, tine_cursor_le32(&c));
    if (has & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(attr, &c);
    if (has & PERF_SAMPLE_REGS_USER)
        tine_perf_read_registers(&c, machine, attr->sample_regs_user, &sample->capture);
    if (has & PERF_SAMPLE_STACK_USER)
        tine_perf_read_stack(&c, &sample->capture);
    // Of a weight in parts, the first 32 bits are the latency.
    sample->access.latency = (uint32_t)read_if(&c, has & (PERF_SAMPLE_WEIGHT | WEIGHT_IN_PARTS));
    sample->access.source = read_if(&c, has & PERF_SAMPLE_DATA_SRC);
    if (sample->access.address || tine_data_source_of(sample->access.source) != TINE_SOURCE_NONE)
        sample->access.kind = TINE_ACCESS_MEASURED;
    return !c.failed;
}

void tine_perf_sample_release(tine_perf_sample *sample)
{
    TINE_RELEASE(&sample->readings);
    TINE_RELEASE(&sample->kernel);
    TINE_RELEASE(&sample->user);
}

static void add_kernel_frames(tine_perf_stacks *stacks, const tine_perf_sample *sample)
{
    TINE_PUSH(&stacks->frames, tine_perf_kernel_frame(&stacks->kernel, sample->ip, false));
    for (size_t i = 1; i < sample->kernel.count; i++)
        TINE_PUSH(&stacks->frames,
                  tine_perf_kernel_frame(&stacks->kernel, sample->kernel.items[i], true));
}

static const tine_site *find_site(tine_perf_stacks *stacks, uint64_t address, bool is_return)
{
    tine_site_source *source = &stacks->recorder.sites.source;
    return source->find(source, address, is_return);
}

static tine_frame_id user_leaf(tine_perf_stacks *stacks, uint64_t address)
{
    const tine_site *site = find_site(stacks, address, false);
    return site ? site->frame : tine_perf_unmapped_frame(stacks->kernel.writer, address);
}

// A chain does not say why it ends. It is whole only if it ends where the binary says stacks do.
static enum tine_stack_quality add_walked_frames(tine_perf_stacks *stacks,
                                                 const tine_perf_sample *sample)
{
    stacks->has_walked_stacks = true;
    TINE_PUSH(&stacks->frames, user_leaf(stacks, sample->user.items[0]));
    const tine_site *site = find_site(stacks, sample->user.items[0], false);
    for (size_t i = 1; i < sample->user.count; i++) {
        if (site && site->rule->kind == TINE_RULE_ENTRY)
            break;
        if (!(site = find_site(stacks, sample->user.items[i], true)))
            return TINE_STACK_BAD_FRAME;
        TINE_PUSH(&stacks->frames, site->frame);
    }
    if (site && site->rule->kind == TINE_RULE_ENTRY)
        return TINE_STACK_EXACT;
    return sample->is_chain_full ? TINE_STACK_TOO_DEEP : TINE_STACK_CUT;
}

static enum tine_stack_quality add_unwound_frames(tine_perf_stacks *stacks,
                                                  const tine_perf_sample *sample,
                                                  const tine_task_thread *thread, uint64_t time)
{
    tine_recorder *recorder = &stacks->recorder;
    tine_walk walk;
    enum tine_stack_quality quality =
        tine_recorder_unwind(recorder, thread, &sample->capture, time, &walk);
    // During exec the registers are still the old program's, and the mappings the new one's.
    if (stacks->frames.count && !recorder->found.count)
        return TINE_STACK_UNAVAILABLE;
    TINE_EACH (frame, &recorder->frames)
        TINE_PUSH(&stacks->frames, *frame);
    if (quality != TINE_STACK_NO_RULE || !recorder->found.count)
        return quality;

    const tine_site *last = recorder->found.items[recorder->found.count - 1];
    const tine_code_module *module = ((const tine_known_site *)last)->module;
    if (module->record.kind != TINE_MODULE_FILE || module->elf)
        return quality;
    stacks->missing_file = module->record.path;
    return TINE_STACK_CUT;
}

static enum tine_stack_quality add_user_frames(tine_perf_stacks *stacks,
                                               const tine_perf_sample *sample,
                                               const tine_task_thread *thread, uint64_t time)
{
    const struct perf_event_attr *attr = sample->attr;
    if (sample->capture.isa && sample->capture.stack.bytes.size)
        return add_unwound_frames(stacks, sample, thread, time);
    stacks->has_deferred_stacks |= sample->is_chain_deferred;
    if (sample->is_chain_deferred)
        return TINE_STACK_UNAVAILABLE;
    if (sample->user.count)
        return add_walked_frames(stacks, sample);
    if (!(attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
        return TINE_STACK_NOT_COLLECTED;
    // A thread of the kernel's own has no user side to miss.
    bool wanted_user = !attr->exclude_callchain_user || attr->sample_type & PERF_SAMPLE_STACK_USER;
    bool is_whole = sample->kernel.count && wanted_user && !sample->capture.isa &&
                    !sample->is_chain_full && sample->mode == PERF_RECORD_MISC_KERNEL;
    return is_whole ? TINE_STACK_EXACT : TINE_STACK_UNAVAILABLE;
}

static const tine_isa *isa_of(enum tine_arch machine)
{
    return machine == TINE_ARCH_X86_64    ? &tine_isa_x86_64
           : machine == TINE_ARCH_X86     ? &tine_isa_x86
           : machine == TINE_ARCH_AARCH64 ? &tine_isa_aarch64
                                          : NULL;
}

// The leaf is always the sample's own address. That of a precise event is earlier than the start
// of the chain, and may even be in another mode.
void tine_perf_sample_stack(tine_perf_stacks *stacks, const tine_perf_sample *sample,
                            const tine_task_thread *thread, uint64_t time, tine_sample *out)
{
    tine_sites_focus(&stacks->recorder.sites, thread,
                     sample->capture.isa ? sample->capture.isa : isa_of(stacks->machine), time);
    stacks->frames.count = 0;
    if (sample->mode == PERF_RECORD_MISC_KERNEL) {
        add_kernel_frames(stacks, sample);
        out->quality = add_user_frames(stacks, sample, thread, time);
    } else if (sample->mode == PERF_RECORD_MISC_USER) {
        out->quality = add_user_frames(stacks, sample, thread, time);
        TINE_EXTEND(&stacks->frames, 1);
        stacks->frames.items[0] = user_leaf(stacks, sample->ip);
    } else { // A guest's, or the hypervisor's.
        TINE_PUSH(&stacks->frames, tine_perf_unmapped_frame(stacks->kernel.writer, sample->ip));
        out->quality = TINE_STACK_UNAVAILABLE;
    }
    out->access = sample->access;
    tine_data_find_module(&stacks->recorder.sites, &out->access);
    out->stack = tine_writer_stack(stacks->kernel.writer, stacks->frames.items,
                                   stacks->frames.count, &stacks->recorder.hint);
}
