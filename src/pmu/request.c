#include "pmu/request.h"

#include "base/suggest.h"
#include "base/text.h"
#include "pmu/formula.h"
#include "pmu/generic.h"
#include "pmu/metric.h"

#include <ctype.h>
#include <strings.h>

#define SPACE " \t\r\n"
#define LONGEST_PERIOD ((uint64_t)1 << 47) // No counter is wider than 48 bits.

typedef struct {
    tine_pmu_machine *machine;
    uint64_t interval;
    tine_event_requests *to;
    uint32_t group;
} parser;

static bool is_any(const char *word, const char *const *choices)
{
    while (*choices && strcasecmp(*choices, word) != 0)
        choices++;
    return *choices;
}
#define IS(word, ...) is_any(word, (const char *const[]){__VA_ARGS__, NULL})

static void add_term(parser *p, const char *field, const char *value, tine_event_request *request)
{
    request->terms = tine_arena_format(&p->machine->arena, "%s%s%s=%s", request->terms,
                                       *request->terms ? "," : "", field, value);
}

// perf's letters, in any mixture: "upp".
static bool apply_letters(const char *letters, tine_event_request *request)
{
    if (!*letters || letters[strspn(letters, "ukpP")])
        return false;
    int precise = 0;
    for (const char *c = letters; *c; c++)
        precise += *c == 'p';
    request->precise = precise ? TINE_MIN(precise, 3) : request->precise;
    request->is_user_only |= strchr(letters, 'u') != NULL;
    request->is_kernel_only |= strchr(letters, 'k') != NULL;
    return true;
}

static bool apply_word(parser *p, const char *word, tine_event_request *request)
{
    bool *flag = IS(word, "count")         ? &request->is_only_counted
                 : IS(word, "nostack")     ? &request->skips_stacks
                 : IS(word, "data")        ? &request->wants_data
                 : IS(word, "optional")    ? &request->is_optional
                 : IS(word, "user", "usr") ? &request->is_user_only
                 : IS(word, "os", "sup")   ? &request->is_kernel_only
                                           : NULL;
    if (flag)
        return *flag = true;
    // Intel's tables write c1, e1 and i1.
    const char *field = *word == 'c'   ? "cmask"
                        : *word == 'e' ? "edge"
                        : *word == 'i' ? "inv"
                                       : NULL;
    if (field && word[1] && !word[1 + strspn(word + 1, "0123456789")])
        add_term(p, field, word + 1, request);
    else if (IS(word, "inv", "edge", "any"))
        add_term(p, word, "1", request);
    else
        return IS(word, "sample") || apply_letters(word, request);
    return true;
}

static tine_error *apply_option(parser *p, char *option, tine_event_request *request)
{
    char *value = strchr(option, '=');
    if (!value) {
        if (apply_word(p, option, request))
            return NULL;
        const char *names[] = {"sa=N", "count", "u",       "k",        "pp",  "precise=N",
                               "inv",  "edge",  "nostack", "optional", "data"};
        return tine_suggest("option", option, &(tine_choices){names, TINE_COUNT(names), 0});
    }
    *value++ = '\0';
    uint64_t number = 0;
    bool is_number = tine_text_to_integer(value, &number);
    if (IS(option, "sa", "period")) {
        request->period = number;
        if (!is_number || !number || number > LONGEST_PERIOD)
            return tine_error_new(TINE_USAGE, "%s must be a whole number from 1 to 2^47, not '%s'",
                                  option, value);
    } else if (IS(option, "precise")) {
        request->precise = (int)TINE_MIN(number, (uint64_t)3);
        if (!is_number || number > 3)
            return tine_error_new(TINE_USAGE, "precise must be from 0 to 3, not '%s'", value);
    } else if (IS(option, "usr", "os") && IS(value, "0", "1", "no", "yes")) {
        bool *only_other = IS(option, "usr") ? &request->is_kernel_only : &request->is_user_only;
        *only_other = IS(value, "0", "no");
    } else {
        for (char *c = option; *c; c++)
            *c = (char)tolower((uint8_t)*c);
        add_term(p, IS(option, "e") ? "edge" : IS(option, "amt") ? "any" : option, value, request);
    }
    return NULL;
}

