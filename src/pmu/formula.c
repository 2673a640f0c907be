#include "pmu/formula.h"

#include "base/text.h"
#include "pmu/generic.h"

#include <ctype.h>
#include <math.h>

typedef struct {
    const tine_pmu_family *family;
    double (*count)(void *context, const char *name);
    void *context;
    tine_text_list *used; // Gets the events of the formulas that applied. May be NULL.
} scope;

typedef struct {
    const scope *scope;
    const char *rest;
    bool lacks_count;
} reader;

// The nearest family that has any formula for `id` has all of them.
static const tine_formula *first_formula(const tine_pmu_family *family, const char *id)
{
    for (family = family ? family : &tine_family_generic; family; family = family->base)
        for (const tine_formula *formula = family->formulas; formula->id; formula++)
            if (strcmp(formula->id, id) == 0)
                return formula->expression ? formula : NULL;
    return NULL;
}

bool tine_formula_exists(const tine_pmu_family *family, const char *id)
{
    return first_formula(family, id);
}

static double read_sum(reader *r);

static bool takes(reader *r, char wanted)
{
    r->rest += strspn(r->rest, " ");
    return *r->rest == wanted && r->rest++;
}

// False if it lacks a count.
static bool value_of(const scope *s, const char *name, double *out)
{
    const tine_formula *formula = first_formula(s->family, name);
    if (!formula) {
        *out = s->count(s->context, name);
        if (s->used && !tine_text_ends_with(name, "_seconds"))
            TINE_PUSH(s->used, tine_copy(name));
        return !isnan(*out);
    }
    for (; formula->id && strcmp(formula->id, name) == 0; formula++) {
        size_t before = s->used ? s->used->count : 0;
        reader r = {s, formula->expression, false};
        *out = read_sum(&r);
        if (!r.lacks_count)
            return true;
        while (s->used && s->used->count > before)
            free(s->used->items[--s->used->count]);
    }
    *out = NAN;
    return false;
}

static double read_factor(reader *r)
{
    double value;
    if (takes(r, '(')) {
        value = read_sum(r);
        takes(r, ')');
        return value;
    }
    if (isdigit((uint8_t)*r->rest)) {
        char *end;
        value = strtod(r->rest, &end);
        r->rest = end;
        return value;
    }
    // Names hold hyphens, so operators stand between spaces.
    char name[96];
    size_t size = strcspn(r->rest, " (),");
    snprintf(name, sizeof name, "%.*s", (int)size, r->rest);
    r->rest += size;
    if (!takes(r, '(')) {
        r->lacks_count |= !value_of(r->scope, name, &value);
        return value;
    }
    value = read_sum(r);
    takes(r, ',');
    double other = read_sum(r);
    takes(r, ')');
    if (strcmp(name, "share") == 0)
        return other == 0 && value == 0 ? 0 : value / other;
    if (strcmp(name, "min") == 0)
        return isnan(value) || value < other ? value : other;
    return isnan(value) || value > other ? value : other;
}

static double read_product(reader *r)
{
    double value = read_factor(r);
    for (;;) {
        if (takes(r, '*'))
            value *= read_factor(r);
        else if (takes(r, '/'))
            value /= read_factor(r);
        else
            return isinf(value) ? NAN : value;
    }
}

static double read_sum(reader *r)
{
    double value = read_product(r);
    for (;;) {
        if (takes(r, '+'))
            value += read_product(r);
        else if (takes(r, '-'))
            value -= read_product(r);
        else
            return value;
    }
}

double tine_formula_evaluate(const tine_pmu_family *family, const char *id,
                             double (*count)(void *context, const char *name), void *context)
{
    double value = NAN;
    if (first_formula(family, id))
        value_of(&(scope){family, count, context, NULL}, id, &value);
    return value;
}

bool tine_formula_has_counts(const tine_pmu_family *family, const char *id,
                             double (*count)(void *context, const char *name), void *context)
{
    double value;
    return first_formula(family, id) &&
           value_of(&(scope){family, count, context, NULL}, id, &value);
}

typedef struct {
    const tine_pmu_family *family;
    bool (*is_available)(void *context, const char *name);
    void *context;
} question;

static double one_if_available(void *context, const char *name)
{
    const question *q = context;
    bool is_event = tine_pmu_family_event(q->family, name) || tine_generic_event_named(name);
    return tine_text_ends_with(name, "_seconds") || (is_event && q->is_available(q->context, name))
               ? 1
               : NAN;
}

void tine_formula_needs(const tine_pmu_family *family, const char *id,
                        bool (*is_available)(void *context, const char *name), void *context,
                        tine_text_list *to)
{
    double value;
    if (first_formula(family, id))
        value_of(&(scope){family, one_if_available, &(question){family, is_available, context}, to},
                 id, &value);
}
