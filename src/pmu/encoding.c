#include "pmu/encoding.h"

#include "base/text.h"
#include "pmu/vendor_tables.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

tine_error *tine_pmu_absence(void)
{
    return tine_error_remedy(
        tine_error_new(TINE_UNSUPPORTED,
                       "the system offers no hardware counters, as in most virtual machines"),
        "use Linux on a bare-metal machine, or pass the PMU through: qemu -cpu host,pmu=on");
}

static bool to_number(const char *text, uint64_t *out)
{
    char *end;
    *out = strtoull(text, &end, tine_text_starts_with(text, "0x") ? 16 : 10);
    return isdigit((uint8_t)*text) && !*end;
}

// `format` is a field and its bits, lowest first: "config:0-7,32-35".
static bool place_bits(const char *format, uint64_t value, uint64_t config[3])
{
    size_t field = tine_text_starts_with(format, "config1:")   ? 1
                   : tine_text_starts_with(format, "config2:") ? 2
                                                               : 0;
    if (!field && !tine_text_starts_with(format, "config:"))
        return false;
    for (char *rest = strchr(format, ':'); *rest == ':' || *rest == ',';) {
        unsigned long first = strtoul(rest + 1, &rest, 10);
        unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            config[field] = (config[field] & ~((uint64_t)1 << bit)) | (value & 1) << bit;
    }
    return !value;
}

static tine_error *apply_term(tine_pmu_machine *machine, char *term, tine_encoding *to)
{
    char *equals = strchr(term, '=');
    if (equals)
        *equals = '\0';
    const char *format = tine_pmu_unit_file(machine, to->unit, "format", term);
    if (!format && tine_text_starts_with(term, "config"))
        format = tine_arena_format(&machine->arena, "%s:0-63", term);
    if (!format)
        return tine_error_remedy(
            tine_error_new(TINE_NOT_FOUND, "the PMU %s has no event or field '%s'", to->unit->name,
                           term),
            "its fields are in /sys/bus/event_source/devices/%s/format", to->unit->name);
    if (tine_text_starts_with(format, "config3:"))
        return tine_error_new(TINE_UNSUPPORTED, "the field %s is in config3, which tine cannot set",
                              term);
    if (equals && strcmp(equals + 1, "?") == 0)
        return tine_error_remedy(tine_error_new(TINE_USAGE, "the field %s needs a value", term),
                                 "add %s=N after the event's name", term);
    uint64_t value = 1;
    if ((equals && !to_number(equals + 1, &value)) || !place_bits(format, value, to->config))
        return tine_error_new(TINE_USAGE, "the field %s (%s) cannot be '%s'", term, format,
                              equals ? equals + 1 : "1");
    return NULL;
}

// Whether `term` is a parameter, "FIELD=?", that one of `later` fills in.
static bool is_filled_in(const char *term, const char *later)
{
    size_t size = strcspn(term, "?");
    if (!size || !term[size] || term[size - 1] != '=')
        return false;
    TINE_AUTO_FREE char *wanted = tine_format(",%.*s", (int)size, term);
    TINE_AUTO_FREE char *given = tine_format(",%s", later);
    return strstr(given, wanted);
}

static tine_error *apply_terms(tine_pmu_machine *machine, const char *terms, const char *later,
                               tine_encoding *to)
{
    tine_error *err = NULL;
    for (size_t size; *terms && !err; terms += size + (terms[size] == ',')) {
        size = strcspn(terms, ",");
        TINE_AUTO_FREE char *term = tine_copy_bytes(terms, size);
        err = size && !is_filled_in(term, later) ? apply_term(machine, term, to) : NULL;
    }
    return err;
}

static const char *sysfs_terms(tine_pmu_machine *machine, const char *name, tine_encoding *to)
{
    char *spelled = tine_arena_copy(&machine->arena, name);
    // Most PMUs name their events in lower case, and then any case will do.
    bool is_exact = !strchr(name, '.') && tine_pmu_unit_file(machine, to->unit, "events", name);
    for (char *c = spelled; *c && !is_exact; c++)
        *c = (char)tolower((uint8_t)*c);
    const char *terms =
        strchr(name, '.') ? NULL : tine_pmu_unit_file(machine, to->unit, "events", spelled);
    if (!terms)
        return NULL;
    const char *scale = tine_pmu_unit_file(machine, to->unit, "events",
                                           tine_arena_format(&machine->arena, "%s.scale", spelled)),
               *unit = tine_pmu_unit_file(machine, to->unit, "events",
                                          tine_arena_format(&machine->arena, "%s.unit", spelled));
    double factor = scale ? strtod(scale, NULL) : 1;
    to->scale = isfinite(factor) && factor > 0 ? factor : 1;
    to->scale_unit = unit ? unit : "";
    to->name = spelled;
    return terms;
}

