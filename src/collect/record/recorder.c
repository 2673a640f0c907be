#include "collect/record/recorder.h"

#include "collect/record/go_switch.h"
#include "collect/record/live_stack.h"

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
    if (status == TINE_WALK_NEEDS_MEMORY && recorder->overflow == TINE_OVERFLOW_READ_ON)
        status = tine_live_stack_walk(walk, &recorder->sites, &recorder->memory, &recorder->found);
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

void tine_recorder_write(tine_recorder *recorder, tine_sample sample)
{
    sample.thread = recorder->sites.thread->id;
    sample.stack = tine_writer_stack(recorder->sites.writer, recorder->frames.items,
                                     recorder->frames.count, &recorder->hint);
    tine_writer_sample(recorder->sites.writer, &sample);
}

void tine_recorder_add(tine_recorder *recorder, const tine_task_thread *thread,
                       const tine_capture *capture, tine_sample sample)
{
    tine_walk walk;
    sample.thread = thread->id;
    sample.quality = tine_recorder_unwind(recorder, thread, capture, sample.time, &walk);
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
