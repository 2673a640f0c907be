// Sends the records of collect/agents/annotations.h. Texts may be NULL, and a `time` of 0 is now.
#ifndef TINE_AGENTS_CHANNEL_ANNOTATE_H
#define TINE_AGENTS_CHANNEL_ANNOTATE_H

#include "channel/agent.h"
#include "collect/agents/annotations.h"

// False unless it was sent.
bool tine_annotate(enum tine_annotation type, uint64_t time, uint64_t number, const char *domain,
                   const char *name);
void tine_annotate_counter(enum tine_annotation type, uint64_t time, double value,
                           const char *domain, const char *name);

// These two keep the thread's depth.
void tine_annotate_task_begin(uint64_t time, const char *domain, const char *name);
void tine_annotate_task_end(uint64_t time);

#endif
