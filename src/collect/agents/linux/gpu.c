// Joins each command that an agent saw given to its times on the device, on the host's clock.
#include "trace/gpu.h"
#include "base/text.h"
#include "collect/agents/gpu_records.h"
#include "collect/agents/linux/gpu_sources.h"
#include "collect/agents/listener.h"
#include "collect/agents/offer.h"

#include <glob.h>
#include <inttypes.h>

#define LONGEST_COMMAND (1000000 * TINE_SECOND)

typedef struct {
    tine_string_id name;
    bool has_offset;
    uint64_t offset; // From its clock to the trace's, modulo 2^64.
} device;

typedef struct {
    uint32_t device, track; // Their places.
} queue;

typedef struct {
    tine_gpu_call call; // `queued` and `ended` bound the call that gave it.
    queue queue;
    uint64_t id;
    uint32_t pid;
} command;

typedef struct {
    tine_listener listener;
    tine_job *job;
    tine_gpu gpu;
    tine_tracks tracks;
    tine_gpu_sources sources;
    TINE_VEC(device) devices;
    TINE_VEC(queue) queues;
    TINE_VEC(command) pending;
    // By handle or id, and pid: one above a place in each of those.
    tine_map device_places, queue_places, pending_places;
    uint64_t calls, dropped;
    bool is_loaded, lacks_device, has_unsampled_device;
} gpu_listener;

// The text that follows a record of `size` bytes.
static char *text_of(const tine_agent_record *record, size_t size)
{
    return tine_copy_bytes(record->payload.data + size, record->payload.size - size);
}

static void add_queue(gpu_listener *self, const tine_agent_record *record,
                      const tine_gpu_queue_record *body)
{
    TINE_AUTO_FREE char *name = text_of(record, sizeof *body);
    uint32_t fresh = (uint32_t)self->devices.count + 1;
    uint32_t place = tine_map_intern(&self->device_places, body->device, record->pid, fresh);
    if (place == fresh) {
        // Twin devices of one process get numbers. Across processes, a name stands for a device.
        tine_string_id plain = tine_strings_intern(&self->gpu.texts, name);
        uint64_t key = ~(uint64_t)plain.index;
        uint32_t twins = tine_map_get(&self->device_places, key, record->pid) + 1;
        tine_map_set(&self->device_places, key, record->pid, twins);
        TINE_AUTO_FREE char *numbered = tine_format("%s #%" PRIu32, name, twins);
        TINE_PUSH(
            &self->devices,
            (device){.name = twins > 1 ? tine_strings_intern(&self->gpu.texts, numbered) : plain});
    }
    self->has_unsampled_device |= !body->is_cpu;
    TINE_AUTO_FREE char *title =
        tine_format("%zu, %s", self->queues.count + 1,
                    tine_gpu_text(&self->gpu, self->devices.items[place - 1].name));
    tine_slice_track track = {TINE_TRACK_DEVICE, record->process,
                              .name = tine_strings_intern(&self->tracks.texts, title)};
    TINE_PUSH(&self->queues, (queue){place - 1, tine_tracks_find(&self->tracks, track)});
    tine_map_set(&self->queue_places, body->queue, record->pid, (uint32_t)self->queues.count);
}

static void keep(gpu_listener *self, const tine_gpu_call *call, uint32_t track)
{
    if (self->calls == TINE_MOST_GPU_CALLS) {
        self->dropped++;
        return;
    }
    self->calls++;
    TINE_PUSH(&self->gpu.calls, *call);
    if (call->outcome != TINE_GPU_TIMED)
        return;
    const char *name = tine_gpu_text(&self->gpu, call->name);
    TINE_PUSH(&self->tracks.slices,
              (tine_slice){.start = call->started,
                           .end = call->ended,
                           .value = call->bytes == TINE_GPU_UNKNOWN ? 0 : (double)call->bytes,
                           .track = track,
                           .name = tine_strings_intern(&self->tracks.texts, name),
                           .domain = tine_strings_intern(&self->tracks.texts, "OpenCL"),
                           .thread = call->thread,
                           .stack = call->stack,
                           .quality = call->quality});
}

static tine_string_id work_size(gpu_listener *self, const uint64_t *sizes)
{
    TINE_AUTO_BUFFER text = {0};
    for (size_t i = 0; i < 3 && sizes[i]; i++)
        tine_buffer_printf(&text, "%s%" PRIu64, i ? "x" : "", sizes[i]);
    return tine_strings_intern_bytes(&self->gpu.texts, (const char *)text.items, text.count);
}

static void keep_host_time(gpu_listener *self, const tine_agent_record *record, tine_gpu_call call)
{
    call.outcome = TINE_GPU_TIMED;
    call.bytes = TINE_GPU_UNKNOWN;
    tine_slice_track track = {TINE_TRACK_TASKS, record->process, record->thread, {0}};
    keep(self, &call, tine_tracks_find(&self->tracks, track));
}

