#include "collect/perf/changes.h"

#include "collect/record/data.h"

#include <sys/sysmacros.h>

struct tine_change {
    uint64_t time;
    size_t position; // Of its body in `records`.
    struct perf_event_header header;
};

void tine_changes_init(tine_changes *changes, tine_job *job, tine_perf_events *events)
{
    *changes = (tine_changes){
        .job = job,
        .events = events,
        .tasks = tine_tasks_create(job->writer, job->modules, true),
        .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .awaited_pid = job->target.kind == TINE_TARGET_LAUNCH ? job->target.pid : 0,
    };
    if (job->plan->waits)
        tine_tasks_report_to(changes->tasks, &changes->lives);
    if (job->plan->finds_data)
        tine_tasks_follow_data(changes->tasks);
}

void tine_changes_release(tine_changes *changes)
{
    tine_tasks_free(changes->tasks);
    TINE_RELEASE(&changes->lives);
    TINE_RELEASE(&changes->records);
    TINE_RELEASE(&changes->spare);
    TINE_RELEASE(&changes->order);
}

bool tine_changes_adopt(tine_changes *changes, uint64_t time, uint32_t pid)
{
    return !tine_tasks_read_threads(changes->tasks, time, pid) ||
           tine_tasks_read_mappings(changes->tasks, time, pid);
}

static void apply_mapping(tine_changes *changes, uint64_t time, uint16_t misc, tine_cursor *c)
{
    enum {
        IDENTITY_SIZE = 24,
        BUILD_ID_AT = 4
    };
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    tine_mapping mapping = {.start = tine_cursor_le64(c)};
    mapping.end = mapping.start + tine_cursor_le64(c);
    mapping.offset = tine_cursor_le64(c);
    tine_cursor identity = tine_cursor_slice(c, IDENTITY_SIZE);
    tine_cursor_take(c, 8); // Protection and flags.
    mapping.path = tine_cursor_text(c);
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        mapping.build_id.size = tine_cursor_u8(&identity);
        tine_cursor_seek(&identity, BUILD_ID_AT);
        mapping.build_id.data = tine_cursor_take(&identity, mapping.build_id.size);
    } else {
        uint32_t major = tine_cursor_le32(&identity), minor = tine_cursor_le32(&identity);
        mapping.device = makedev(major, minor);
        mapping.inode = tine_cursor_le64(&identity);
        mapping.generation = tine_cursor_le64(&identity);
    }
    if (c->failed || identity.failed)
        return;
    tine_data_map_one(changes->job->writer, tine_tasks_process(changes->tasks, pid), time,
                      &mapping);
    if (!(misc & PERF_RECORD_MISC_MMAP_DATA))
        tine_tasks_map(changes->tasks, time, pid, tid, &mapping);
}

static void apply_name(tine_changes *changes, uint64_t time, uint16_t misc, tine_cursor *c)
{
    uint32_t pid = tine_cursor_le32(c), tid = tine_cursor_le32(c);
    const char *name = tine_cursor_text(c);
    if (!(misc & PERF_RECORD_MISC_COMM_EXEC)) {
        tine_tasks_rename(changes->tasks, tid, name);
        return;
    }
    const tine_target *target = &changes->job->target;
    bool is_known = tine_tasks_process(changes->tasks, pid) || pid == changes->awaited_pid;
    bool joins = pid && !is_known && tine_target_takes_in(target, pid);
    if (joins && tine_target_is_group(target)) // It has inherited no event that follows threads.
        tine_error_free(tine_perf_events_attach(changes->events, pid));
    if (pid && (is_known || joins))
        tine_tasks_exec(changes->tasks, time, pid, name);
    if (pid == changes->awaited_pid)
        changes->awaited_pid = 0;
}