// The terms that `name` stands for on the unit of `to`; NULL if it has no such event.
static const char *find_terms(tine_pmu_machine *machine, const char *name, tine_encoding *to)
{
    const tine_pmu_unit *unit = to->unit;
    const tine_generic_event *generic = unit->is_core ? tine_generic_event_named(name) : NULL;
    if (generic && generic->type != TINE_TYPE_SOFTWARE) {
        to->generic = generic;
        to->name = generic->name;
        to->type = generic->type;
        to->config[0] =
            generic->config | (machine->kinds_of_core > 1 ? (uint64_t)unit->type << 32 : 0);
        return "";
    }
    const tine_pmu_event *known = tine_pmu_family_event(unit->family, name);
    if (known && known->rate != TINE_RATE_REGISTER) {
        to->name = known->name;
        return known->terms;
    }
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (unit->is_core && digits && digits <= 16 && !name[digits + 1])
        return tine_arena_format(&machine->arena, "config=0x%s", name + 1);
    const char *terms = *name ? sysfs_terms(machine, name, to) : NULL;
    if (!terms && unit->is_core && machine->kinds_of_core == 1 &&
        tine_vendor_tables_encode(name, to->config))
        return "";
    return terms;
}

// uncore_imc stands for uncore_imc_0, uncore_imc_1 and so on.
static bool is_called(const tine_pmu_unit *unit, const char *name)
{
    if (!tine_text_starts_with(unit->name, name))
        return false;
    const char *rest = unit->name + strlen(name);
    return !*rest || (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
}

static tine_encoding on_unit(tine_pmu_machine *machine, const tine_pmu_unit *unit, const char *name)
{
    return (tine_encoding){.unit = unit,
                           .name = tine_arena_copy(&machine->arena, name),
                           .type = unit->type,
                           .scale = 1,
                           .scale_unit = ""};
}

static tine_error *finish(tine_pmu_machine *machine, const char *own_terms, const char *more_terms,
                          tine_encoding encoding, tine_encodings *to)
{
    if (encoding.generic && *more_terms)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "the generic event %s has no field '%s'", encoding.name,
                           more_terms),
            "give its code instead, as in %s/event=0xc0,cmask=1/", encoding.unit->name);
    tine_error *err;
    if ((err = apply_terms(machine, own_terms, more_terms, &encoding)) ||
        (err = apply_terms(machine, more_terms, "", &encoding)))
        return err;
    if (*more_terms && encoding.unit->is_core) // No formula may take it for the plain event.
        encoding.name = tine_arena_format(&machine->arena, "%s,%s", encoding.name, more_terms);
    TINE_PUSH(to, encoding);
    return NULL;
}

// "PMU/EVENT,TERM,.../", where the event may be left out.
static tine_error *encode_on_pmu(tine_pmu_machine *machine, const char *name, const char *terms,
                                 tine_encodings *to)
{
    TINE_AUTO_FREE char *pmu = tine_copy_bytes(name, strcspn(name, "/"));
    const char *inside = name + strlen(pmu) + 1;
    TINE_AUTO_FREE char *all =
        tine_format("%.*s%s%s", (int)strcspn(inside, "/"), inside, *terms ? "," : "", terms);
    TINE_AUTO_FREE char *first = tine_copy_bytes(all, strcspn(all, ","));
    const char *others = all + strlen(first) + (all[strlen(first)] == ',');
    TINE_AUTO_VEC tine_choices choices = {0};
    size_t before = to->count;
    TINE_EACH (unit, &machine->units) {
        TINE_PUSH(&choices, unit->name);
        if (!is_called(unit, pmu))
            continue;
        tine_encoding encoding = on_unit(machine, unit, name);
        const char *own = strchr(first, '=') ? NULL : find_terms(machine, first, &encoding);
        tine_error *err = own ? finish(machine, own, others, encoding, to)
                              : finish(machine, all, "", encoding, to);
        if (err)
            return err;
    }
    if (to->count > before)
        return NULL;
    if (!machine->kinds_of_core && tine_text_starts_with(pmu, "cpu"))
        return tine_pmu_absence();
    tine_error *err = tine_suggest("PMU", pmu, &choices);
    err->code = TINE_NOT_FOUND;
    return err;
}