static void add_call(gpu_listener *self, const tine_agent_record *record,
                     const tine_gpu_call_record *body)
{
    uint64_t left = TINE_MIN(tine_job_time(self->job, body->left), record->time);
    uint64_t entered = TINE_MIN(tine_job_time(self->job, body->entered), left);
    if (body->kind >= TINE_GPU_KINDS || tine_schedule_is_paused(&self->job->schedule, entered))
        return;
    TINE_AUTO_FREE char *name = text_of(record, sizeof *body);
    tine_gpu_call call = {entered,
                          entered,
                          entered,
                          left,
                          body->bytes,
                          body->local_memory,
                          body->private_memory,
                          .name = tine_strings_intern(&self->gpu.texts, name),
                          .global = work_size(self, body->global),
                          .local = work_size(self, body->local),
                          .thread = record->thread,
                          .stack = record->stack,
                          .quality = (uint8_t)record->quality,
                          .kind = (uint8_t)body->kind};
    uint32_t place = tine_map_get(&self->queue_places, body->queue, record->pid);
    if (!tine_gpu_is_command(call.kind)) {
        keep_host_time(self, record, call);
        return;
    }
    if (!place || self->pending.count == TINE_MOST_GPU_CALLS) {
        self->dropped++;
        return;
    }
    queue target = self->queues.items[place - 1];
    call.device = self->devices.items[target.device].name;
    TINE_PUSH(&self->pending, (command){call, target, body->id, record->pid});
    tine_map_set(&self->pending_places, body->id, record->pid, (uint32_t)self->pending.count);
    call.kind = TINE_GPU_BLOCKED;
    if (body->is_blocking)
        keep_host_time(self, record, call);
}

// The device stamps a command as queued during the call that gives it, which bounds the offset
// between the clocks. The offset moves only as far as each call demands, so it follows drift.
static void place_in_time(device *on, tine_gpu_call *call, const tine_gpu_done_record *done)
{
    int64_t lead = on->has_offset ? (int64_t)(done->queued + on->offset - call->queued) : 0;
    call->queued += TINE_MIN((uint64_t)TINE_MAX(lead, 0), call->ended - call->queued);
    on->offset = call->queued - done->queued;
    on->has_offset = true;
    call->started = TINE_MAX(done->started, done->queued) + on->offset;
    call->submitted = TINE_MIN(done->submitted, done->started);
    call->submitted = TINE_MAX(call->submitted, done->queued) + on->offset;
    call->ended = call->started + (done->ended - done->started);
}

static bool is_plausible(const tine_gpu_done_record *done)
{
    return done->queued && done->ended >= TINE_MAX(done->queued, done->started) &&
           done->ended - TINE_MIN(done->queued, done->started) < LONGEST_COMMAND;
}

static void end_command(gpu_listener *self, command *c, const tine_gpu_done_record *done)
{
    c->call.outcome = (uint8_t)done->outcome;
    if (done->outcome == TINE_GPU_TIMED && !is_plausible(done))
        c->call.outcome = TINE_GPU_UNTIMED;
    if (c->call.outcome == TINE_GPU_TIMED)
        place_in_time(&self->devices.items[c->queue.device], &c->call, done);
    else
        c->call.ended = c->call.queued;
    keep(self, &c->call, c->queue.track);
}

static void add_done(gpu_listener *self, uint32_t pid, const tine_gpu_done_record *done)
{
    uint32_t place = tine_map_get(&self->pending_places, done->id, pid);
    if (!place || done->outcome >= TINE_GPU_OUTCOMES)
        return;
    command *c = &self->pending.items[place - 1];
    end_command(self, c, done);
    *c = self->pending.items[--self->pending.count];
    // After an exec, an older command that never ended may have the id of a newer one.
    if (tine_map_get(&self->pending_places, c->id, c->pid) == self->pending.count + 1)
        tine_map_set(&self->pending_places, c->id, c->pid, place);
    tine_map_remove(&self->pending_places, done->id, pid);
}

static void take(tine_listener *listener, const tine_agent_record *record)
{
    gpu_listener *self = (gpu_listener *)listener;
    const void *body = record->payload.data;
    size_t size = record->payload.size;
    self->is_loaded = true;
    self->lacks_device |= record->type == TINE_GPU_RECORD_NO_DEVICE;
    if (record->type == TINE_GPU_RECORD_QUEUE && size >= sizeof(tine_gpu_queue_record))
        add_queue(self, record, body);
    else if (record->type == TINE_GPU_RECORD_CALL && size >= sizeof(tine_gpu_call_record))
        add_call(self, record, body);
    else if (record->type == TINE_GPU_RECORD_DONE && size >= sizeof(tine_gpu_done_record))
        add_done(self, record->pid, body);
    else if (record->type == TINE_GPU_RECORD_SOURCE && self->job->plan->gpu == TINE_GPU_SOURCE)
        tine_gpu_sources_take(&self->sources, self->job, record);
}

