// Gives each object its kind and its name.
#include "profile/waits_parts.h"

#include <inttypes.h>

const char *tine_object_kind_name(enum tine_object_kind kind)
{
    static const char *const names[TINE_OBJECT_KINDS] = {
        [TINE_OBJECT_UNKNOWN] = "[Unknown]",
        [TINE_OBJECT_FUTEX] = "Futex",
        [TINE_OBJECT_MUTEX] = "Mutex",
        [TINE_OBJECT_RW_LOCK] = "Read-Write Lock",
        [TINE_OBJECT_CONDITION] = "Condition Variable",
        [TINE_OBJECT_SEMAPHORE] = "Semaphore",
        [TINE_OBJECT_BARRIER] = "Barrier",
        [TINE_OBJECT_JOIN] = "Join",
        [TINE_OBJECT_SLEEP] = "Sleep",
        [TINE_OBJECT_FILE] = "File",
        [TINE_OBJECT_SOCKET] = "Socket",
        [TINE_OBJECT_PIPE] = "Pipe",
        [TINE_OBJECT_POLL] = "Poll",
        [TINE_OBJECT_CHILD] = "Child Process",
        [TINE_OBJECT_SIGNAL] = "Signal",
        [TINE_OBJECT_FAULT] = "Page Fault or Stop",
        [TINE_OBJECT_CALL] = "System Call",
    };
    return names[kind];
}

void tine_waits_name_objects(tine_trace *trace, const tine_symbols *symbols, tine_waits *waits)
{
    (void)symbols;
    TINE_EACH (object, &trace->objects) {
        const char *name = tine_object_kind_name(object->kind);
        if (object->address)
            name = tine_arena_format(&waits->arena, "%s 0x%" PRIx64, name, object->address);
        else if (*object->name)
            name = tine_arena_format(&waits->arena, "%s %s", name, object->name);
        TINE_PUSH(&waits->objects, (tine_sync_object){object->kind, name});
    }
}
