#include "collect/waits/objects.h"

#include "base/text.h"

#include <linux/futex.h>
#include <sys/xattr.h>

enum {
    LOCK_PI_2 = 13, // FUTEX_LOCK_PI2, which older headers lack.
    CONTENDED = 2   // What the word of a mutex holds while threads wait.
};

void tine_objects_release(tine_objects *objects)
{
    tine_map_release(&objects->ids);
    tine_map_release(&objects->descriptors);
    tine_strings_release(&objects->names);
}

void tine_objects_forget_descriptors(tine_objects *objects)
{
    tine_map_release(&objects->descriptors);
}

// For an object without an address.
static tine_object_id find_named(tine_objects *objects, enum tine_object_kind kind,
                                 tine_process_id process, const char *name)
{
    if (objects->ids.count >= TINE_OBJECTS_TOLD_APART) {
        name = "";
        process.index = 0;
    }
    uint64_t key = (uint64_t)tine_strings_intern(&objects->names, name).index << 32 | process.index;
    tine_object_id id = {tine_map_get(&objects->ids, key, kind)};
    if (!id.index) {
        id = tine_writer_object(
            objects->writer, &(tine_wait_object){.kind = kind, .process = process, .name = name});
        tine_map_set(&objects->ids, key, kind, id.index);
    }
    return id;
}

tine_object_id tine_objects_kernel(tine_objects *objects)
{
    return find_named(objects, TINE_OBJECT_KERNEL, (tine_process_id){0}, "");
}

// A module's data lies above its code.
static void place_in_module(tine_objects *objects, const tine_space *space, enum tine_arch arch,
                            tine_wait_object *object)
{
    const tine_region *below = NULL;
    TINE_EACH (region, &space->present)
        if (region->start <= object->address && region->module->elf)
            below = region;
    if (below &&
        tine_elf_code_data_address(below->module->elf, below->offset,
                                   object->address - below->start, &object->link_address)) {
        tine_modules_use(objects->modules, below->module, arch);
        object->module = below->module->id;
    }
}

static tine_object_id find_futex(tine_objects *objects, const tine_task_thread *thread,
                                 const tine_system_call *call)
{
    const tine_task_process *process = thread->process;
    uint32_t operation = (uint32_t)call->arguments[1], value = (uint32_t)call->arguments[2];
    uint32_t command = operation & (uint32_t)FUTEX_CMD_MASK;
    // The kernel clears a word that holds a thread's id as the thread ends, and wakes as if shared.
    const tine_task_thread *awaited = operation & FUTEX_PRIVATE_FLAG
                                          ? NULL
                                          : tine_tasks_thread(objects->tasks, value, UINT64_MAX);
    if (awaited && awaited->process == process && value > CONTENDED)
        return find_named(objects, TINE_OBJECT_JOIN, process->id, awaited->life.name);

    // The process keeps these keys apart from those of the named objects.
    uint32_t subkey = process->id.index << 5 | (command & 31);
    tine_object_id id = {tine_map_get(&objects->ids, call->arguments[0], subkey)};
    if (id.index)
        return id;
    bool is_mutex = command == FUTEX_LOCK_PI || command == LOCK_PI_2 ||
                    (value == CONTENDED && !(operation & FUTEX_CLOCK_REALTIME));
    // glibc waits in this way for a semaphore too, and leaves no frame of sem_wait to say so.
    bool is_like_semaphore =
        command == FUTEX_WAIT_BITSET && operation & FUTEX_CLOCK_REALTIME && !value;
    tine_wait_object object = {.kind = is_mutex            ? TINE_OBJECT_MUTEX
                                       : is_like_semaphore ? TINE_OBJECT_SEMAPHORE
                                                           : TINE_OBJECT_FUTEX,
                               .process = process->id,
                               .address = call->arguments[0]};
    if (objects->ids.count >= TINE_OBJECTS_TOLD_APART)
        return find_named(objects, TINE_OBJECT_FUTEX, process->id, "");
    place_in_module(objects, &process->space, call->arch, &object);
    id = tine_writer_object(objects->writer, &object);
    tine_map_set(&objects->ids, object.address, subkey, id.index);
    return id;
}

// 0 if it is closed by now.
static tine_object_id examine_descriptor(tine_objects *objects, const tine_task_thread *thread,
                                         uint32_t fd, bool accepts)
{
    TINE_AUTO_FREE char *path = tine_format("/proc/%u/fd/%u", thread->life.number, fd);
    TINE_AUTO_FREE char *link = tine_proc_link("%s", path);
    if (!link)
        return (tine_object_id){0};
    if (tine_text_starts_with(link, "pipe:"))
        return find_named(objects, TINE_OBJECT_PIPE, (tine_process_id){0}, link + strlen("pipe:"));
    if (*link == '/')
        return find_named(objects, TINE_OBJECT_FILE, (tine_process_id){0}, link);
    // A server has no end of sockets, but few numbers for them.
    char protocol[32] = "";
    bool is_socket = tine_text_starts_with(link, "socket:");
    if (is_socket && getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0)
        *protocol = '\0';
    const char *colon = strchr(link, ':'), *type = is_socket ? protocol : colon ? colon + 1 : link;
    TINE_AUTO_FREE char *name =
        tine_format("%s%s%sfd %u", type, *type ? " " : "", accepts ? "listener " : "", fd);
    return find_named(objects, is_socket ? TINE_OBJECT_SOCKET : TINE_OBJECT_POLL,
                      thread->process->id, name);
}

static tine_object_id find_descriptor(tine_objects *objects, const tine_task_thread *thread,
                                      uint32_t fd, const char *call)
{
    tine_object_id id = {tine_map_get(&objects->descriptors, thread->process->id.index, fd)};
    if (id.index)
        return id;
    id = examine_descriptor(objects, thread, fd, tine_text_starts_with(call, "accept"));
    if (!id.index)
        id = find_named(objects, TINE_OBJECT_CALL, (tine_process_id){0}, call);
    tine_map_set(&objects->descriptors, thread->process->id.index, fd, id.index);
    return id;
}

tine_object_id tine_objects_find(tine_objects *objects, const tine_task_thread *thread,
                                 const tine_system_call *call)
{
    const tine_process_id shared = {0};
    if (call->number == TINE_NO_CALL)
        return find_named(objects, TINE_OBJECT_FAULT, shared, "");
    const tine_call_facts *facts = tine_call_find(call);
    if (!facts) {
        TINE_AUTO_FREE char *number = tine_format("%d", call->number);
        return find_named(objects, TINE_OBJECT_CALL, shared, number);
    }
    switch (facts->kind) {
    case TINE_OBJECT_FUTEX:
        return find_futex(objects, thread, call);
    case TINE_OBJECT_FILE:
        return find_descriptor(objects, thread, (uint32_t)call->arguments[0], facts->name);
    case TINE_OBJECT_POLL: {
        // A select on nothing is an old way to sleep.
        bool is_sleep = strstr(facts->name, "select") && !(uint32_t)call->arguments[0];
        return find_named(objects, is_sleep ? TINE_OBJECT_SLEEP : TINE_OBJECT_POLL, shared,
                          is_sleep ? "" : facts->name);
    }
    case TINE_OBJECT_CALL:
    case TINE_OBJECT_SEMAPHORE:
        return find_named(objects, facts->kind, shared, facts->name);
    default:
        return find_named(objects, facts->kind, shared, "");
    }
}
