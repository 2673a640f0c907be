// The global variables that a trace's locks and accesses lie in.
#ifndef TINE_PROFILE_VARIABLES_H
#define TINE_PROFILE_VARIABLES_H

#include "profile/symbols.h"

// The one that holds the link-time `address`; NULL if finalization found none.
const tine_variable *tine_symbols_variable(const tine_symbols *symbols, tine_module_id module,
                                           uint64_t address);

#endif
