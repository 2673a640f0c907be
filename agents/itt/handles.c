// A table that only grows, and takes no lock: a program may fork at any moment.
#include "itt/handles.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 1 << 14,
    MOST_EVENTS = 1 << 16,
    // Kinds. That of a counter is added to its type.
    DOMAIN_KIND = 0,
    STRING_KIND,
    EVENT_KIND,
    COUNTER_KIND,
};

typedef struct handle {
    union {
        itt_domain domain;
        itt_string string;
        itt_counter counter;
        int event;
    };
    struct handle *next;
    int kind;
    size_t size;
    char texts[]; // Its name, and then its domain.
} handle;

typedef struct {
    int kind;
    const char *name;
    size_t size;
    const char *domain;
} key;

static handle *buckets[BUCKETS];
static const char *event_names[MOST_EVENTS];
static unsigned event_count;

static handle *search(handle *from, key wanted)
{
    while (from && (from->kind != wanted.kind || from->size != wanted.size ||
                    memcmp(from->texts, wanted.name, wanted.size) != 0 ||
                    strcmp(from->texts + from->size + 1, wanted.domain) != 0))
        from = from->next;
    return from;
}

static handle *make(key wanted)
{
    size_t domain_size = strlen(wanted.domain);
    handle *made = calloc(1, sizeof *made + wanted.size + domain_size + 2);
    if (!made)
        return NULL;
    made->kind = wanted.kind;
    made->size = wanted.size;
    memcpy(made->texts, wanted.name, wanted.size);
    const char *domain = memcpy(made->texts + wanted.size + 1, wanted.domain, domain_size);
    if (wanted.kind == DOMAIN_KIND)
        made->domain = (itt_domain){.flags = 1, .name = made->texts};
    else if (wanted.kind == STRING_KIND)
        made->string.text = made->texts;
    else if (wanted.kind != EVENT_KIND)
        made->counter =
            (itt_counter){made->texts, .domain = domain, .type = wanted.kind - COUNTER_KIND};
    else
        made->event = (int)__atomic_add_fetch(&event_count, 1, __ATOMIC_RELAXED);
    return made;
}

static handle *intern(key wanted)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < wanted.size; i++)
        hash = (hash + (uint8_t)wanted.name[i] + 1) * 0x9e3779b97f4a7c15u;
    handle **bucket = &buckets[(hash >> 32) % BUCKETS], *made = NULL;
    for (;;) {
        handle *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE), *found = search(first, wanted);
        if (found) {
            free(made);
            return found;
        }
        if (!made && !(made = make(wanted)))
            return NULL;
        made->next = first;
        if (__sync_bool_compare_and_swap(bucket, first, made))
            return made;
    }
}

static void *handle_for(int kind, const char *name, const char *domain)
{
    return name ? intern((key){kind, name, strlen(name), domain ? domain : ""}) : NULL;
}

itt_domain *tine_itt_domain(const char *name)
{
    return handle_for(DOMAIN_KIND, name, NULL);
}

itt_string *tine_itt_string(const char *text)
{
    return handle_for(STRING_KIND, text, NULL);
}

itt_counter *tine_itt_counter(const char *name, const char *domain, int type)
{
    return handle_for(COUNTER_KIND + (type > 0 && type <= ITT_DOUBLE ? type : ITT_U64), name,
                      domain);
}

int tine_itt_event(const char *name, int size)
{
    const handle *found =
        name ? intern((key){EVENT_KIND, name, strnlen(name, size > 0 ? (size_t)size : SIZE_MAX / 2),
                            ""})
             : NULL;
    if (!found || found->event >= MOST_EVENTS)
        return 0;
    __atomic_store_n(&event_names[found->event], found->texts, __ATOMIC_RELEASE);
    return found->event;
}

const char *tine_itt_event_name(int event)
{
    return event > 0 && event < MOST_EVENTS ? __atomic_load_n(&event_names[event], __ATOMIC_ACQUIRE)
                                            : NULL;
}
