#include "analysis/analysis.h"

#include "base/suggest.h"

#include <strings.h>

// clang-format off
#define ANALYSES(ROW) \
    ROW(hotspots) \
    ROW(threading) \
    ROW(memory_access) \
    ROW(memory_consumption) \
    ROW(performance_snapshot) \
    ROW(uarch_exploration) \
    ROW(hpc_performance) \
    ROW(gpu_hotspots) \
    ROW(gpu_offload) \
    ROW(runsa)
// clang-format on
#define DECLARE(id) extern const tine_analysis tine_analysis_##id;
#define ADDRESS(id) &tine_analysis_##id,
ANALYSES(DECLARE)
const tine_analysis *const tine_analyses[] = {ANALYSES(ADDRESS) NULL};

// VTune's other analyses, so that a script which names one is not told of a typing mistake.
static const char *const absent[] = {
    "io",
    "system-overview",
};

static const tine_old_name *find_old_name(const tine_analysis *analysis, const char *name)
{
    for (const tine_old_name *old = analysis->old_names; old && old->name; old++)
        if (strcasecmp(old->name, name) == 0)
            return old;
    return NULL;
}

static tine_error *explain_unknown(const char *name)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    for (const tine_analysis *const *analysis = tine_analyses; *analysis; analysis++)
        TINE_PUSH(&choices, (*analysis)->name);
    for (size_t i = 0; i < TINE_COUNT(absent); i++) {
        if (strcasecmp(absent[i], name) != 0)
            continue;
        tine_error *err =
            tine_error_new(TINE_UNSUPPORTED,
                           "the analysis '%s' is not available in this version of tine", absent[i]);
        return tine_error_remedy(err, "for those that are, run: tine help collect");
    }
    return tine_suggest("analysis", name, &choices);
}

tine_error *tine_analysis_choose(const char *name, tine_analysis_setup *out)
{
    for (const tine_analysis *const *analysis = tine_analyses; *analysis; analysis++) {
        const tine_old_name *old = find_old_name(*analysis, name);
        if (!old && strcasecmp((*analysis)->name, name) != 0)
            continue;
        *out = (tine_analysis_setup){.analysis = *analysis,
                                     .suffix = old ? old->suffix : (*analysis)->suffix};
        for (const tine_parameter *knob = (*analysis)->knobs; knob->name; knob++)
            TINE_PUSH(&out->knobs, tine_parameter_default(knob));
        return old && old->knob ? tine_analysis_set_knob(out, old->knob, NULL) : NULL;
    }
    return explain_unknown(name);
}

static tine_value *find_knob(const tine_analysis_setup *setup, const char *name)
{
    TINE_EACH (knob, &setup->knobs)
        if (strcasecmp(knob->parameter->name, name) == 0)
            return knob;
    return NULL;
}

tine_error *tine_analysis_set_knob(tine_analysis_setup *setup, const char *assignment,
                                   tine_progress *progress)
{
    size_t size = strcspn(assignment, "=");
    TINE_AUTO_FREE char *name = tine_copy_bytes(assignment, size);
    tine_value *knob = find_knob(setup, name);
    if (!knob) {
        TINE_AUTO_VEC tine_choices choices = {0};
        TINE_EACH (each, &setup->knobs)
            if (!each->parameter->refusal)
                TINE_PUSH(&choices, each->parameter->name);
        return tine_error_context(tine_suggest("knob", name, &choices), "%s",
                                  setup->analysis->name);
    }

    const tine_parameter *parameter = knob->parameter;
    TINE_AUTO_FREE char *label = tine_format("the knob %s", parameter->name);
    if (!assignment[size] && parameter->kind != TINE_PARAMETER_FLAG)
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "%s needs a value", label), "write it as: -knob %s=%s",
            parameter->name, parameter->placeholder ? parameter->placeholder : parameter->fallback);
    tine_error *err = tine_parameter_parse(parameter, label,
                                           assignment[size] ? assignment + size + 1 : "true", knob);
    if (!err && parameter->needless)
        tine_progress_notice(progress, "note: %s has no effect: %s", label, parameter->needless);
    return err;
}

tine_value tine_analysis_knob(const tine_analysis_setup *setup, const char *name)
{
    const tine_value *knob = find_knob(setup, name);
    if (!knob)
        abort(); // The analysis asks for a knob that it did not list.
    return *knob;
}

void tine_analysis_setup_release(tine_analysis_setup *setup)
{
    TINE_RELEASE(&setup->knobs);
}
