// The analyses. A new one is one file, and one row in analyses.c.
#ifndef TINE_ANALYSIS_ANALYSIS_H
#define TINE_ANALYSIS_ANALYSIS_H

#include "base/parameter.h"
#include "base/progress.h"
#include "base/vec.h"
#include "collect/plan.h"

// A name from an earlier VTune.
typedef struct {
    const char *name, *suffix;
    const char *knob; // "NAME=VALUE" that the name implies. May be NULL.
} tine_old_name;

typedef struct tine_analysis tine_analysis;

// An analysis with a value for each of its knobs. It borrows its text.
typedef struct {
    const tine_analysis *analysis;
    const char *suffix;
    TINE_VEC(tine_value) knobs; // In the order of the analysis's table.
} tine_analysis_setup;

struct tine_analysis {
    const char *name;
    const char *suffix; // Of its results: "hs".
    const char *summary;
    const tine_parameter *knobs;    // Each has a default.
    const tine_old_name *old_names; // Ends with a row that has no name. May be NULL.
    // Says what to record. What the user should know goes to `progress`, which may be NULL.
    void (*fill_plan)(const tine_analysis_setup *setup, tine_progress *progress, tine_plan *plan);
};

// Ends with NULL.
extern const tine_analysis *const tine_analyses[];

// By present or old name, with every knob at its default. The error is TINE_UNSUPPORTED for an
// analysis that VTune has and this version lacks.
tine_error *tine_analysis_choose(const char *name, tine_analysis_setup *out);
// `assignment` is "NAME=VALUE", or the name alone to turn a flag on.
tine_error *tine_analysis_set_knob(tine_analysis_setup *setup, const char *assignment,
                                   tine_progress *progress);
// `name` is one of the analysis's knobs.
tine_value tine_analysis_knob(const tine_analysis_setup *setup, const char *name);

void tine_analysis_setup_release(tine_analysis_setup *setup);
#define TINE_AUTO_ANALYSIS_SETUP \
    __attribute__((cleanup(tine_analysis_setup_release))) tine_analysis_setup

#endif
