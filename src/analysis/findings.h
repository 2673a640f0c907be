// What someone who reads a result should be told, and what to type next.
#ifndef TINE_ANALYSIS_FINDINGS_H
#define TINE_ANALYSIS_FINDINGS_H

#include "profile/quality.h"

// Text is raw, in whole sentences, and never NULL.
typedef struct {
    const char *id; // For programs; stable across releases.
    const char *text, *remedy;
    const char *command; // For a shell; it follows `remedy`, which then ends with a colon.
    bool comes_first;    // The hotspots are not the answer for this run.
} tine_finding;

// A zeroed one is empty.
typedef struct {
    TINE_VEC(tine_finding) list;
    tine_arena arena;
} tine_findings;

// Appends everything, the most important first. `quality` is that of all the result's samples.
void tine_findings_of_result(const tine_result *result, const tine_quality *quality,
                             tine_findings *to);
// Appends the cause and remedy if the result has no sample at all.
void tine_findings_of_no_samples(const tine_result *result, tine_findings *to);
// Appends the flag that names a runtime's code, if that is most of the profile.
void tine_findings_of_runtime(const tine_result *result, const tine_quality *quality,
                              tine_findings *to);

void tine_findings_release(tine_findings *findings);
#define TINE_AUTO_FINDINGS __attribute__((cleanup(tine_findings_release))) tine_findings

// Why stacks of this quality are not whole.
typedef struct {
    const char *id, *title;
    const char *cause;  // Follows "because".
    const char *remedy; // Empty if nothing helps.
} tine_truncation;
// `quality` is a truncated one.
const tine_truncation *tine_truncation_of(enum tine_stack_quality quality);

// "tine report REPORT -r DIR". It belongs to `to`.
const char *tine_findings_report_command(const tine_result *result, const char *report,
                                         tine_findings *to);
// The command that collects `analysis` from the same target. It belongs to `to`.
const char *tine_findings_collect_command(const tine_result *result, const char *analysis,
                                          tine_findings *to);
// The target's command line, quoted for a shell; empty if tine did not launch it.
const char *tine_findings_command_line(const tine_result *result, tine_arena *arena);
// "exited with status 3", "was killed by signal 11 (SIGSEGV)", ...
const char *tine_findings_ending(const tine_result *result, tine_arena *arena);

#endif