static tine_error *apply_options(parser *p, const char *options, tine_event_request *request)
{
    tine_error *err = NULL;
    for (size_t size; *options && !err; options += size + (options[size] == ':')) {
        size = strcspn(options, ":");
        TINE_AUTO_FREE char *option = tine_copy_bytes(options, size);
        err = size ? apply_option(p, option, request) : NULL;
    }
    if (request->is_user_only && request->is_kernel_only)
        request->is_user_only = request->is_kernel_only = false;
    return err;
}

// A colon either starts the options or stands inside the name of a tracepoint.
static size_t measure_name(parser *p, const char *item)
{
    size_t size = strcspn(item, ":/");
    if (item[size] == '/') {
        const char *end = strchr(item + size + 1, '/');
        return end ? (size_t)(end + 1 - item) : strlen(item);
    }
    TINE_AUTO_FREE char *first = tine_copy_bytes(item, size);
    if (!item[size] || *item == '@' || strpbrk(first, ".-") || tine_generic_event_named(first))
        return size;
    TINE_AUTO_FREE char *second = tine_copy_bytes(item + size + 1, strcspn(item + size + 1, ":"));
    bool is_option = !*second || strchr(second, '=') ||
                     apply_word(p, second, &(tine_event_request){.terms = ""});
    return is_option ? size : size + 1 + strlen(second);
}

static tine_error *add(parser *p, tine_event_request request)
{
    const char *modes = request.is_user_only ? ":u" : request.is_kernel_only ? ":k" : "";
    request.label = tine_arena_format(&p->machine->arena, "%s%s%s%s", request.name,
                                      *request.terms ? ":" : "", request.terms, modes);
    request.group = p->group;
    TINE_EACH (other, p->to)
        if (request.is_optional && strcmp(other->label, request.label) == 0 &&
            (request.is_only_counted || !other->is_only_counted))
            return NULL;
    if (p->to->count >= TINE_MOST_REQUESTS)
        return tine_error_new(TINE_LIMIT, "a collection takes at most %d events",
                              TINE_MOST_REQUESTS);
    TINE_PUSH(p->to, request);
    return NULL;
}

static uint64_t choose_period(const parser *p, const tine_pmu_event *event)
{
    static const uint64_t each_millisecond[] = {[TINE_RATE_CYCLES] = 2000000,
                                                [TINE_RATE_SLOTS] = 10000000,
                                                [TINE_RATE_RARE] = 200000,
                                                [TINE_RATE_SMT_CLOCK] = 25000};
    // The 3 keeps it out of step with loops of a round length.
    return each_millisecond[event ? event->rate : TINE_RATE_CYCLES] * p->interval / 1000000 + 3;
}

static const char *name_on(parser *p, const tine_pmu_unit *unit, const char *name)
{
    return p->machine->kinds_of_core > 1
               ? tine_arena_format(&p->machine->arena, "%s/%s/", unit->name, name)
               : name;
}

static tine_error *add_registers(parser *p, const tine_pmu_unit *unit, tine_event_request request)
{
    tine_error *err = NULL;
    request.is_only_counted = true;
    p->group++;
    for (const tine_pmu_family *family = unit->family; family; family = family->base)
        for (const tine_pmu_event *event = family->events; event->name && !err; event++) {
            request.name = name_on(p, unit, event->name);
            if (event->rate == TINE_RATE_REGISTER &&
                tine_pmu_unit_file(p->machine, unit, "events", event->name))
                err = add(p, request);
        }
    return err;
}

typedef struct {
    parser *p;
    const tine_pmu_unit *unit;
    bool has_registers;
} availability;

static bool is_available(void *context, const char *name)
{
    const availability *a = context;
    const tine_pmu_event *event = tine_pmu_family_event(a->unit->family, name);
    if (event && event->rate == TINE_RATE_REGISTER)
        return a->has_registers && tine_pmu_unit_file(a->p->machine, a->unit, "events", name);
    return !event || event->rate != TINE_RATE_SMT_CLOCK || a->p->machine->has_smt;
}

