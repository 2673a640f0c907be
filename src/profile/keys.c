#include "base/text.h"
#include "profile/data.h"
#include "profile/keys_tasks.h"
#include "profile/query_state.h"
#include "profile/ranks.h"

#include <inttypes.h>
#include <strings.h>

#define UNKNOWN "[Unknown]"
#define UNUSED __attribute__((unused))

// The three functions of a key.
#define IDENTITY(name) static uint64_t name(tine_query *query UNUSED, const tine_point *point)
#define TEXT(name)                                                             \
    static const char *name(tine_query *query UNUSED, const tine_point *point, \
                            tine_buffer *scratch UNUSED)
#define SPELLED(name) \
    static bool name(tine_query *query UNUSED, const tine_point *point, const char *value)

#define FORMAT(...) (tine_buffer_printf(scratch, __VA_ARGS__), tine_buffer_string(scratch))

static const char *or_unknown(const char *text)
{
    return text && *text ? text : UNKNOWN;
}

static uint64_t intern(tine_query *query, const char *text)
{
    return tine_strings_intern(&query->strings, text).index;
}

static bool is_integer(const char *text, uint64_t wanted)
{
    uint64_t value;
    return tine_text_to_integer(text, &value) && value == wanted;
}

// Whether `tail` is the whole of `path`, or its last parts.
static bool ends_path(const char *path, const char *tail)
{
    if (!*tail || !tine_text_ends_with(path, tail))
        return false;
    size_t before = strlen(path) - strlen(tail);
    return !before || path[before - 1] == '/' || path[before - 1] == '\\';
}

// Who ran.

static const tine_thread *thread_at(const tine_query *query, const tine_point *point)
{
    return &query->trace->threads.items[point->thread.index];
}

static const tine_process *process_at(const tine_query *query, const tine_point *point)
{
    return &query->trace->processes.items[thread_at(query, point)->process.index];
}

IDENTITY(rank_identity)
{
    const tine_job_rank *rank = tine_rank_of_thread(query->trace, point->thread);
    return rank ? rank->number + 1 : 0;
}

TEXT(rank_text)
{
    const tine_job_rank *rank = tine_rank_of_thread(query->trace, point->thread);
    return rank ? FORMAT("%" PRIu32, rank->number) : UNKNOWN;
}

TEXT(host_text)
{
    const tine_job_rank *rank = tine_rank_of_thread(query->trace, point->thread);
    return or_unknown(rank ? rank->host : query->result->manifest->host);
}

IDENTITY(host_identity)
{
    return intern(query, host_text(query, point, NULL));
}

// Processes on different hosts may have one pid.
static uint32_t unique_pid(tine_query *query, const tine_point *point)
{
    return tine_query_pair(query, rank_identity(query, point), process_at(query, point)->pid);
}

IDENTITY(container_identity)
{
    return intern(query, process_at(query, point)->container);
}

TEXT(container_text)
{
    const char *container = process_at(query, point)->container;
    return *container ? container : "[Host]";
}

SPELLED(container_spelled)
{
    return *value && tine_text_starts_with(process_at(query, point)->container, value);
}

IDENTITY(process_identity)
{
    const tine_process *process = process_at(query, point);
    return intern(query, process->name) << 32 | unique_pid(query, point);
}

TEXT(process_text)
{
    return or_unknown(process_at(query, point)->name);
}

SPELLED(process_spelled)
{
    return is_integer(value, process_at(query, point)->pid);
}

IDENTITY(pid_identity)
{
    return process_at(query, point)->pid;
}

TEXT(pid_text)
{
    return thread_at(query, point)->process.index
               ? FORMAT("%" PRIu32, process_at(query, point)->pid)
               : UNKNOWN;
}

IDENTITY(thread_identity)
{
    const tine_thread *thread = thread_at(query, point);
    return tine_query_pair(query, intern(query, thread->name) << 32 | thread->tid,
                           unique_pid(query, point));
}

TEXT(thread_text)
{
    const tine_thread *thread = thread_at(query, point);
    return thread->tid ? FORMAT("%s (TID: %" PRIu32 ")", or_unknown(thread->name), thread->tid)
                       : or_unknown(thread->name);
}

SPELLED(thread_spelled)
{
    const tine_thread *thread = thread_at(query, point);
    return strcmp(thread->name, value) == 0 || is_integer(value, thread->tid);
}

IDENTITY(thread_name_identity)
{
    return intern(query, thread_at(query, point)->name);
}

TEXT(thread_name_text)
{
    return or_unknown(thread_at(query, point)->name);
}

