// Works out a family's formulas. A NULL family stands for the generic one.
#ifndef TINE_PMU_FORMULA_H
#define TINE_PMU_FORMULA_H

#include "base/vec.h"
#include "pmu/family.h"

bool tine_formula_exists(const tine_pmu_family *family, const char *id);

// `count` gives an event's count, `cpu_seconds` or `elapsed_seconds`, and NAN for what was not
// measured. So does this, and also where the formula divides by zero.
double tine_formula_evaluate(const tine_pmu_family *family, const char *id,
                             double (*count)(void *context, const char *name), void *context);
// Whether `count` has all that one of its formulas needs.
bool tine_formula_has_counts(const tine_pmu_family *family, const char *id,
                             double (*count)(void *context, const char *name), void *context);

// Appends the events of the first formula for `id` that needs only those which are available. Some
// may come twice.
void tine_formula_needs(const tine_pmu_family *family, const char *id,
                        bool (*is_available)(void *context, const char *name), void *context,
                        tine_text_list *to);

#endif
