// Gives each object its kind and its name.
#include "base/text.h"
#include "profile/variables.h"
#include "profile/waits_parts.h"
#include "trace/tracks.h"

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
        [TINE_OBJECT_KERNEL] = "Kernel Thread",
    };
    return names[kind];
}

typedef struct {
    const tine_trace *trace;
    const tine_symbols *symbols;
    tine_arena *arena;
    tine_map locks; // The first object of each, by its address and its process.
    tine_strings variable_names;
    tine_map given_names;    // By address and process, from the program itself.
    tine_map variable_homes; // By name: a hash of where the first variable of that name is.
} namer;

// The kernel waits on one word of a lock, and on either of two in a condition variable or a
// read-write lock. Those of a condition variable lie where each version of glibc likes.
static uint64_t distance_from_lock(enum tine_object_kind kind, uint64_t word, bool is_in_runtime)
{
    if (kind == TINE_OBJECT_CONDITION)
        return word % 8;
    if (kind == TINE_OBJECT_RW_LOCK)
        return word % 8 + 8;
    return kind == TINE_OBJECT_BARRIER && !is_in_runtime ? 4 : 0;
}

// NULL unless the lock is in a variable that has a name.
static const char *name_global(namer *n, const tine_wait_object *object, enum tine_object_kind kind,
                               uint64_t address)
{
    enum {
        LARGEST_LOCK = 56
    };
    const tine_variable *variable =
        tine_symbols_variable(n->symbols, object->module, object->link_address);
    // libstdc++ has unrelated objects wait on one table of its own.
    if (!variable || tine_text_starts_with(variable->name, "std::__detail::"))
        return NULL;
    uint64_t offset = object->link_address - variable->start;
    offset -= TINE_MIN(offset, object->address - address);
    bool is_whole = !offset || (kind == TINE_OBJECT_CONDITION && variable->size <= LARGEST_LOCK);
    const char *name = is_whole
                           ? variable->name
                           : tine_arena_format(n->arena, "%s+0x%" PRIx64, variable->name, offset);
    // Two files may each have a static variable of one name.
    const char *module = tine_text_base_name(n->trace->modules.items[object->module.index].path);
    uint32_t place = tine_map_intern(&n->variable_homes, variable->start,
                                     tine_strings_intern(&n->variable_names, module).index,
                                     (uint32_t)n->variable_homes.count + 1);
    uint32_t first = tine_map_intern(&n->variable_homes,
                                     tine_strings_intern(&n->variable_names, name).index, 0, place);
    return first == place ? name
                          : tine_arena_format(n->arena, "%s (%s 0x%" PRIx64 ")", name, module,
                                              variable->start);
}

static const char *name_by_site(const namer *n, enum tine_object_kind kind, uint64_t address,
                                uint32_t site)
{
    const char *name =
        tine_arena_format(n->arena, "%s 0x%" PRIx64, tine_object_kind_name(kind), address);
    if (!site)
        return name;
    const tine_location *location = &n->symbols->locations.items[site - 1];
    const char *function = n->symbols->functions.items[location->function.index].name;
    return location->line ? tine_arena_format(n->arena, "%s in %s (%s:%" PRIu32 ")", name, function,
                                              tine_text_base_name(location->file), location->line)
                          : tine_arena_format(n->arena, "%s in %s", name, function);
}

static tine_sync_object describe(namer *n, const tine_waits *waits, uint32_t id,
                                 tine_wait_clues clues)
{
    const tine_wait_object *object = &n->trace->objects.items[id];
    enum tine_object_kind kind = object->address && clues.kind ? clues.kind : object->kind;
    const char *name = tine_object_kind_name(kind);
    if (!object->address || kind == TINE_OBJECT_JOIN)
        return (tine_sync_object){
            kind, *object->name ? tine_arena_format(n->arena, "%s %s", name, object->name) : name};
    uint64_t address =
        object->address - distance_from_lock(kind, object->address, clues.is_in_runtime);
    uint32_t first = tine_map_intern(&n->locks, address, object->process.index << 5 | kind, id + 1);
    if (first != id + 1)
        return waits->objects.items[first - 1];
    tine_string_id given = {tine_map_get(&n->given_names, address, object->process.index)};
    if (!given.index)
        given.index = tine_map_get(&n->given_names, object->address, object->process.index);
    name = given.index ? tine_tracks_text(n->trace->tracks, given)
                       : name_global(n, object, kind, address);
    return (tine_sync_object){kind, name ? name : name_by_site(n, kind, address, clues.site)};
}

void tine_waits_name_objects(tine_trace *trace, const tine_symbols *symbols,
                             const tine_wait_clues *clues, tine_waits *waits)
{
    const tine_thread_interval **firsts = tine_alloc(trace->objects.count, sizeof(void *));
    TINE_EACH (each, &trace->intervals) {
        const tine_thread_interval **first = &firsts[each->object.index];
        if (each->stack.index && (!*first || each->start < (*first)->start))
            *first = each;
    }
    namer n = {.trace = trace, .symbols = symbols, .arena = &waits->arena};
    TINE_EACH (lock, &tine_trace_tracks(trace)->lock_names)
        if (lock->name.index)
            tine_map_set(&n.given_names, lock->address, lock->process.index, lock->name.index);
    for (uint32_t id = 0; id < trace->objects.count; id++)
        TINE_PUSH(&waits->objects,
                  describe(&n, waits, id,
                           firsts[id] ? clues[firsts[id]->stack.index] : (tine_wait_clues){0}));
    free(firsts);
    tine_map_release(&n.locks);
    tine_map_release(&n.given_names);
    tine_map_release(&n.variable_homes);
    tine_strings_release(&n.variable_names);
}