IDENTITY(tid_identity)
{
    return thread_at(query, point)->tid;
}

TEXT(tid_text)
{
    return point->thread.index ? FORMAT("%" PRIu32, thread_at(query, point)->tid) : UNKNOWN;
}

// Where it ran.

// NULL if the trace does not say.
static const tine_cpu *cpu_at(const tine_query *query, const tine_point *point)
{
    uint32_t place = tine_map_get(&query->topology, point->cpu, 0);
    return place ? &query->trace->cpus.items[place - 1] : NULL;
}

IDENTITY(cpu_identity)
{
    return point->cpu;
}

TEXT(cpu_text)
{
    return point->cpu == TINE_CPU_UNKNOWN ? UNKNOWN : FORMAT("cpu_%u", point->cpu);
}

SPELLED(cpu_spelled)
{
    return is_integer(value, point->cpu);
}

IDENTITY(core_identity)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu ? tine_query_pair(query, cpu->core, cpu->package) : 0;
}

TEXT(core_text)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu ? FORMAT("core_%" PRIu32, cpu->core) : UNKNOWN;
}

SPELLED(core_spelled)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu && is_integer(value, cpu->core);
}

IDENTITY(package_identity)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu ? (uint64_t)cpu->package + 1 : 0;
}

TEXT(package_text)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu ? FORMAT("package_%" PRIu32, cpu->package) : UNKNOWN;
}

SPELLED(package_spelled)
{
    const tine_cpu *cpu = cpu_at(query, point);
    return cpu && is_integer(value, cpu->package);
}

IDENTITY(event_identity)
{
    return point->event.index;
}

TEXT(event_text)
{
    return or_unknown(query->trace->events.items[point->event.index].name);
}

SPELLED(event_spelled)
{
    return tine_event_is_called(&query->trace->events.items[point->event.index], value);
}

// What it waited on.

static const tine_sync_object *object_at(const tine_query *query, const tine_point *point)
{
    return &query->result->waits.objects.items[point->object.index];
}

IDENTITY(object_identity)
{
    return intern(query, object_at(query, point)->name);
}

TEXT(object_text)
{
    return object_at(query, point)->name;
}

SPELLED(object_spelled)
{
    const tine_wait_object *object = &query->trace->objects.items[point->object.index];
    char *end;
    return (object->address && strtoull(value, &end, 16) == object->address && !*end) ||
           ends_path(object->name, value);
}

IDENTITY(object_kind_identity)
{
    return object_at(query, point)->kind;
}

TEXT(object_kind_text)
{
    return tine_object_kind_name(object_at(query, point)->kind);
}

SPELLED(object_kind_spelled)
{
    return strcasecmp(object_kind_text(query, point, NULL), value) == 0;
}

IDENTITY(impact_identity)
{
    return point->is_idle;
}

TEXT(impact_text)
{
    return point->is_idle ? "idle" : "delay";
}

// What data it touched, or allocated.

IDENTITY(data_identity)
{
    return tine_tag_value(query, point, TINE_TAG_DATA_OBJECT);
}

TEXT(data_text)
{
    return tine_data_object_at(query, point)->name;
}

IDENTITY(data_kind_identity)
{
    return TINE_MAX(tine_data_object_at(query, point)->kind, TINE_DATA_KERNEL);
}

TEXT(data_kind_text)
{
    return tine_data_kind_name(tine_data_object_at(query, point)->kind);
}

IDENTITY(data_size_identity)
{
    return tine_data_object_at(query, point)->size;
}

TEXT(data_size_text)
{
    uint64_t size = data_size_identity(query, point);
    return size ? FORMAT("%" PRIu64, size) : "";
}

TEXT(allocator_text)
{
    const char *function = tine_data_object_at(query, point)->function;
    return function ? function : "";
}

IDENTITY(allocator_identity)
{
    return intern(query, allocator_text(query, point, NULL));
}

IDENTITY(level_identity)
{
    return tine_tag_value(query, point, TINE_TAG_DATA_SOURCE) % TINE_SOURCES;
}

TEXT(level_text)
{
    return tine_data_source_name((enum tine_data_source)level_identity(query, point));
}

TEXT(cache_line_text)
{
    uint32_t line = tine_tag_value(query, point, TINE_TAG_DATA_SOURCE) / TINE_SOURCES;
    return line ? query->result->data->lines.items[line - 1].name : "[Others]";
}

IDENTITY(cache_line_identity)
{
    return intern(query, cache_line_text(query, point, NULL));
}

