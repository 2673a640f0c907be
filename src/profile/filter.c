// Decides the filters once for each thread, CPU, event and site, so that a sample needs only
// lookups.
#include "base/suggest.h"
#include "base/text.h"
#include "profile/filter_parts.h"

#include <strings.h>

enum domain {
    THREADS,
    CPUS,
    EVENTS,
    TAGS,
    OBJECTS, // Each twice: when waits on it delay work, and when they are idle.
    SITES,
    DOMAINS,
    STACKS = DOMAINS
};

typedef struct {
    const char *text, *value;
    const tine_key *key;
    bool is_negated, is_known;

    // For a callstack: the functions that must follow one another, and for each path whether they
    // do.
    tine_text_list names;
    TINE_VEC(bool) holds;
} filter;

struct tine_filters {
    TINE_VEC(filter) all;
    bool *fails[DOMAINS]; // By id; NULL where no filter applies.
    bool *keeps_cell;     // NULL until needed.
};

// Something that a filter can keep or drop.
typedef struct {
    uint32_t id;
    tine_point point;
} member;
typedef TINE_VEC(member) members;

static enum domain domain_of(const tine_key *key)
{
    if (key->level != TINE_KEY_CONTEXT)
        return key->level == TINE_KEY_CODE ? SITES : STACKS;
    if (key->details & TINE_BY_OBJECT)
        return OBJECTS;
    if (key->details & TINE_BY_TAG)
        return TAGS;
    return key->details & TINE_BY_THREAD ? THREADS : key->details ? CPUS : EVENTS;
}

static void list_sites(tine_query *query, members *to)
{
    for (tine_frame_id frame = {0}; frame.index < query->trace->frames.count; frame.index++)
        tine_sites_of_frame(query, frame);
    if (!query->site_paths) {
        query->site_paths = (uint32_t)query->paths.count;
        for (tine_site_id site = {1}; site.index < query->sites.count; site.index++)
            tine_paths_add(query, (tine_path_id){0}, site);
    }
    for (uint32_t site = 1; site < query->sites.count; site++)
        TINE_PUSH(to, (member){site, {.path = {query->site_paths + site - 1}}});
}

// Returns one above the highest id that the domain can have.
static size_t list_members(tine_query *query, enum domain domain, members *to)
{
    const tine_trace *trace = query->trace;
    switch (domain) {
    case THREADS:
        for (uint32_t id = 0; id < trace->threads.count; id++)
            TINE_PUSH(to, (member){id, {.thread = {id}}});
        return trace->threads.count;
    case CPUS:
        TINE_EACH (cpu, &query->result->cpus)
            TINE_PUSH(to, (member){*cpu, {.cpu = *cpu}});
        if (trace->intervals.count)
            TINE_PUSH(to, (member){TINE_CPU_UNKNOWN, {.cpu = TINE_CPU_UNKNOWN}});
        TINE_EACH (cpu, &trace->cpus)
            TINE_PUSH(to, (member){cpu->number, {.cpu = (uint16_t)cpu->number}});
        return TINE_CPU_UNKNOWN + 1;
    case EVENTS:
        for (uint32_t id = 0; id < trace->events.count; id++)
            TINE_PUSH(to, (member){id, {.event = {id}}});
        return trace->events.count;
    case TAGS:
        for (uint32_t id = 0; !id || id < query->result->tags.all.count; id++)
            TINE_PUSH(to, (member){id, {.tag = id}});
        return to->count;
    case OBJECTS:
        for (uint32_t id = 0; id < 2 * trace->objects.count; id++)
            TINE_PUSH(to, (member){id, {.object = {id / 2}, .is_idle = id % 2}});
        return 2 * trace->objects.count;
    default:
        list_sites(query, to);
        return query->sites.count;
    }
}

