// Stands in front of the program's allocator, whichever that is, and changes nothing that it does.
#include "heap/ledger.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

// clang-format off
#define FUNCTIONS(ROW) \
    ROW(malloc) ROW(calloc) ROW(realloc) ROW(posix_memalign) ROW(aligned_alloc) ROW(memalign) \
    ROW(valloc) ROW(pvalloc) ROW(free)
// clang-format on
#define DECLARE(name) __typeof__(name) *name;
#define FIND(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
static struct {
    FUNCTIONS(DECLARE)
} next;

static bool has_opened;
// What the allocator, the loader or the agent allocates on the way is not the program's.
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

// For dlsym, which may allocate before the allocator is known.
static struct {
    _Alignas(16) char bytes[4096];
    size_t used;
} early;

static void *allocate_early(size_t size)
{
    if (size >= sizeof early.bytes - early.used)
        return NULL;
    void *block = early.bytes + early.used;
    early.used += (size + 16) & ~(size_t)15;
    return block;
}

static bool is_early(const void *block)
{
    return (uintptr_t)block - (uintptr_t)early.bytes < sizeof early.bytes;
}

// Other libraries' constructors run before ours, and allocate. A program has no second thread yet.
__attribute__((noinline)) static void prepare(void)
{
    int saved_errno = errno;
    if (!next.free) {
        FUNCTIONS(FIND)
    }
    if (environ) { // The C library has started.
        has_opened = true;
        tine_ledger_open();
    }
    errno = saved_errno;
}

// False for a call from within another.
static inline bool enter(void)
{
    if (is_inside)
        return false;
    is_inside = true;
    if (!has_opened)
        prepare();
    return true;
}

static inline void *leave(bool has_entered, void *block, size_t size,
                          const tine_agent_caller *caller)
{
    if (has_entered && block)
        tine_ledger_add(block, size, caller);
    is_inside = !has_entered;
    return block;
}

__attribute__((constructor)) static void start(void)
{
    leave(enter(), NULL, 0, NULL);
}

EXPORTED void *malloc(size_t size)
{
    bool has_entered = enter();
    return leave(has_entered, next.free ? next.malloc(size) : allocate_early(size), size,
                 TINE_AGENT_CALLER);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    bool has_entered = enter();
    void *block = next.free ? next.calloc(nmemb, size) : allocate_early(nmemb * size);
    return leave(has_entered, block, nmemb * size, TINE_AGENT_CALLER);
}

EXPORTED void free(void *ptr)
{
    if (!ptr || is_early(ptr))
        return;
    bool has_entered = enter();
    if (has_entered)
        tine_ledger_remove(ptr);
    if (next.free)
        next.free(ptr);
    is_inside = !has_entered;
}

static void *move_early(const char *old, size_t size)
{
    size_t most = old ? (size_t)(early.bytes + sizeof early.bytes - old) : 0;
    void *block = next.free ? next.malloc(size) : allocate_early(size);
    return block && old ? memmove(block, old, size < most ? size : most) : block;
}

// The old block is struck out first, since another thread may get its address at once.
EXPORTED void *realloc(void *ptr, size_t size)
{
    bool has_entered = enter();
    size_t old_size = has_entered && ptr ? tine_ledger_remove(ptr) : SIZE_MAX;
    void *block = !next.free || is_early(ptr) ? move_early(ptr, size) : next.realloc(ptr, size);
    if (!block && size && old_size != SIZE_MAX)
        tine_ledger_add(ptr, old_size, TINE_AGENT_CALLER);
    return leave(has_entered, block, size, TINE_AGENT_CALLER);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    bool has_entered = enter();
    int errnum = next.posix_memalign(memptr, alignment, size);
    leave(has_entered, errnum ? NULL : *memptr, size, TINE_AGENT_CALLER);
    return errnum;
}

#define FORWARD(name, parameters, ...)                                              \
    EXPORTED void *name parameters                                                  \
    {                                                                               \
        bool has_entered = enter();                                                 \
        return leave(has_entered, next.name(__VA_ARGS__), size, TINE_AGENT_CALLER); \
    }
FORWARD(aligned_alloc, (size_t alignment, size_t size), alignment, size)
FORWARD(memalign, (size_t alignment, size_t size), alignment, size)
FORWARD(valloc, (size_t size), size)
FORWARD(pvalloc, (size_t size), size)

// AddressSanitizer refuses to start behind a preloaded library, unless it is told this.
const char *sanitizer_options(void) __asm__("__asan_default_options");
EXPORTED const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}