static tine_error *explain_unknown(tine_pmu_machine *machine, const char *name)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    tine_pmu_names(machine, &choices);
    tine_error *err = tine_suggest("event", name, &choices);
    err->code = TINE_NOT_FOUND;
    return err;
}

static tine_error *encode_in_kernel(tine_encoding encoding, const char *terms, tine_encodings *to)
{
    if (*terms)
        return tine_error_new(TINE_USAGE, "%s has no field or option '%s'", encoding.name, terms);
    encoding.scale = 1;
    encoding.scale_unit = encoding.generic && encoding.generic->is_time ? "ns" : "";
    TINE_PUSH(to, encoding);
    return NULL;
}

tine_error *tine_pmu_encode(tine_pmu_machine *machine, const char *name, const char *terms,
                            tine_encodings *to)
{
    if (strchr(name, '/'))
        return encode_on_pmu(machine, name, terms, to);
    const tine_generic_event *generic = tine_generic_event_named(name);
    if (generic && generic->type == TINE_TYPE_SOFTWARE)
        return encode_in_kernel((tine_encoding){.name = generic->name,
                                                .generic = generic,
                                                .type = generic->type,
                                                .config = {generic->config}},
                                terms, to);
    if (strchr(name, ':')) {
        char *path = tine_arena_copy(&machine->arena, name);
        *strchr(path, ':') = '/';
        return encode_in_kernel((tine_encoding){.name = tine_arena_copy(&machine->arena, name),
                                                .type = TINE_TYPE_TRACEPOINT,
                                                .tracepoint = path},
                                terms, to);
    }
    size_t before = to->count;
    for (int wants_core = 1; wants_core >= 0 && to->count == before; wants_core--)
        TINE_EACH (unit, &machine->units) {
            tine_encoding encoding = on_unit(machine, unit, name);
            const char *own =
                unit->is_core == wants_core ? find_terms(machine, name, &encoding) : NULL;
            tine_error *err = own ? finish(machine, own, terms, encoding, to) : NULL;
            if (err)
                return err;
        }
    if (to->count > before)
        return NULL;
    // Vendors' names have a dot.
    bool is_hardware = generic || strchr(name, '.') || (*name == 'r' && isdigit((uint8_t)name[1]));
    return is_hardware && !machine->kinds_of_core ? tine_pmu_absence()
                                                  : explain_unknown(machine, name);
}

bool tine_pmu_lacks(tine_pmu_machine *machine, const tine_encoding *encoding)
{
    enum {
        LISTED_CODES = 0x403f
    };
    const tine_pmu_unit *unit = encoding->unit;
    tine_encoding scratch = *encoding;
    return unit && tine_pmu_family_event(unit->family, encoding->name) &&
           !(encoding->config[0] & ~(uint64_t)LISTED_CODES) &&
           tine_pmu_unit_file(machine, unit, "events", "cpu_cycles") &&
           !sysfs_terms(machine, encoding->name, &scratch);
}

static void add_name(tine_choices *to, const char *name)
{
    TINE_EACH (known, to)
        if (strcasecmp(*known, name) == 0)
            return;
    TINE_PUSH(to, name);
}

void tine_pmu_names(tine_pmu_machine *machine, tine_choices *to)
{
    for (const tine_generic_event *event = tine_generic_events; event->name; event++) {
        TINE_PUSH(to, event->name);
        for (const char *const *other = event->other_names; other && *other; other++)
            TINE_PUSH(to, *other);
    }
    TINE_EACH (unit, &machine->units) {
        for (const tine_pmu_family *family = unit->family; family; family = family->base)
            for (const tine_pmu_event *event = family->events; event->name; event++)
                if (tine_pmu_family_event(unit->family, event->name) &&
                    event->rate != TINE_RATE_REGISTER)
                    add_name(to, event->name);
        TINE_AUTO_TEXT_LIST listed = {0};
        tine_pmu_unit_events(machine, unit, &listed);
        int size = (int)strlen(unit->name);
        const char *number = strrchr(unit->name, '_');
        if (unit->is_uncore && number && isdigit((uint8_t)number[1]))
            size = (int)(number - unit->name);
        TINE_EACH (name, &listed)
            add_name(to, unit->is_core ? tine_arena_copy(&machine->arena, *name)
                                       : tine_arena_format(&machine->arena, "%.*s/%s/", size,
                                                           unit->name, *name));
    }
}