// What ran.

static const tine_function *function_at(const tine_query *query, const tine_point *point)
{
    return tine_point_site(query, point)->function;
}

static const tine_module *module_at(const tine_query *query, const tine_point *point)
{
    return &query->trace->modules.items[function_at(query, point)->module.index];
}

TEXT(module_path_text)
{
    return tine_module_path(module_at(query, point));
}

IDENTITY(module_identity)
{
    return intern(query, module_path_text(query, point, NULL));
}

TEXT(module_text)
{
    return tine_module_name(module_at(query, point));
}

SPELLED(module_spelled)
{
    return ends_path(module_at(query, point)->path, value);
}

IDENTITY(function_identity)
{
    return tine_point_site(query, point)->function_index;
}

TEXT(function_text)
{
    return function_at(query, point)->name;
}

TEXT(full_name_text)
{
    return function_at(query, point)->full_name;
}

SPELLED(function_spelled)
{
    return strcmp(function_at(query, point)->full_name, value) == 0;
}

IDENTITY(home_identity)
{
    return intern(query, function_at(query, point)->file);
}

TEXT(home_text)
{
    return or_unknown(tine_text_base_name(function_at(query, point)->file));
}

TEXT(start_text)
{
    uint64_t start = function_at(query, point)->start;
    return start ? FORMAT("0x%" PRIx64, start) : "";
}

IDENTITY(file_identity)
{
    return intern(query, tine_point_site(query, point)->file);
}

TEXT(file_text)
{
    return or_unknown(tine_text_base_name(tine_point_site(query, point)->file));
}

TEXT(file_path_text)
{
    return or_unknown(tine_point_site(query, point)->file);
}

SPELLED(file_spelled)
{
    return ends_path(tine_point_site(query, point)->file, value);
}

IDENTITY(line_identity)
{
    return file_identity(query, point) << 32 | tine_point_site(query, point)->line;
}

TEXT(line_text)
{
    uint32_t line = tine_point_site(query, point)->line;
    return line ? FORMAT("%" PRIu32, line) : UNKNOWN;
}

// FILE:LINE
SPELLED(line_spelled)
{
    const char *colon = strrchr(value, ':');
    if (!colon || !is_integer(colon + 1, tine_point_site(query, point)->line))
        return false;
    TINE_AUTO_FREE char *file = tine_copy_bytes(value, (size_t)(colon - value));
    return file_spelled(query, point, file);
}

IDENTITY(address_identity)
{
    const tine_site *site = tine_point_site(query, point);
    return tine_query_pair(query, site->address, site->function_index);
}

TEXT(address_text)
{
    return FORMAT("0x%" PRIx64, tine_point_site(query, point)->address);
}

SPELLED(address_spelled)
{
    char *end;
    return strtoull(value, &end, 16) == tine_point_site(query, point)->address && *value && !*end;
}

IDENTITY(callstack_identity)
{
    return tine_paths_callstack(query, point->path).index;
}

TEXT(callstack_text)
{
    size_t size = 0;
    for (tine_path_id at = point->path; at.index; at = tine_query_path(query, at).caller)
        size += strlen(tine_query_leaf(query, at).function->name) + 1;
    TINE_RESERVE(scratch, size + 1);
    scratch->count = size - 1;
    for (tine_path_id at = point->path; at.index; at = tine_query_path(query, at).caller) {
        const char *name = tine_query_leaf(query, at).function->name;
        scratch->items[--size] = ';';
        for (size_t i = strlen(name); i-- > 0;)
            scratch->items[--size] = name[i] == ';' ? ':' : (uint8_t)name[i];
    }
    return tine_buffer_string(scratch);
}

#define THREAD .level = TINE_KEY_CONTEXT, .details = TINE_BY_THREAD
#define CPU .level = TINE_KEY_CONTEXT, .details = TINE_BY_CPU
#define WAIT .level = TINE_KEY_CONTEXT, .details = TINE_BY_OBJECT
#define TAG .level = TINE_KEY_CONTEXT, .details = TINE_BY_TAG
#define CODE .level = TINE_KEY_CODE