static void apply_task(tine_changes *changes, uint64_t time, uint32_t type, tine_cursor *c)
{
    uint32_t pid = tine_cursor_le32(c), parent_pid = tine_cursor_le32(c);
    uint32_t tid = tine_cursor_le32(c), parent_tid = tine_cursor_le32(c);
    const tine_target *target = &changes->job->target;
    if (type == PERF_RECORD_EXIT) {
        tine_tasks_exit(changes->tasks, time, tid);
        tine_perf_events_saw_exit(changes->events, tid);
    } else if (tine_tasks_process(changes->tasks, parent_pid) &&
               (pid == parent_pid || target->follows_children ||
                target->kind == TINE_TARGET_SYSTEM)) {
        tine_tasks_fork(changes->tasks, time, parent_pid, parent_tid, pid, tid);
        tine_perf_events_saw_start(changes->events, tid, parent_tid);
    }
}

// The records that are gone may have told of any process, thread or library.
static void recover_from_loss(tine_changes *changes, uint64_t time)
{
    if (!changes->has_lost_some)
        tine_writer_note(
            changes->job->writer,
            &(tine_note){"The kernel dropped some records of threads and mappings, which were then "
                         "read again from /proc; stacks from just before may be cut",
                         "give the collector more CPU or locked memory (ulimit -l)"});
    changes->has_lost_some = true;
    TINE_AUTO_VEC tine_id_list pids = {0};
    tine_tasks_list(changes->tasks, &pids);
    tine_target_list(&changes->job->target, &pids);
    TINE_EACH (pid, &pids)
        tine_changes_adopt(changes, time, *pid);
}

static void apply_record(tine_changes *changes, const struct tine_change *change)
{
    tine_cursor c = tine_cursor_over((tine_bytes){changes->records.items + change->position,
                                                  change->header.size - sizeof change->header});
    uint64_t time = tine_job_time(changes->job, change->time);
    switch (change->header.type) {
    case PERF_RECORD_MMAP2:
        apply_mapping(changes, time, change->header.misc, &c);
        break;
    case PERF_RECORD_COMM:
        apply_name(changes, time, change->header.misc, &c);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        apply_task(changes, time, change->header.type, &c);
        break;
    default:
        break;
    }
}

static int by_time(const void *left, const void *right)
{
    const struct tine_change *a = left, *b = right;
    return a->time != b->time ? TINE_ORDER(a->time, b->time) : TINE_ORDER(a->position, b->position);
}

// Leaves later records: one that another caused may not be visible on its own ring yet. Returns
// whether the ring has overflowed, which the kernel itself would report only with its next record.
static bool gather(tine_changes *changes, tine_ring *ring, uint64_t before)
{
    enum {
        LARGEST_RECORD = 4096 + 128
    };
    uint64_t head = tine_ring_head(ring);
    bool is_full = head - ring->page->data_tail + TINE_MIN((size_t)LARGEST_RECORD, ring->size / 8) >
                   ring->size;
    for (tine_ring_record record; tine_ring_peek(ring, head, &changes->spare, &record);) {
        size_t size = tine_cursor_left(&record.body);
        const uint8_t *body = tine_cursor_take(&record.body, size);
        struct tine_change change = {.position = changes->records.count, .header = record.header};
        memcpy(&change.time, body + size - sizeof change.time, sizeof change.time);
        if (change.time >= before)
            break;
        tine_buffer_append(&changes->records, body, size);
        TINE_PUSH(&changes->order, change);
        tine_ring_consume(ring, &record);
    }
    return is_full;
}

static bool has_news(const tine_changes *changes)
{
    TINE_EACH (cpu, &changes->events->cpus)
        if (tine_ring_head(&cpu->changes) !=
            __atomic_load_n(&cpu->changes.page->data_tail, __ATOMIC_ACQUIRE))
            return true;
    return false;
}

void tine_changes_apply(tine_changes *changes)
{
    // If another thread has just emptied the rings it still holds the lock, which readers wait for.
    if (!has_news(changes))
        return;
    pthread_rwlock_wrlock(&changes->lock);
    uint64_t now = tine_clock_now();
    bool has_overflowed = false;
    TINE_EACH (cpu, &changes->events->cpus)
        has_overflowed |= gather(changes, &cpu->changes, now);
    TINE_SORT(&changes->order, by_time);
    TINE_EACH (change, &changes->order)
        apply_record(changes, change);
    if (has_overflowed)
        recover_from_loss(changes, tine_job_time(changes->job, now));
    changes->order.count = changes->records.count = 0;
    pthread_rwlock_unlock(&changes->lock);
}