// Each event is alone in its group, so that none waits for more counters than are free.
static tine_error *add_metric_on(parser *p, const tine_pmu_unit *unit, tine_event_request request)
{
    TINE_AUTO_TEXT_LIST names = {0};
    tine_formula_needs(unit->family, request.name + 1, is_available,
                       &(availability){p, unit, request.is_only_counted}, &names);
    tine_error *err = NULL;
    for (size_t i = 0; i < names.count && !err; i++) {
        const tine_pmu_event *event = tine_pmu_family_event(unit->family, names.items[i]);
        if (event && event->rate == TINE_RATE_REGISTER) {
            err = add_registers(p, unit, request);
            continue;
        }
        tine_event_request each = request;
        each.name = name_on(p, unit, tine_arena_copy(&p->machine->arena, names.items[i]));
        each.period = request.period ? request.period : choose_period(p, event);
        p->group++;
        err = add(p, each);
    }
    return err;
}

static tine_error *add_metric(parser *p, tine_event_request request)
{
    if (!tine_metric_named(request.name + 1)) {
        TINE_AUTO_VEC tine_choices choices = {0};
        for (const tine_metric *metric = tine_metrics; metric->id; metric++)
            TINE_PUSH(&choices, metric->id);
        return tine_suggest("metric", request.name + 1, &choices);
    }
    size_t before = p->to->count;
    tine_error *err = NULL;
    TINE_EACH (unit, &p->machine->units)
        if (unit->is_core && !err)
            err = add_metric_on(p, unit, request);
    if (err || (p->machine->kinds_of_core && (p->to->count > before || request.is_optional)))
        return err;
    if (p->machine->kinds_of_core)
        return tine_error_new(TINE_UNSUPPORTED, "tine has no formula for it on this CPU");
    // Its refusal records why nothing is measured.
    request.name = "cycles";
    return add(p, request);
}

static tine_error *parse_event(parser *p, const char *item, const char *shared_options)
{
    size_t size = measure_name(p, item);
    tine_event_request request = {.name = tine_arena_copy_bytes(&p->machine->arena, item, size),
                                  .terms = "",
                                  .precise = TINE_PRECISE_IF_OFFERED};
    tine_error *err;
    if (!size || strpbrk(item, "{}"))
        err = tine_error_new(TINE_USAGE, "this is neither an event nor a group such as {A,B}");
    else if (!(err = apply_options(p, shared_options, &request)) &&
             !(err = apply_options(p, item + size, &request)))
        err = *item == '@' ? add_metric(p, request) : add(p, request);
    return err ? tine_error_context(err, "'%s'", item) : NULL;
}

// Up to the next comma that is outside slashes and braces.
static size_t measure_item(const char *text)
{
    size_t size = 0;
    for (bool in_slashes = false, in_braces = false;
         text[size] && (text[size] != ',' || in_slashes || in_braces); size++) {
        in_slashes ^= text[size] == '/';
        in_braces = text[size] == '{' || (in_braces && text[size] != '}');
    }
    return size;
}

static tine_error *parse_group(parser *p, char *item)
{
    char *end = *item == '{' ? strchr(item, '}') : NULL;
    p->group++;
    if (!end)
        return parse_event(p, item, "");
    *end = '\0';
    tine_error *err = NULL;
    for (const char *rest = item + 1; rest <= end && !err; rest += measure_item(rest) + 1) {
        TINE_AUTO_FREE char *member = tine_copy_bytes(rest, measure_item(rest));
        err = parse_event(p, member, end + 1);
    }
    return err;
}

tine_error *tine_event_requests_parse(tine_pmu_machine *machine, const char *list,
                                      uint64_t interval, tine_event_requests *to)
{
    parser p = {machine, interval, to, to->count ? to->items[to->count - 1].group : 0};
    TINE_AUTO_BUFFER dense = {0};
    for (const char *c = list; *c; c++)
        if (!strchr(SPACE, *c))
            TINE_PUSH(&dense, (uint8_t)*c);
    tine_error *err = NULL;
    size_t size;
    for (const char *rest = tine_buffer_string(&dense); *rest && !err;
         rest += size + (rest[size] == ',')) {
        TINE_AUTO_FREE char *item = tine_copy_bytes(rest, size = measure_item(rest));
        err = size ? parse_group(&p, item) : NULL;
    }
    return err;
}
