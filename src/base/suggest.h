// Turns a name that matched nothing into an error that offers the nearest valid ones.
#ifndef TINE_BASE_SUGGEST_H
#define TINE_BASE_SUGGEST_H

#include "base/error.h"
#include "base/vec.h"

// Borrowed strings.
typedef TINE_VEC(const char *) tine_choices;

// A TINE_USAGE error, "unknown WHAT 'NAME'". Its remedy lists the nearest of `choices`, or all of
// them when none is near and they are few.
TINE_NEVER_NULL tine_error *tine_suggest(const char *what, const char *name,
                                         const tine_choices *choices);

#endif
