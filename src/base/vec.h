// Growable arrays. A zeroed one is empty; growing moves the items.
#ifndef TINE_BASE_VEC_H
#define TINE_BASE_VEC_H

#include "base/memory.h"

#include <string.h>

#define TINE_VEC(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Makes room for `more` items past the present count.
#define TINE_RESERVE(vec, more)                                                              \
    ((vec)->capacity - (vec)->count < (size_t)(more) || !(vec)->items                        \
         ? (void)((vec)->items = tine_vec_grow((vec)->items, &(vec)->capacity,               \
                                               (vec)->count + (more), sizeof *(vec)->items)) \
         : (void)0)

// The item is evaluated first, so it may read the vector.
#define TINE_PUSH(vec, ...)                                \
    do {                                                   \
        __typeof__(*(vec)->items) pushed_ = (__VA_ARGS__); \
        TINE_RESERVE(vec, 1);                              \
        (vec)->items[(vec)->count++] = pushed_;            \
    } while (0)

// Appends zeroed items until there are at least `wanted`.
#define TINE_EXTEND(vec, wanted)                                     \
    do {                                                             \
        size_t wanted_ = (wanted);                                   \
        if (wanted_ > (vec)->count) {                                \
            TINE_RESERVE(vec, wanted_ - (vec)->count);               \
            memset((vec)->items + (vec)->count, 0,                   \
                   (wanted_ - (vec)->count) * sizeof *(vec)->items); \
            (vec)->count = wanted_;                                  \
        }                                                            \
    } while (0)

// Points `item` at each item in turn. The body must not grow the vector.
#define TINE_EACH(item, vec)                             \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         item && item < (vec)->items + (vec)->count; item++)

#define TINE_SORT(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

// The first index `at` from `first` to `end` for which `is_before` is false, or else `end`. All
// those for which it is true must come first.
#define TINE_BISECT(at, first, end, is_before)     \
    __extension__({                                \
        size_t low_ = (first), high_ = (end);      \
        while (low_ < high_) {                     \
            size_t at = low_ + (high_ - low_) / 2; \
            if (is_before)                         \
                low_ = (at) + 1;                   \
            else                                   \
                high_ = (at);                      \
        }                                          \
        low_;                                      \
    })

#define TINE_RELEASE(vec) \
    (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

// `TINE_AUTO_VEC TINE_VEC(int) list = {0};` frees the items when the scope ends.
#define TINE_AUTO_VEC TINE_AUTO_FREE

TINE_NEVER_NULL void *tine_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

// Strings that the list owns.
typedef TINE_VEC(char *) tine_text_list;
void tine_text_list_release(tine_text_list *list);
#define TINE_AUTO_TEXT_LIST __attribute__((cleanup(tine_text_list_release))) tine_text_list

#endif
