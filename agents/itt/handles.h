// The domains, strings, counters and events of ITT. Each is made once, and never freed.
#ifndef TINE_AGENTS_ITT_HANDLES_H
#define TINE_AGENTS_ITT_HANDLES_H

#include "itt/itt.h"

#include <stddef.h>

// These give NULL, or 0, for a NULL name and when memory runs out.
itt_domain *tine_itt_domain(const char *name);
itt_string *tine_itt_string(const char *text);
itt_counter *tine_itt_counter(const char *name, const char *domain, int type);
int tine_itt_event(const char *name, int size);

// NULL for a number that no event has.
const char *tine_itt_event_name(int event);

#endif