static void tend(tine_listener *listener, uint64_t time, uint64_t lost)
{
    (void)time, (void)lost;
    gpu_listener *self = (gpu_listener *)listener;
    tine_gpu_write(&self->gpu, self->job->writer);
    tine_tracks_write(&self->tracks, self->job->writer);
}

// Where loaders look for the runtimes that are installed.
static bool has_runtime(void)
{
    const char *vendors = getenv("OCL_ICD_VENDORS"), *files = getenv("OCL_ICD_FILENAMES");
    vendors = vendors && *vendors ? vendors : getenv("OPENCL_VENDOR_PATH");
    vendors = vendors && *vendors ? vendors : "/etc/OpenCL/vendors";
    TINE_AUTO_FREE char *pattern = tine_format("%s/*.icd", vendors);
    glob_t found = {0};
    bool has_one = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return has_one || (files && *files) || tine_text_ends_with(vendors, ".icd") ||
           strstr(vendors, ".so");
}

static void explain_silence(const gpu_listener *self)
{
    const tine_job *job = self->job;
    if (job->plan->target != TINE_TARGET_LAUNCH)
        tine_job_note(job, "no OpenCL call was seen: the agent loads only when a program starts",
                      "have tine launch the program");
    else if (!has_runtime())
        tine_job_note(job, "no OpenCL runtime is installed, so only the CPU was profiled",
                      "install the GPU maker's, or for the CPU: sudo apt install pocl-opencl-icd");
    else if (self->lacks_device)
        tine_job_note(job, "the target asked OpenCL for a device and found none",
                      "see what there is: clinfo -l");
    else if (self->is_loaded)
        tine_job_note(job, "the target started OpenCL, and gave no device any work", NULL);
    else
        tine_job_note(job, "the target did not use OpenCL, so only the CPU was profiled",
                      job->plan->preloads_opencl
                          ? NULL
                          : "if it does, its loader has no layers: add -knob opencl-hook=preload");
}

static void explain(const gpu_listener *self, uint64_t lost)
{
    if (!self->calls && !self->queues.count)
        explain_silence(self);
    if (self->job->plan->gpu == TINE_GPU_SOURCE && self->has_unsampled_device)
        tine_job_note(self->job,
                      "time by kernel line is unavailable for a device that is not a CPU: OpenCL "
                      "cannot sample its code",
                      "run the kernels on a CPU device, such as PoCL's");
    bool is_full = self->calls == TINE_MOST_GPU_CALLS && self->dropped;
    if (is_full) {
        TINE_AUTO_FREE char *text = tine_format(
            "%" PRIu64 " OpenCL calls were past the limit of %d, so counts and times are too low",
            self->dropped, TINE_MOST_GPU_CALLS);
        tine_job_note(self->job, text, "collect for a shorter time");
    }
    lost += is_full ? 0 : self->dropped;
    if (lost) {
        TINE_AUTO_FREE char *text = tine_format(
            "%" PRIu64 " records of OpenCL calls were lost, so counts and times are too low", lost);
        tine_job_note(self->job, text, "collect for a shorter time, with a CPU free for tine");
    }
}

static void close_listener(tine_listener *listener, uint64_t time, uint64_t lost)
{
    gpu_listener *self = (gpu_listener *)listener;
    TINE_EACH (c, &self->pending)
        end_command(self, c, &(tine_gpu_done_record){.outcome = TINE_GPU_UNFINISHED});
    tend(listener, time, lost);
    if (time)
        explain(self, lost);
    tine_gpu_release(&self->gpu);
    tine_tracks_release(&self->tracks);
    tine_gpu_sources_release(&self->sources);
    TINE_RELEASE(&self->devices);
    TINE_RELEASE(&self->queues);
    TINE_RELEASE(&self->pending);
    tine_map_release(&self->device_places);
    tine_map_release(&self->queue_places);
    tine_map_release(&self->pending_places);
    free(self);
}

static tine_listener *listen(tine_job *job)
{
    if (!job->plan->gpu)
        return NULL;
    gpu_listener *self = TINE_NEW(gpu_listener);
    self->job = job;
    self->listener = (tine_listener){
        TINE_GPU_IS_ON | (job->plan->gpu == TINE_GPU_SOURCE ? TINE_GPU_WANTS_SOURCE : 0), take,
        tend, close_listener};
    return &self->listener;
}

static tine_error *offer(const tine_plan *plan, tine_progress *progress)
{
    if (!plan->gpu)
        return NULL;
    const char *variable = plan->preloads_opencl ? "LD_PRELOAD" : "OPENCL_LAYERS";
    TINE_AUTO_FREE char *path = NULL;
    tine_error *err = tine_agent_find("opencl", "a GPU analysis", &path);
    if (err || (err = tine_agent_offer(variable, path, TINE_AGENT_LAST)))
        return err;
    tine_progress_notice(progress, "note: to see OpenCL calls, %s loads %s into the target",
                         variable, path);
    return NULL;
}

const tine_agent_kind tine_agent_gpu = {TINE_FAMILY_OPENCL, offer, listen};
