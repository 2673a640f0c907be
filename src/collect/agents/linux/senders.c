#include "collect/agents/system.h"
#include "collect/linux/machine.h"
#include "collect/record/sites.h"

#define BETWEEN_READINGS (5 * TINE_MILLISECOND)
enum {
    MOST_KNOWN_SITES = 200000,
    MOST_STRANGERS = 1 << 20,
};

struct tine_senders {
    tine_job *job;
    const tine_backend *backend;
    tine_sampler *sampler;
    tine_tasks *tasks; // While they are held.
    const tine_task_thread *recent;

    tine_sites sites;
    TINE_VEC(tine_frame_id) frames;
    tine_stack_hint hint;

    // For a sampler that polls: those who came and went unseen, and whose mappings were last read.
    tine_map unseen_processes, unseen_threads;
    uint32_t read_pid;
    uint64_t read_at;
};

tine_senders *tine_senders_create(tine_job *job, const tine_backend *backend, tine_sampler *sampler)
{
    tine_senders *senders = TINE_NEW(tine_senders);
    *senders = (tine_senders){.job = job, .backend = backend, .sampler = sampler};
    senders->sites = tine_sites_make(job->writer, job->modules, false);
    return senders;
}

void tine_senders_free(tine_senders *senders)
{
    if (!senders)
        return;
    tine_sites_release(&senders->sites);
    TINE_RELEASE(&senders->frames);
    TINE_RELEASE(&senders->hint);
    tine_map_release(&senders->unseen_processes);
    tine_map_release(&senders->unseen_threads);
    free(senders);
}

bool tine_senders_are_polled(const tine_senders *senders)
{
    return senders->sampler->polls_tasks;
}

void tine_senders_hold(tine_senders *senders)
{
    senders->tasks = senders->backend->hold_tasks(senders->sampler);
    senders->recent = NULL;
}

void tine_senders_let_go(tine_senders *senders)
{
    senders->backend->let_go_of_tasks(senders->sampler);
    if (senders->sites.known.count < MOST_KNOWN_SITES)
        return;
    tine_sites_release(&senders->sites);
    senders->sites = tine_sites_make(senders->job->writer, senders->job->modules, false);
}

static const tine_task_thread *find_thread(tine_senders *senders, uint32_t pid, uint32_t tid,
                                           uint64_t time)
{
    const tine_task_thread *thread = senders->recent;
    if (!thread || thread->life.number != tid || time >= thread->life.died)
        thread = tine_tasks_thread(senders->tasks, tid, time);
    if ((!thread || thread->process->life.number != pid) && senders->sampler->polls_tasks)
        thread = tine_tasks_thread(senders->tasks, tid, UINT64_MAX); // It was found later.
    return senders->recent = thread && thread->process->life.number == pid ? thread : NULL;
}

static bool place_unseen(tine_senders *senders, const tine_task_thread *first,
                         tine_agent_record *record)
{
    tine_writer *writer = senders->job->writer;
    if ((!first && !senders->job->target.follows_children) ||
        senders->unseen_threads.count > MOST_STRANGERS)
        return false;
    record->process.index = tine_map_get(&senders->unseen_processes, record->pid, 0);
    if (first)
        record->process = first->process->id;
    else if (!record->process.index)
        record->process = tine_writer_process(writer, &(tine_process){.pid = record->pid});
    tine_map_set(&senders->unseen_processes, record->pid, 0, record->process.index);

    record->thread.index =
        tine_map_get(&senders->unseen_threads, record->tid, record->process.index);
    if (!record->thread.index)
        record->thread = tine_writer_thread(
            writer, &(tine_thread){record->tid, record->process, first ? first->life.name : ""});
    tine_map_set(&senders->unseen_threads, record->tid, record->process.index,
                 record->thread.index);
    return true;
}

// A sampler that polls reads a process's mappings only when an address is new to it.
static const tine_site *find_site_late(tine_senders *senders, uint64_t address)
{
    tine_sites *sites = &senders->sites;
    uint32_t pid = sites->thread->process->life.number;
    uint64_t now = tine_job_time(senders->job, tine_clock_now());
    tine_sites_focus(sites, sites->thread, sites->isa, now);
    const tine_site *site = sites->source.find(&sites->source, address, true);
    if (site || (pid == senders->read_pid && now < senders->read_at + BETWEEN_READINGS))
        return site;
    senders->read_pid = pid;
    senders->read_at = now;
    tine_tasks_read_mappings(senders->tasks, now, pid);
    tine_sites_focus(sites, sites->thread, sites->isa, now);
    return sites->source.find(&sites->source, address, true);
}

static void place_stack(tine_senders *senders, const tine_task_thread *thread,
                        const tine_raw_record *raw, tine_agent_record *record)
{
    tine_sites *sites = &senders->sites;
    tine_sites_focus(sites, thread,
                     TINE_MACHINE_ARCH == TINE_ARCH_AARCH64 ? &tine_isa_aarch64 : &tine_isa_x86_64,
                     record->time);
    TINE_RESERVE(&senders->frames, raw->header.depth);
    size_t depth = 0;
    for (; depth < raw->header.depth; depth++) {
        const tine_site *site = sites->source.find(&sites->source, raw->stack[depth], true);
        if (!site && senders->sampler->polls_tasks)
            site = find_site_late(senders, raw->stack[depth]);
        if (!site)
            break;
        senders->frames.items[depth] = site->frame;
    }
    record->stack =
        tine_writer_stack(senders->job->writer, senders->frames.items, depth, &senders->hint);
    record->quality = depth < raw->header.depth
                          ? TINE_STACK_BAD_FRAME
                          : TINE_MIN(raw->header.quality, (uint8_t)TINE_STACK_CUT);
}

bool tine_senders_place(tine_senders *senders, const tine_raw_record *raw,
                        tine_agent_record *record)
{
    const tine_task_thread *thread = find_thread(senders, raw->pid, raw->tid, record->time);
    if (thread) {
        record->thread = thread->id;
        record->process = thread->process->id;
    } else {
        thread = find_thread(senders, raw->pid, raw->pid, record->time);
        if (!senders->sampler->polls_tasks || !place_unseen(senders, thread, record))
            return false;
    }
    record->parent = thread ? thread->process->parent : (tine_process_id){0};
    record->quality = TINE_STACK_UNAVAILABLE;
    if (thread && raw->header.depth)
        place_stack(senders, thread, raw, record);
    return true;
}
