// The DLLs that a Windows program loads when it starts.
#ifndef TINE_BINARY_PE_LIBRARIES_H
#define TINE_BINARY_PE_LIBRARIES_H

#include "binary/finder.h"

// Appends those that the program at `path` imports, and those that they do. They are looked for
// beside it, by `finder`, and as programs are. One that is not found is its bare name.
void tine_pe_libraries(const char *path, tine_finder *finder, tine_text_list *to);

#endif
