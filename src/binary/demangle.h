// From a linker's symbols to the names that programmers wrote.
#ifndef TINE_BINARY_DEMANGLE_H
#define TINE_BINARY_DEMANGLE_H

#include "base/arena.h"

typedef struct {
    const char *name;      // Qualified, without parameters or a compiler's suffix such as .isra.0.
    const char *full_name; // With parameters, and without that suffix.
    const char *suffix;    // That suffix, or empty.
    bool was_mangled;
} tine_demangled;

// Knows C++, as gcc and MSVC mangle it, and Rust; any other symbol is its own name. The text is put
// in `arena`.
tine_demangled tine_demangle(const char *symbol, tine_arena *arena);

// Whether `symbol` is the rarely run part that a compiler split from a function.
bool tine_symbol_is_cold(const char *symbol);

#endif
