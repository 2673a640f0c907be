#include "collect/record/recorder.h"

#include "collect/record/data.h"
#include "collect/record/go_switch.h"
#include "collect/record/live_stack.h"
#include "unwind/calls.h"
#include "unwind/frame_size.h"

tine_recorder tine_recorder_make(tine_writer *writer, tine_modules *modules,
                                 enum tine_overflow overflow)
{
    return (tine_recorder){.sites = tine_sites_make(writer, modules, overflow != TINE_OVERFLOW_CUT),
                           .overflow = overflow};
}

void tine_recorder_release(tine_recorder *recorder)
{
    tine_stitcher_free(recorder->stitcher);
    tine_sites_release(&recorder->sites);
    TINE_RELEASE(&recorder->found);
    TINE_RELEASE(&recorder->frames);
    TINE_RELEASE(&recorder->hint);
    TINE_RELEASE(&recorder->memory);
    tine_map_release(&recorder->frame_sizes);
    tine_access_estimator_release(&recorder->estimator);
}

void tine_recorder_settle(tine_recorder *recorder)
{
    enum {
        MOST_KNOWN_SITES = 40000
    };
    if (recorder->stitcher)
        tine_stitcher_settle(recorder->stitcher);
    if (recorder->sites.known.count < MOST_KNOWN_SITES)
        return;
    if (recorder->stitcher)
        tine_stitcher_forget_sites(recorder->stitcher);
    tine_sites empty =
        tine_sites_make(recorder->sites.writer, recorder->sites.modules, recorder->sites.is_live);
    tine_sites_release(&recorder->sites);
    recorder->sites = empty;
}

static void add_unknown_frame(tine_recorder *recorder, uint64_t address, enum tine_frame_kind kind)
{
    // Module 0 with offset 0 is how a reader knows a frame that damage took.
    TINE_PUSH(&recorder->frames, tine_writer_frame(recorder->sites.writer,
                                                   (tine_frame){address ? address : 1, {0}, kind}));
}

static enum tine_stack_quality add_walked_frames(tine_recorder *recorder,
                                                 const tine_capture *capture)
{
    tine_site_source *source = &recorder->sites.source;
    for (size_t i = 0; i < capture->user_depth; i++) {
        const tine_site *site = source->find(source, capture->user[i], i > 0);
        if (site)
            TINE_PUSH(&recorder->frames, site->frame);
        else
            add_unknown_frame(recorder, capture->user[i], i ? TINE_FRAME_RETURN : TINE_FRAME_EXACT);
    }
    return capture->user_quality;
}

// A frame whose size varies is still small in some much-used code, such as libomp's call of a
// region. Its return address is the only word close by that follows a direct call to the function.
// Returns the frame's size, or 0.
static uint32_t find_small_frame(tine_recorder *recorder, const tine_walk *walk)
{
    const tine_known_site *known = (const tine_known_site *)walk->site;
    const tine_code *code = known->module->code;
    uint64_t words[32], target;
    size_t count =
        walk->isa->arch != TINE_ARCH_X86_64
            ? 0
            : tine_proc_read_memory(recorder->sites.thread->life.number,
                                    walk->registers.value[walk->isa->sp], words, sizeof words) /
                  sizeof *words;
    uint32_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const tine_known_site *caller = (const tine_known_site *)recorder->sites.source.find(
            &recorder->sites.source, words[i], true);
        if (!caller || caller->module != known->module)
            continue;
        tine_window text = tine_code_segment(code, caller->address - 1);
        if (!walk->isa->follows_call(walk->isa, &text, caller->address, &target) || !target ||
            !tine_calls_may_lead(code, caller->address, known->function))
            continue;
        if (size)
            return 0;
        size = (uint32_t)((i + 1) * sizeof *words);
    }
    return size;
}

// For a walk that has stopped at a frame which is measured from a register that it never had.
static bool derive_frame_pointer(tine_recorder *recorder, tine_walk *walk)
{
    const tine_known_site *known = (const tine_known_site *)walk->site;
    const tine_rule *rule = known->site.rule;
    tine_registers *registers = &walk->registers;
    if (rule->kind != TINE_RULE_TABLE || rule->cfa_register != walk->isa->fp || !known->function ||
        tine_registers_have(registers, walk->isa->fp) ||
        !tine_registers_have(registers, walk->isa->sp))
        return false;
    uint32_t code = tine_map_get(&recorder->frame_sizes, known->site.frame.index, 0), size = 0;
    if (!code) {
        tine_frame_size(known->module->code, known->address, walk->is_return, &size);
        tine_map_set(&recorder->frame_sizes, known->site.frame.index, 0, code = size + 1);
    }
    if (!(size = code > 1 ? code - 1 : find_small_frame(recorder, walk)))
        return false;
    uint64_t cfa = registers->value[walk->isa->sp] + size;
    tine_registers_set(registers, walk->isa->fp, cfa - (uint64_t)rule->cfa_offset);
    return true;
}

