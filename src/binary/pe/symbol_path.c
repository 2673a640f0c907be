#include "binary/pe/symbol_path.h"

#include "base/text.h"
#include "binary/windows_path.h"

// Takes what comes before the next `separator`, less the blanks and quotes that `set` leaves in.
static const char *next_part(const char **rest, const char *separator, tine_arena *arena)
{
    static const char blanks[] = " \t\r\n\"";
    const char *start = *rest + strspn(*rest, blanks);
    size_t size = strcspn(start, separator);
    *rest = start[size] ? start + size + 1 : NULL;
    while (size && strchr(blanks, start[size - 1]))
        size--;
    return tine_arena_copy_bytes(arena, start, size);
}

static bool starts_with(const char *text, const char *prefix)
{
    TINE_AUTO_FREE char *folded = tine_windows_folded(text);
    return tine_text_starts_with(folded, prefix);
}

static bool is_url(const char *text)
{
    return starts_with(text, "http://") || starts_with(text, "https://");
}

static void add_store(const char *folder, tine_symbol_places *to)
{
    if (folder)
        TINE_PUSH(to, (tine_symbol_place){TINE_SYMBOL_STORE, .where = folder});
}

// Stores, from the nearest to the furthest, with stars between. An empty one is the default cache.
static void add_chain(const char *rest, const char *cache, const char *default_cache,
                      tine_arena *arena, tine_symbol_places *to)
{
    const char *nearest = NULL;
    while (rest) {
        const char *part = next_part(&rest, "*", arena);
        if (is_url(part)) {
            add_store(nearest || cache ? NULL : default_cache, to);
            nearest = nearest ? nearest : cache ? cache : default_cache;
            TINE_PUSH(to, (tine_symbol_place){TINE_SYMBOL_SERVER, part, nearest});
        } else {
            part = *part ? part : default_cache;
            add_store(part, to);
            nearest = nearest ? nearest : part;
        }
    }
}

void tine_symbol_path_parse(const char *text, const char *default_cache, tine_arena *arena,
                            tine_symbol_places *to)
{
    const char *cache = NULL;
    for (const char *entries = text; entries;) {
        const char *entry = next_part(&entries, ";", arena), *rest = entry;
        if (starts_with(entry, "cache*")) {
            next_part(&rest, "*", arena);
            const char *folder = rest ? next_part(&rest, "*", arena) : "";
            cache = *folder ? folder : default_cache;
            add_store(cache, to);
        } else if (starts_with(entry, "srv*") || starts_with(entry, "symsrv*") || is_url(entry)) {
            // The long form also names the DLL that would do the work.
            for (int skip = is_url(entry)                ? 0
                            : starts_with(entry, "srv*") ? 1
                                                         : 2;
                 skip && rest; skip--)
                next_part(&rest, "*", arena);
            add_chain(rest, cache, default_cache, arena, to);
        } else if (*entry) {
            TINE_PUSH(to, (tine_symbol_place){TINE_SYMBOL_FOLDER, .where = entry});
        }
    }
}
