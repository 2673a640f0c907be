#include "base/vec.h"

void *tine_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = TINE_MAX(needed, doubled);
    return tine_resize(items, *capacity, item_size);
}

void tine_text_list_release(tine_text_list *list)
{
    TINE_EACH (text, list)
        free(*text);
    TINE_RELEASE(list);
}