// A value may be pasted from a report, where it was escaped.
static bool reads_as(const char *text, const char *value)
{
    if (strcmp(text, value) == 0)
        return true;
    TINE_AUTO_FREE char *escaped = strstr(value, "\\x") ? tine_text_escaped(text) : NULL;
    return escaped && strcmp(escaped, value) == 0;
}

static bool matches(tine_query *query, const tine_key *key, const char *value,
                    const tine_point *point, tine_buffer *scratch)
{
    return reads_as(tine_key_text(key, query, point, scratch), value) ||
           (key->is_spelled && key->is_spelled(query, point, value));
}

// Folds the answers of a key's filters: one = must match, and no !=.
typedef struct {
    bool is_wanted, is_found, is_barred;
} verdict;

static void weigh(verdict *v, const filter *f, bool is_match)
{
    v->is_wanted |= !f->is_negated;
    v->is_found |= !f->is_negated && is_match;
    v->is_barred |= f->is_negated && is_match;
}

static bool is_failure(verdict v)
{
    return v.is_barred || (v.is_wanted && !v.is_found);
}

static bool fails_key(tine_query *query, const tine_key *key, const tine_point *point,
                      tine_buffer *scratch)
{
    verdict v = {0};
    TINE_EACH (f, &query->filters->all) {
        if (f->key != key)
            continue;
        bool is_match = matches(query, key, f->value, point, scratch);
        f->is_known |= is_match;
        weigh(&v, f, is_match);
    }
    return is_failure(v);
}

static tine_error *suggest_value(tine_query *query, const tine_key *key, const char *value,
                                 const members *candidates)
{
    TINE_AUTO_STRINGS texts = {0};
    TINE_AUTO_BUFFER scratch = {0};
    TINE_EACH (each, candidates) {
        const char *text = tine_key_text(key, query, &each->point, &scratch);
        if (*text != '[' || each->id >= TINE_MARKERS_END)
            tine_strings_intern(&texts, text);
    }
    tine_choices choices = {texts.texts.items, texts.texts.count, 0};
    return tine_suggest(key->name, value, &choices);
}

static bool names_site(const tine_site *site, const char *name)
{
    const char *own = site->function->name;
    size_t same = 0;
    while (own[same] && (own[same] == ';' ? ':' : own[same]) == name[same])
        same++;
    return (!own[same] && !name[same]) || reads_as(own, name) ||
           reads_as(site->function->full_name, name);
}

// Returns the first of the callstack's names that no function has, or NULL.
static const char *split_callstack(const tine_query *query, filter *f)
{
    for (const char *at = f->value;; at++) {
        size_t size = strcspn(at, ";");
        TINE_PUSH(&f->names, tine_copy_bytes(at, size));
        if (!*(at += size))
            break;
    }
    TINE_EACH (name, &f->names) {
        size_t site = 1;
        while (site < query->sites.count && !names_site(&query->sites.items[site], *name))
            site++;
        if (site == query->sites.count)
            return *name;
    }
    return NULL;
}

// An unknown value that only excludes cannot change the answer, so it gets a notice.
static tine_error *report_unknown(const filter *f, tine_error *err, tine_progress *progress)
{
    if (!f->is_negated)
        return err;
    tine_progress_notice(progress, "the filter %s excludes nothing: %s%s%s", f->text, err->cause,
                         err->remedy ? "; " : "", err->remedy ? err->remedy : "");
    tine_error_free(err);
    return NULL;
}

static tine_error *decide_domain(tine_query *query, enum domain domain, tine_progress *progress)
{
    tine_filters *filters = query->filters;
    TINE_AUTO_VEC members candidates = {0};
    TINE_AUTO_BUFFER scratch = {0};
    TINE_EACH (f, &filters->all) {
        if (TINE_MIN(domain_of(f->key), SITES) != domain)
            continue;
        if (!filters->fails[domain])
            filters->fails[domain] = tine_alloc(list_members(query, domain, &candidates), 1);

        const tine_key *key = f->key;
        const char *unknown = NULL;
        if (key->level == TINE_KEY_STACK) {
            unknown = split_callstack(query, f);
            key = tine_key_named("function");
        } else if (!f->is_known) { // Else an earlier filter of this key has decided it.
            TINE_EACH (each, &candidates)
                filters->fails[domain][each->id] |= fails_key(query, key, &each->point, &scratch);
            unknown = f->is_known || strcmp(f->value, "[unsampled]") == 0 ? NULL : f->value;
        }
        if (!unknown || query->selection.allows_unknown_values)
            continue;
        tine_error *err = suggest_value(query, key, unknown, &candidates);
        if ((err = report_unknown(f, err, progress)))
            return err;
    }
    return NULL;
}

