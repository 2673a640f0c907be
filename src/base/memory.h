// Allocation that cannot fail, and scopes that release.
//
// Readers check every count against their input and a stated limit before they allocate, so
// running out of memory is the machine's state and not a caller's fault: one handler reports it.
#ifndef TINE_BASE_MEMORY_H
#define TINE_BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __MINGW_PRINTF_FORMAT
#define TINE_PRINTF(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#else
#define TINE_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif
#define TINE_NEVER_NULL __attribute__((returns_nonnull))

#define TINE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TINE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TINE_MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for qsort.
#define TINE_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// `TINE_AUTO(type) name = NULL;` calls type_free(name) when the scope ends.
#define TINE_AUTO(type) __attribute__((cleanup(type##_cleanup))) type *
#define TINE_DEFINE_AUTO(type)                     \
    static inline void type##_cleanup(type **slot) \
    {                                              \
        type##_free(*slot);                        \
    }

// `TINE_AUTO_FREE char *name = NULL;` calls free(name) when the scope ends.
#define TINE_AUTO_FREE __attribute__((cleanup(tine_free_slot)))
static inline void tine_free_slot(void *slot)
{
    free(*(void **)slot);
}

// Hands a guarded pointer on: yields its value and leaves NULL behind.
#define TINE_TAKE(pointer)                      \
    __extension__({                             \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

// `handler` must not return. Without one, running out of memory aborts.
void tine_memory_on_exhaustion(void (*handler)(void));
_Noreturn void tine_memory_exhausted(void);

// Zeroed room for `count` items. Release all of these with free().
TINE_NEVER_NULL void *tine_alloc(size_t count, size_t item_size);
#define TINE_NEW(type) ((type *)tine_alloc(1, sizeof(type)))
// New room is not zeroed.
TINE_NEVER_NULL void *tine_resize(void *items, size_t count, size_t item_size);
// Adds a NUL after the copy.
TINE_NEVER_NULL void *tine_copy_bytes(const void *bytes, size_t size);
// NULL gives NULL.
char *tine_copy(const char *text);
TINE_PRINTF(1, 2) TINE_NEVER_NULL char *tine_format(const char *format, ...);
TINE_PRINTF(1, 0) TINE_NEVER_NULL char *tine_vformat(const char *format, va_list args);

#endif
