// The folders, stores, caches and servers that _NT_SYMBOL_PATH lists.
#ifndef TINE_BINARY_PE_SYMBOL_PATH_H
#define TINE_BINARY_PE_SYMBOL_PATH_H

#include "base/arena.h"
#include "base/vec.h"

enum tine_symbol_place_kind {
    TINE_SYMBOL_FOLDER, // Holds files by their names, and may be a store as well.
    TINE_SYMBOL_STORE,  // Holds them as NAME/KEY/NAME.
    TINE_SYMBOL_SERVER,
};

typedef struct {
    enum tine_symbol_place_kind kind;
    const char *where;
    const char *cache; // The store that keeps what a server sends. NULL if there is none.
} tine_symbol_place;
typedef TINE_VEC(tine_symbol_place) tine_symbol_places;

// Appends the places in the order that they are searched; a server's cache comes before it.
// `default_cache` may be NULL. Text is put in `arena`.
void tine_symbol_path_parse(const char *text, const char *default_cache, tine_arena *arena,
                            tine_symbol_places *to);

#endif