static tine_error *parse(const char *text, filter *out)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "the filter '%s' has no = or !=", text),
                                 "write KEY=VALUE or KEY!=VALUE, such as -filter module=libc.so.6");
    filter f = {
        .text = text, .value = equals + 1, .is_negated = equals > text && equals[-1] == '!'};
    size_t size = (size_t)(equals - text) - f.is_negated;
    while (size && text[size - 1] == ' ')
        size--;
    TINE_AUTO_FREE char *name = tine_copy_bytes(text, size);
    tine_error *err = tine_key_find(name, &f.key);
    if (!err)
        *out = f;
    return err;
}

// VTune's scripts pass the title of a column alone, which selects nothing.
static bool is_bare_title(const char *text)
{
    for (const tine_key *key = tine_keys; key->name; key++)
        if (strcmp(text, key->title) == 0)
            return true;
    return strcmp(text, "Function Stack") == 0;
}

// [unsampled] has no time. To every key it is a value of its own, as it is in a grouping.
static void place_unsampled(tine_query *query, tine_progress *progress)
{
    const tine_result *result = query->result;
    bool passes_place = !query->selection.begin && !query->selection.end,
         is_in_doubt = !passes_place;
    bool passes = tine_query_unsampled_time(query) > 0 && !query->wants_only_waits;
    if (query->filters) {
        TINE_AUTO_BUFFER scratch = {0};
        tine_point point = {.path = {TINE_MARKER_UNSAMPLED},
                            .event = result->main_event,
                            .cpu = TINE_CPU_UNKNOWN,
                            .is_unsampled = true};
        passes &= tine_filters_pass_path(query, point.path);
        TINE_EACH (f, &query->filters->all) {
            if (domain_of(f->key) == OBJECTS || f->key->level != TINE_KEY_CONTEXT)
                continue;
            is_in_doubt |= f->key->details && strcmp(f->value, "[unsampled]") != 0;
            bool is_kept = !fails_key(query, f->key, &point, &scratch);
            if (f->key->details)
                passes_place &= is_kept;
            else
                passes &= is_kept;
        }
    }
    query->keeps_unsampled = passes && passes_place;
    if (passes && is_in_doubt)
        tine_progress_notice(progress,
                             "%.6fs of [unsampled] CPU time is %s: it has no time, thread or CPU "
                             "for the filter to test",
                             (double)tine_query_unsampled_time(query) / 1e9,
                             passes_place ? "kept" : "left out");
}

tine_error *tine_filters_compile(tine_query *query, const tine_selection *selection,
                                 tine_progress *progress)
{
    tine_error *err;
    tine_critical_path_free(TINE_TAKE(query->critical_path));
    TINE_EACH (text, &selection->filters) {
        filter f = {0};
        if (is_bare_title(*text)) {
            tine_progress_notice(progress, "the filter '%s' has no = or !=, so it keeps everything",
                                 *text);
            continue;
        }
        bool is_path = strcasecmp(*text, TINE_CRITICAL_PATH_FILTER) == 0;
        if ((err = is_path ? tine_result_check_wakers(query->result) : parse(*text, &f)))
            return err;
        if (!query->filters)
            query->filters = TINE_NEW(tine_filters);
        if (is_path && !query->critical_path)
            query->critical_path = tine_critical_path_find(query->result);
        if (is_path)
            continue;
        TINE_PUSH(&query->filters->all, f);
        query->wants_only_waits |= domain_of(f.key) == OBJECTS && !f.is_negated;
    }
    for (enum domain domain = 0; query->filters && domain < DOMAINS; domain++)
        if ((err = decide_domain(query, domain, progress)))
            return err;
    place_unsampled(query, progress);
    return NULL;
}

