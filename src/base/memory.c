#include "base/memory.h"

#include "base/os/pages.h"

#include <string.h>

static void (*exhaustion_handler)(void);

void tine_memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void tine_memory_exhausted(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

static void *require(void *memory)
{
    if (!memory)
        tine_memory_exhausted();
    return memory;
}

static void *prepare(void *memory, size_t size)
{
    enum {
        LARGE = 4 << 20
    };
    if (size >= LARGE)
        tine_pages_prefer_large(memory, size);
    return memory;
}

void *tine_alloc(size_t count, size_t item_size)
{
    return prepare(require(calloc(count ? count : 1, item_size)), count * item_size);
}

void *tine_resize(void *items, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        tine_memory_exhausted();
    return prepare(require(realloc(items, size ? size : 1)), size);
}

void *tine_copy_bytes(const void *bytes, size_t size)
{
    char *copy = tine_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *tine_copy(const char *text)
{
    return text ? tine_copy_bytes(text, strlen(text)) : NULL;
}

char *tine_vformat(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        tine_memory_exhausted();
    return text;
}

char *tine_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = tine_vformat(format, args);
    va_end(args);
    return text;
}
