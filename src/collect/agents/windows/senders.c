// Gives a record the ids that the back end has for its thread, or else ids of its own.
#include "collect/agents/system.h"
#include "collect/windows/suspend.h"

enum {
    MOST_THREADS = 1 << 20
};

struct tine_senders {
    tine_job *job;
    const tine_backend *backend;
    tine_sampler *sampler;
    tine_map processes, threads;
    tine_map checked; // Threads that the back end was asked about during this hold.
};

tine_senders *tine_senders_create(tine_job *job, const tine_backend *backend, tine_sampler *sampler)
{
    tine_senders *senders = TINE_NEW(tine_senders);
    *senders = (tine_senders){job, backend, .sampler = sampler};
    return senders;
}

void tine_senders_free(tine_senders *senders)
{
    if (!senders)
        return;
    tine_map_release(&senders->processes);
    tine_map_release(&senders->threads);
    free(senders);
}

bool tine_senders_are_polled(const tine_senders *senders)
{
    return senders->backend == &tine_backend_suspend;
}

void tine_senders_hold(tine_senders *senders)
{
    (void)senders;
}

void tine_senders_let_go(tine_senders *senders)
{
    tine_map_release(&senders->checked);
}

static void ask_back_end(tine_senders *senders, uint32_t pid, uint32_t tid)
{
    uint32_t fresh = (uint32_t)senders->checked.count + 1;
    if (!tine_senders_are_polled(senders) ||
        tine_map_intern(&senders->checked, pid, tid, fresh) != fresh)
        return;
    tine_process_id process = {0};
    tine_thread_id thread = tine_suspend_find_thread(senders->sampler, pid, tid, &process);
    if (process.index)
        tine_map_set(&senders->processes, pid, 0, process.index);
    if (thread.index)
        tine_map_set(&senders->threads, tid, process.index, thread.index);
}

bool tine_senders_place(tine_senders *senders, const tine_raw_record *raw,
                        tine_agent_record *record)
{
    const tine_job *job = senders->job;
    if ((job->plan->skip_children && raw->pid != job->target.pid) ||
        senders->threads.count > MOST_THREADS)
        return false;
    ask_back_end(senders, raw->pid, raw->tid);
    record->quality = TINE_STACK_UNAVAILABLE;
    if (!(record->process.index = tine_map_get(&senders->processes, raw->pid, 0))) {
        record->process = tine_writer_process(job->writer, &(tine_process){.pid = raw->pid});
        tine_map_set(&senders->processes, raw->pid, 0, record->process.index);
    }
    if (!(record->thread.index =
              tine_map_get(&senders->threads, raw->tid, record->process.index))) {
        record->thread =
            tine_writer_thread(job->writer, &(tine_thread){raw->tid, record->process, ""});
        tine_map_set(&senders->threads, raw->tid, record->process.index, record->thread.index);
    }
    return true;
}
