// The words that may stand for a placeholder of the help, such as ANALYSIS.
#ifndef TINE_CLI_VOCABULARY_H
#define TINE_CLI_VOCABULARY_H

#include "cli/command.h"

// Borrowed strings.
typedef struct {
    const char *word, *meaning;
} tine_term;
typedef TINE_VEC(tine_term) tine_terms;

// `placeholder` is COMMAND, ANALYSIS, REPORT, FORMAT (to export), INPUT (to import), KEY or TOPIC.
// Any other adds nothing.
void tine_vocabulary_add(tine_terms *to, const char *placeholder);

#endif
