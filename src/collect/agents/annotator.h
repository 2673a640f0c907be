// Pairs the beginnings and ends that a program sends, and writes them as slices.
#ifndef TINE_COLLECT_AGENTS_ANNOTATOR_H
#define TINE_COLLECT_AGENTS_ANNOTATOR_H

#include "collect/agents/listener.h"

// Is given each piece of generated code, which it borrows. Its `module` and `code` are not set.
typedef void tine_code_taker(tine_job *job, uint32_t pid, const tine_given_name *name);

// Uses only the job's writer, schedule, origin and progress. `code_taker` may be NULL.
tine_listener *tine_annotator_create(tine_job *job, tine_code_taker *code_taker);

#endif
