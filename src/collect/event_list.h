// The events that a collection on this machine can name.
#ifndef TINE_COLLECT_EVENT_LIST_H
#define TINE_COLLECT_EVENT_LIST_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *name, *kind, *summary;
    const char *other_names; // Joined by spaces.
    bool is_only_counted;
} tine_listed_event;

// A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_listed_event) list;
    TINE_VEC(tine_error *) gaps; // What is missing here, and why.
    tine_arena arena;
} tine_event_list;

// Lists those that open for this user. With `is_long` it adds tracepoints and the vendor's whole
// table, untried.
void tine_event_list_fill(bool is_long, tine_event_list *to);

static inline void tine_event_list_release(tine_event_list *events)
{
    TINE_EACH (gap, &events->gaps)
        tine_error_free(*gap);
    TINE_RELEASE(&events->gaps);
    TINE_RELEASE(&events->list);
    tine_arena_release(&events->arena);
}

#endif
