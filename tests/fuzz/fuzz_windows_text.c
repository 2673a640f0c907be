// The input is a symbol as Microsoft's compiler mangles it, and a value of _NT_SYMBOL_PATH.
#include "fuzz/fuzz.h"

#include "binary/demangle.h"
#include "binary/pe/symbol_path.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO_FREE char *text = tine_copy_bytes(data, size);
    TINE_AUTO_ARENA arena = {0};
    if (*text == '?' && !*tine_demangle(text, &arena).name)
        abort();
    TINE_AUTO_VEC tine_symbol_places places = {0};
    tine_symbol_path_parse(text, size % 2 ? "cache" : NULL, &arena, &places);
    TINE_EACH (place, &places)
        if (!*place->where || (place->kind == TINE_SYMBOL_SERVER && !strstr(place->where, "://")))
            abort();
    return 0;
}
