#include "binary/linux/kallsyms.h"

#include "base/os/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define KALLSYMS "/proc/kallsyms"

enum {
    TEXT_LIMIT = 512 << 20,
    // The list gives no sizes. Code further than this from any name is not in it.
    FUNCTION_LIMIT = 256 << 10,
};

typedef struct {
    size_t start, next; // Of this line and the one after.
    uint64_t address;
    char type;
    tine_bytes name;
} entry;

// The line that holds byte `at`: "ADDRESS TYPE NAME", and for a module a tab and its name.
static entry entry_at(tine_bytes text, size_t at)
{
    const uint8_t *before = memrchr(text.data, '\n', at);
    const uint8_t *end = memchr(text.data + at, '\n', text.size - at);
    const uint8_t *p = before ? before + 1 : text.data;
    entry e = {.start = (size_t)(p - text.data),
               .next = end ? (size_t)(end - text.data) + 1 : text.size};
    end = end ? end : text.data + text.size;
    for (; p < end && *p != ' '; p++)
        e.address = e.address << 4 | (uint64_t)((*p + (*p > '9' ? 9 : 0)) & 15);
    if (end - p > 3) {
        const uint8_t *tab = memchr(p + 3, '\t', (size_t)(end - p - 3));
        e.type = (char)p[1];
        e.name = (tine_bytes){p + 3, (size_t)((tab ? tab : end) - p - 3)};
    }
    return e;
}

static bool is_named(const entry *e, const char *name)
{
    return e->name.size == strlen(name) && memcmp(e->name.data, name, e->name.size) == 0;
}

// Lower is better; UINT_MAX for what is not a function.
static unsigned rank_alias(const entry *e)
{
    if (!e->name.size || !strchr("tTwW", e->type) || is_named(e, "_etext") ||
        is_named(e, "_einittext"))
        return ~0u;
    unsigned underscores = 0;
    while (underscores < e->name.size && underscores < 8 && e->name.data[underscores] == '_')
        underscores++;
    return underscores * 2 + (e->type != 'T');
}

static bool find_in(tine_bytes text, uint64_t address, tine_bytes *name, tine_extent *extent)
{
    size_t low = 0, high = text.size;
    while (low < high) {
        entry e = entry_at(text, low + (high - low) / 2);
        if (e.address <= address)
            low = e.next;
        else
            high = e.start;
    }
    if (!low)
        return false;
    entry best = entry_at(text, low - 1);
    for (entry e = best; e.start && (e = entry_at(text, e.start - 1)).address == best.address;)
        best = rank_alias(&e) < rank_alias(&best) ? e : best;
    if (rank_alias(&best) == ~0u || address - best.address >= FUNCTION_LIMIT)
        return false;
    uint64_t size = low < text.size ? entry_at(text, low).address - best.address : FUNCTION_LIMIT;
    *name = best.name;
    *extent = (tine_extent){best.address, best.address + TINE_MIN(size, FUNCTION_LIMIT)};
    return true;
}

static uint64_t last_address(tine_bytes text)
{
    return text.size ? entry_at(text, text.size - 1).address : 0;
}

bool tine_kallsyms_find(const tine_kallsyms *list, uint64_t address, tine_bytes *name,
                        tine_extent *extent)
{
    // The core may have been read only in part, so nothing is known past its last line.
    return (address < last_address(list->core) && find_in(list->core, address, name, extent)) ||
           find_in(tine_buffer_bytes(&list->modules), address, name, extent);
}

static int by_address(const void *left, const void *right)
{
    return TINE_ORDER(((const entry *)left)->address, ((const entry *)right)->address);
}

// Modules keep these: Arm's marks of code and data, such as $x, and local labels.
static bool is_assemblers_own(const entry *e)
{
    return e->name.size >= 2 && (e->name.data[0] == '$' || memcmp(e->name.data, ".L", 2) == 0);
}

// The kernel's own symbols come first and in order. Those of modules follow, in any order.
void tine_kallsyms_adopt(tine_kallsyms *list, tine_buffer *text)
{
    tine_bytes all = tine_buffer_bytes(text);
    list->text = *text;
    *text = (tine_buffer){0};
    const uint8_t *tab = all.size ? memchr(all.data, '\t', all.size) : NULL;
    list->core = (tine_bytes){all.data, tab ? entry_at(all, tab - all.data).start : all.size};
    TINE_AUTO_VEC TINE_VEC(entry) rest = {0};
    for (size_t at = list->core.size; at < all.size; at = rest.items[rest.count - 1].next)
        TINE_PUSH(&rest, entry_at(all, at));
    TINE_SORT(&rest, by_address);
    TINE_EACH (e, &rest)
        if (!is_assemblers_own(e))
            tine_buffer_append(&list->modules, all.data + e->start, e->next - e->start);
}

