// The steps of tine_waits_survey(), in their order. Nothing outside this folder needs them.
#ifndef TINE_PROFILE_WAITS_PARTS_H
#define TINE_PROFILE_WAITS_PARTS_H

#include "profile/waits.h"

// waits_objects.c
void tine_waits_name_objects(tine_trace *trace, const tine_symbols *symbols, tine_waits *waits);

#endif