static bool fails(const tine_filters *filters, enum domain domain, uint32_t id)
{
    return filters->fails[domain] && filters->fails[domain][id];
}

bool tine_filters_pass_context(const tine_filters *filters, tine_thread_id thread, uint16_t cpu,
                               uint16_t event, uint32_t tag)
{
    return !fails(filters, THREADS, thread.index) && !fails(filters, CPUS, cpu) &&
           !fails(filters, EVENTS, event) && !fails(filters, TAGS, tag);
}

bool tine_filters_pass_place(const tine_filters *filters, tine_thread_id thread, uint16_t cpu,
                             uint32_t tag)
{
    return !filters || (!fails(filters, THREADS, thread.index) && !fails(filters, CPUS, cpu) &&
                        !fails(filters, TAGS, tag));
}

bool tine_filters_pass_thread(const tine_filters *filters, tine_thread_id thread)
{
    return !filters || !fails(filters, THREADS, thread.index);
}

bool tine_filters_pass_tag(const tine_filters *filters, uint32_t tag)
{
    return !filters || !fails(filters, TAGS, tag);
}

bool tine_filters_pass_event(const tine_filters *filters, tine_event_id event)
{
    return !filters || !fails(filters, EVENTS, event.index);
}

bool tine_filters_pass_object(const tine_filters *filters, tine_object_id object, bool is_idle)
{
    return !filters || !fails(filters, OBJECTS, 2 * object.index + is_idle);
}

static bool ends_with_names(const tine_query *query, const filter *f, tine_path path)
{
    for (size_t i = f->names.count; i-- > 0; path = query->paths.items[path.caller.index])
        if (!path.site.index ||
            !names_site(&query->sites.items[path.site.index], f->names.items[i]))
            return false;
    return true;
}

static bool holds_callstack(const tine_query *query, filter *f, tine_path_id id)
{
    TINE_EXTEND(&f->holds, 1);
    while (f->holds.count <= id.index) {
        tine_path path = query->paths.items[f->holds.count];
        TINE_PUSH(&f->holds, f->holds.items[path.caller.index] || ends_with_names(query, f, path));
    }
    return f->holds.items[id.index];
}

bool tine_filters_pass_path(tine_query *query, tine_path_id path)
{
    if (!query->filters)
        return true;
    verdict v = {0};
    TINE_EACH (f, &query->filters->all)
        if (f->key->level == TINE_KEY_STACK)
            weigh(&v, f, holds_callstack(query, f, path));
    return !is_failure(v) &&
           !fails(query->filters, SITES, query->paths.items[path.index].site.index);
}

const bool *tine_filters_kept_cells(tine_query *query)
{
    tine_filters *filters = query->filters;
    if (!filters || !query->index)
        return NULL;
    if (filters->keeps_cell)
        return filters->keeps_cell;
    filters->keeps_cell = tine_alloc(query->index->cells.count, sizeof *filters->keeps_cell);
    for (size_t i = 0; i < query->index->cells.count; i++)
        filters->keeps_cell[i] = tine_filters_pass_path(query, query->index->cells.items[i].path);
    return filters->keeps_cell;
}

void tine_filters_free(tine_filters *filters)
{
    if (!filters)
        return;
    TINE_EACH (f, &filters->all) {
        tine_text_list_release(&f->names);
        TINE_RELEASE(&f->holds);
    }
    TINE_RELEASE(&filters->all);
    for (enum domain domain = 0; domain < DOMAINS; domain++)
        free(filters->fails[domain]);
    free(filters->keeps_cell);
    free(filters);
}