// clang-format off
const tine_key tine_keys[] = {
    {"host", NULL, "Host", THREAD,
     .identity = host_identity, host_text, NULL},
    {"rank", NULL, "Rank", THREAD, .is_number = true, .trailing = {"host"},
     rank_identity, rank_text, NULL},
    {"container", NULL, "Container", THREAD,
     .identity = container_identity, container_text, container_spelled},
    {"process", NULL, "Process", THREAD, .trailing = {"process-id"},
     process_identity, process_text, process_spelled},
    {"process-id", "pid", "PID", THREAD, .is_number = true,
     .identity = pid_identity, pid_text, NULL},
    {"thread", NULL, "Thread", THREAD, .trailing = {"process-id", "thread-id"},
     thread_identity, thread_text, thread_spelled},
    {"thread-id", "tid", "TID", THREAD, .is_number = true,
     .identity = tid_identity, tid_text, NULL},
    {"thread-name", NULL, "Thread Name", THREAD,
     .identity = thread_name_identity, thread_name_text, NULL},
    {"cpu", "cpuid", "Logical Core", CPU,
     .identity = cpu_identity, cpu_text, cpu_spelled},
    {"core", NULL, "Physical Core", CPU, .trailing = {"package"},
     core_identity, core_text, core_spelled},
    {"package", NULL, "Package", CPU,
     .identity = package_identity, package_text, package_spelled},
    {"event", NULL, "Event", .level = TINE_KEY_CONTEXT,
     .identity = event_identity, event_text, event_spelled},
    {"sync-obj", "sync-object", "Sync Object", WAIT, .trailing = {"sync-obj-type"},
     object_identity, object_text, object_spelled},
    {"sync-obj-type", "sync-object-type", "Object Type", WAIT,
     .identity = object_kind_identity, object_kind_text, object_kind_spelled},
    {"wait-impact", NULL, "Wait Impact", WAIT,
     .identity = impact_identity, impact_text, NULL},
    {"memory-object", NULL, "Memory Object", TAG,
     .trailing = {"memory-object-kind", "memory-object-size", "memory-object-origin"},
     data_identity, data_text, NULL},
    {"memory-object-kind", NULL, "Object Kind", TAG,
     .identity = data_kind_identity, data_kind_text, NULL},
    {"memory-object-size", NULL, "Object Size", TAG, .is_number = true,
     .identity = data_size_identity, data_size_text, NULL},
    {"memory-object-origin", NULL, "Allocated In", TAG,
     .identity = allocator_identity, allocator_text, NULL},
    {"memory-level", NULL, "Memory Level", TAG,
     .identity = level_identity, level_text, NULL},
    {"cache-line", NULL, "Cache Line", TAG,
     .identity = cache_line_identity, cache_line_text, NULL},
    {"task", "task-type", "Task Type", TAG, .trailing = {"task-domain"},
     tine_task_type_identity, tine_task_type_text, NULL},
    {"task-domain", NULL, "Task Domain", TAG,
     .identity = tine_task_domain_identity, tine_task_domain_text, NULL},
    {"task-stack", NULL, "Task Stack", TAG,
     .identity = tine_task_stack_identity, tine_task_stack_text, tine_task_stack_spelled},
    {"frame", NULL, "Frame", TAG, .is_number = true, .trailing = {"frame-domain"},
     tine_frame_number_identity, tine_frame_number_text, NULL},
    {"frame-domain", NULL, "Frame Domain", TAG,
     .identity = tine_frame_domain_identity, tine_frame_domain_text, NULL},
    {"module", NULL, "Module", CODE, .trailing = {"module-path"},
     module_identity, module_text, module_spelled},
    {"module-path", NULL, "Module Path", CODE,
     .identity = module_identity, module_path_text, NULL},
    {"function", NULL, "Function", CODE,
     .trailing = {"module", "function-full", "function-source-file", "function-start-address"},
     function_identity, function_text, function_spelled},
    {"function-full", NULL, "Function (Full)", CODE,
     .identity = function_identity, full_name_text, NULL},
    {"source-file", NULL, "Source File", CODE, .trailing = {"source-file-path"},
     file_identity, file_text, file_spelled},
    {"source-file-path", NULL, "Source File Path", CODE,
     .identity = file_identity, file_path_text, NULL},
    {"source-line", NULL, "Source Line", CODE, .is_number = true, .leading = "source-file",
     .identity = line_identity, line_text, line_spelled},
    {"address", NULL, "Address", CODE, .is_number = true, .trailing = {"function", "module"},
     address_identity, address_text, address_spelled},
    {"function-source-file", NULL, "Source File", CODE,
     .identity = home_identity, home_text, NULL},
    {"function-start-address", NULL, "Start Address", CODE, .is_number = true,
     .identity = function_identity, start_text, NULL},
    {"callstack", "call-stack", "Call Stack", .level = TINE_KEY_STACK,
     .identity = callstack_identity, callstack_text, NULL},
    {0},
};
// clang-format on