static enum tine_walk_status read_on(tine_recorder *recorder, tine_walk *walk,
                                     enum tine_walk_status status)
{
    tine_site_list *found = &recorder->found;
    if (status == TINE_WALK_NEEDS_MEMORY)
        status = tine_live_stack_walk(walk, &recorder->sites, &recorder->memory, found);
    if (status != TINE_WALK_NO_RULE || !derive_frame_pointer(recorder, walk))
        return status;
    size_t depth = found->count;
    status = tine_walk_run(walk, &(tine_window){0}, &recorder->sites.source, found);
    if (status == TINE_WALK_NEEDS_MEMORY)
        status = tine_live_stack_walk(walk, &recorder->sites, &recorder->memory, found);
    if (found->count > depth && found->items[depth]->is_credible)
        return status;
    found->count = depth;
    return TINE_WALK_NO_RULE;
}

static enum tine_stack_quality add_user_frames(tine_recorder *recorder, const tine_capture *capture,
                                               tine_walk *walk)
{
    tine_site_source *source = &recorder->sites.source;
    if (!tine_walk_begin(capture->isa, &capture->registers, source, &recorder->found, walk)) {
        // During exec the registers are still the old program's, and the mappings the new one's.
        if (capture->kernel_depth)
            return TINE_STACK_UNAVAILABLE;
        add_unknown_frame(recorder, capture->registers.value[capture->isa->pc], TINE_FRAME_EXACT);
        return TINE_STACK_BAD_FRAME;
    }
    enum tine_walk_status status = TINE_WALK_NO_RULE;
    if (!capture->skips_stack)
        status = tine_walk_run(walk, &capture->stack, source, &recorder->found);
    if (!capture->skips_stack && recorder->overflow == TINE_OVERFLOW_READ_ON)
        status = read_on(recorder, walk, status);
    recorder->stack_top =
        status == TINE_WALK_NEEDS_MEMORY ? walk->wanted : walk->registers.value[capture->isa->sp];
    if (status == TINE_WALK_NEEDS_MEMORY &&
        tine_go_switch_cross(walk, &recorder->sites, capture->chain, capture->chain_depth,
                             &recorder->memory, &recorder->found))
        status = TINE_WALK_AT_ENTRY;
    TINE_RESERVE(&recorder->frames, recorder->found.count);
    TINE_EACH (site, &recorder->found)
        recorder->frames.items[recorder->frames.count++] = (*site)->frame;
    return tine_quality_of_walk(status);
}

enum tine_stack_quality tine_recorder_unwind(tine_recorder *recorder,
                                             const tine_task_thread *thread,
                                             const tine_capture *capture, uint64_t time,
                                             tine_walk *walk)
{
    tine_sites_focus(&recorder->sites, thread, capture->isa, time);
    recorder->frames.count = recorder->found.count = 0;
    recorder->stack_top = 0;
    for (size_t i = 0; i < capture->kernel_depth; i++)
        TINE_PUSH(&recorder->frames,
                  tine_sites_kernel_frame(&recorder->sites, capture->kernel[i], i > 0));
    if (capture->user_depth)
        return add_walked_frames(recorder, capture);
    // Once a thread has exited, its kernel stack is all that it has.
    bool has_user_side = capture->isa && (time < thread->life.died || !capture->kernel_depth);
    enum tine_stack_quality quality = has_user_side ? add_user_frames(recorder, capture, walk)
                                      : capture->kernel_depth ? TINE_STACK_EXACT
                                                              : TINE_STACK_UNAVAILABLE;
    return capture->skips_stack ? TINE_STACK_NOT_COLLECTED : quality;
}

tine_stack_id tine_recorder_stack(tine_recorder *recorder)
{
    return tine_writer_stack(recorder->sites.writer, recorder->frames.items, recorder->frames.count,
                             &recorder->hint);
}

void tine_recorder_write(tine_recorder *recorder, tine_sample sample)
{
    sample.thread = recorder->sites.thread->id;
    sample.stack = tine_recorder_stack(recorder);
    tine_writer_sample(recorder->sites.writer, &sample);
}

void tine_recorder_add(tine_recorder *recorder, const tine_task_thread *thread,
                       const tine_capture *capture, tine_sample sample)
{
    tine_walk walk;
    sample.thread = thread->id;
    sample.quality = tine_recorder_unwind(recorder, thread, capture, sample.time, &walk);
    tine_data_find(recorder, capture, &sample.access);
    if (sample.quality == TINE_STACK_TOO_LARGE && recorder->stitcher) {
        const tine_site_list *found = &recorder->found;
        tine_cut_sample cut = {sample, &walk,
                               found->count > 1 ? found->items[found->count - 2] : NULL,
                               recorder->frames.items, recorder->frames.count};
        if (tine_stitcher_take(recorder->stitcher, &cut, &sample.quality))
            return;
    }
    tine_recorder_write(recorder, sample);
}
