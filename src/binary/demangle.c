#include "binary/demangle.h"

#include "base/text.h"
#include "binary/demangle_msvc.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

// libiberty's use of the stack grows with the symbol, and its output can double with every few
// bytes of it. Past either limit a symbol stays as it is.
enum {
    SYMBOL_LIMIT = 12 << 10,
    NAME_LIMIT = 256 << 10
};

static const char *const clone_words[] = {
    "cold", "constprop", "isra", "llvm", "localalias", "lto_priv", "part", "specialized", "__uniq",
};

static bool is_clone_word(const char *word, size_t size)
{
    for (size_t i = 0; i < TINE_COUNT(clone_words); i++)
        if (strlen(clone_words[i]) == size && memcmp(word, clone_words[i], size) == 0)
            return true;
    return false;
}

// Where a run of ".WORD" and ".NUMBER" that starts with a clone's word ends the symbol.
static const char *find_suffix(const char *symbol)
{
    const char *end = symbol + strlen(symbol), *suffix = end;
    for (const char *dot = end; dot-- > symbol + 1;) {
        if (*dot != '.')
            continue;
        size_t size = (size_t)(end - dot - 1);
        if (is_clone_word(dot + 1, size))
            suffix = dot;
        else if (!size || strspn(dot + 1, "0123456789") != size)
            break;
        end = dot;
    }
    return suffix;
}

bool tine_symbol_is_cold(const char *symbol)
{
    return *symbol && strstr(find_suffix(symbol), ".cold");
}

typedef struct {
    tine_buffer text;
    jmp_buf too_long;
} output;

static void take_piece(const char *piece, size_t size, void *opaque)
{
    output *to = opaque;
    if (to->text.count + size > NAME_LIMIT)
        longjmp(to->too_long, 1);
    tine_buffer_append(&to->text, piece, size);
}

static bool run_demanglers(const char *symbol, int options, output *to)
{
    if (setjmp(to->too_long))
        return false;
    // Rust's older symbols are valid C++ ones too, so it goes first.
    if (rust_demangle_callback(symbol, options, take_piece, to))
        return true;
    to->text.count = 0;
    return cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, take_piece, to);
}

static const char *demangled(const char *symbol, int options, tine_arena *arena)
{
    output to = {0};
    const char *name = NULL;
    if (run_demanglers(symbol, options, &to) && to.text.count)
        name = tine_arena_copy_bytes(arena, to.text.items, to.text.count);
    TINE_RELEASE(&to.text);
    return name;
}

tine_demangled tine_demangle(const char *symbol, tine_arena *arena)
{
    const char *suffix = *symbol ? find_suffix(symbol) : symbol;
    const char *bare = tine_arena_copy_bytes(arena, symbol, (size_t)(suffix - symbol));
    tine_demangled result = {bare, bare, *suffix ? tine_arena_copy(arena, suffix) : "", false};
    if (*bare == '?' && suffix - symbol <= SYMBOL_LIMIT)
        result.was_mangled = tine_demangle_msvc(bare, arena, &result.name, &result.full_name);
    if (suffix - symbol > SYMBOL_LIMIT ||
        !(tine_text_starts_with(bare, "_Z") || tine_text_starts_with(bare, "_R")))
        return result;
    const char *name = demangled(bare, DMGL_ANSI, arena);
    const char *full_name = name ? demangled(bare, DMGL_ANSI | DMGL_PARAMS, arena) : NULL;
    if (name)
        result = (tine_demangled){name, full_name ? full_name : name, result.suffix, true};
    return result;
}
