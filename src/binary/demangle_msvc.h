// The C++ symbols of Microsoft's compiler, spelled much as its PDBs spell names.
#ifndef TINE_BINARY_DEMANGLE_MSVC_H
#define TINE_BINARY_DEMANGLE_MSVC_H

#include "base/arena.h"

// Sets both, as in tine_demangled, unless not even the name can be read. Text is put in `arena`.
bool tine_demangle_msvc(const char *symbol, tine_arena *arena, const char **name,
                        const char **full_name);

#endif