// The kernel formats each line as it is read, which takes 40 ms or more for the whole list. So
// this stops at the first line past `last`, or at once if the addresses are hidden.
static bool read_through(uint64_t last, tine_buffer *text)
{
    int fd = open(KALLSYMS, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got = 1;
    for (bool is_enough = false; !is_enough && got > 0 && text->count < TEXT_LIMIT;) {
        TINE_RESERVE(text, 1 << 16);
        got = read(fd, text->items + text->count, 1 << 16);
        text->count += got > 0 ? (size_t)got : 0;
        const uint8_t *end = memrchr(text->items, '\n', text->count);
        entry e = end ? entry_at(tine_buffer_bytes(text), end - text->items) : (entry){0};
        bool is_core = end && e.name.size && e.name.data[e.name.size] != '\t';
        is_enough = is_core && (e.type | 0x20) == 't' && (!e.address || e.address > last);
    }
    close(fd);
    while (text->count && text->items[text->count - 1] != '\n')
        text->count--;
    return true;
}

static bool is_own_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

// NULL unless the cache is this user's own: under sudo, HOME may be another's.
static char *cache_path(void)
{
    const char *set = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool is_set = set && *set == '/';
    if (!is_set && !(home && is_own_folder(home)))
        return NULL;
    TINE_AUTO_FREE char *caches = is_set ? tine_copy(set) : tine_path_join(home, ".cache");
    TINE_AUTO_FREE char *folder = tine_path_join(caches, "tine");
    mkdir(caches, 0700);
    if (is_own_folder(caches))
        mkdir(folder, 0700);
    return is_own_folder(folder) ? tine_path_join(folder, "kallsyms") : NULL;
}

// The cache is the boot id on a line, then as much of the core as any finalization has needed.
static bool read_cache(tine_kallsyms *list, const char *path, tine_bytes boot_id)
{
    tine_error_free(path ? tine_file_map(path, &list->cache) : NULL);
    tine_bytes cache = list->cache;
    if (!boot_id.size || cache.size <= boot_id.size + 1 || cache.data[boot_id.size] != '\n' ||
        cache.data[cache.size - 1] != '\n' || memcmp(cache.data, boot_id.data, boot_id.size) != 0)
        return false;
    list->core = (tine_bytes){cache.data + boot_id.size + 1, cache.size - boot_id.size - 1};
    return true;
}

// mkostemp() leaves the file to its owner alone, as kernel addresses must be.
static void write_cache(const char *path, tine_bytes boot_id, tine_bytes core)
{
    TINE_AUTO_FREE char *draft = tine_format("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return;
    bool is_whole = write(fd, boot_id.data, boot_id.size) == (ssize_t)boot_id.size &&
                    write(fd, "\n", 1) == 1 &&
                    write(fd, core.data, core.size) == (ssize_t)core.size;
    // Renaming over a file would make ext4 write the new one out first.
    if (close(fd) != 0 || !is_whole || (unlink(path), rename(draft, path)) != 0)
        unlink(draft);
}

static bool is_this_boot(tine_bytes boot_id)
{
    TINE_AUTO_BUFFER now = {0};
    tine_error_free(tine_file_read("/proc/sys/kernel/random/boot_id", 4096, &now));
    return boot_id.size && now.count == boot_id.size + 1 &&
           memcmp(now.items, boot_id.data, boot_id.size) == 0;
}

// Only x86-64 puts every module above the core, so that a low address proves none is needed.
static bool has_modules_above(void)
{
#ifdef __x86_64__
    return true;
#else
    return false;
#endif
}

enum tine_name_status tine_kallsyms_read(tine_kallsyms *list, tine_bytes boot_id, uint64_t last,
                                         tine_places *places, tine_arena *arena)
{
    last = last && has_modules_above() ? last : UINT64_MAX;
    TINE_AUTO_FREE char *cache = cache_path();
    bool is_cached = read_cache(list, cache, boot_id), is_running = is_this_boot(boot_id);
    if (is_cached && (!is_running || last < last_address(list->core))) {
        TINE_PUSH(places, (tine_place){.path = tine_arena_copy(arena, cache)});
        return TINE_NAMES_KERNEL;
    }
    size_t cached_size = list->core.size;
    list->core = (tine_bytes){0};
    if (!is_running) {
        TINE_PUSH(places, (tine_place){KALLSYMS, TINE_ROLE_BINARY, TINE_OUTCOME_OTHER_BUILD});
        return TINE_NAMES_OTHER_BOOT;
    }
    TINE_AUTO_BUFFER text = {0};
    if (!read_through(last, &text) || !last_address(tine_buffer_bytes(&text))) {
        TINE_PUSH(places, (tine_place){KALLSYMS, TINE_ROLE_BINARY, TINE_OUTCOME_UNREADABLE});
        return TINE_NAMES_HIDDEN;
    }
    tine_kallsyms_adopt(list, &text);
    if (cache && list->core.size > cached_size)
        write_cache(cache, boot_id, list->core);
    TINE_PUSH(places, (tine_place){.path = KALLSYMS});
    return TINE_NAMES_KERNEL;
}

void tine_kallsyms_release(tine_kallsyms *list)
{
    TINE_RELEASE(&list->modules);
    TINE_RELEASE(&list->text);
    tine_file_unmap(&list->cache);
    list->core = (tine_bytes){0};
}
