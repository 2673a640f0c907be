#include "collect/record/jit.h"

#include "base/os/clock.h"
#include "collect/record/jit_sources.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define WATCH_INTERVAL TINE_MILLISECOND
#define SEARCH_INTERVAL (10 * TINE_MILLISECOND) // While there is no map.
#define CODE_LIMIT ((size_t)64 << 20)           // Stored for one process.
#define REST_PER_WORK 50                        // Holds matching to 2% of a CPU.

typedef TINE_VEC(uint64_t) hit_list;

// The map as the threads that take samples see it.
typedef struct {
    uint64_t inode;
    int fd; // Until it is handed to the reader, and still open after that.
    uint64_t size, modified, stale_size;
    uint64_t last_look;
    tine_jit_growths growths;
    tine_error *refusal;
} watched_map;

struct tine_jit {
    tine_jit_owner owner;

    pthread_mutex_t lock; // For these three.
    watched_map watched;
    hit_list new_hits;
    bool is_closed;

    tine_jit_source map, dump;
    hit_list hits; // By address.
    size_t stored_code;
    uint64_t last_turn, next_match;
    bool has_news, was_dead, has_dropped_code;
};

static void adopt_map(tine_jit *jit, uint64_t inode)
{
    watched_map *map = &jit->watched;
    int fd = -1;
    map->inode = inode;
    tine_error_free(map->refusal);
    if ((map->refusal = tine_jit_owner_open_map(&jit->owner, &fd)))
        return;
    if (map->fd >= 0 && map->fd != jit->map.fd)
        close(map->fd);
    map->fd = fd;
    map->size = map->modified = map->stale_size = map->growths.count = 0;
}

static void look(tine_jit *jit, bool may_reopen)
{
    watched_map *map = &jit->watched;
    uint64_t inode = map->fd < 0 || may_reopen ? tine_jit_owner_map_inode(&jit->owner) : 0;
    if (inode && (inode != map->inode || (map->refusal && may_reopen)))
        adopt_map(jit, inode);
    uint64_t now = tine_clock_now(), before = map->last_look;
    map->last_look = now;
    struct stat info;
    if (map->fd < 0 || fstat(map->fd, &info))
        return;
    uint64_t size = (uint64_t)info.st_size;
    uint64_t modified =
        (uint64_t)info.st_mtim.tv_sec * TINE_SECOND + (uint64_t)info.st_mtim.tv_nsec;
    if (size == map->size && modified == map->modified)
        return;
    if (size < map->size)
        map->growths.count = 0;
    map->size = size;
    map->modified = modified;
    // An earlier process with this pid left it. Python adds to such a file; others empty it.
    if (modified < jit->owner.started) {
        map->stale_size = size;
        map->growths.count = 0;
    } else {
        TINE_PUSH(&map->growths, (tine_jit_growth){size, before ? before + (now - before) / 2 : 0});
    }
}

tine_jit *tine_jit_create(tine_jit_owner owner)
{
    tine_jit *jit = TINE_NEW(tine_jit);
    jit->owner = owner;
    jit->watched.fd = jit->map.fd = jit->dump.fd = -1;
    pthread_mutex_init(&jit->lock, NULL);
    look(jit, false);
    if (jit->watched.stale_size) {
        jit->map.fd = jit->watched.fd;
        tine_jit_map_skip(&jit->map, jit->watched.stale_size);
    }
    return jit;
}

static void close_files(tine_jit *jit)
{
    pthread_mutex_lock(&jit->lock);
    jit->is_closed = true;
    pthread_mutex_unlock(&jit->lock);
    if (jit->watched.fd >= 0 && jit->watched.fd != jit->map.fd)
        close(jit->watched.fd);
    jit->watched.fd = -1;
    tine_error_free(TINE_TAKE(jit->watched.refusal));
    TINE_RELEASE(&jit->watched.growths);
    TINE_RELEASE(&jit->new_hits);
    TINE_RELEASE(&jit->hits);
    tine_jit_source_release(&jit->map);
    tine_jit_source_release(&jit->dump);
    tine_jit_owner_release(&jit->owner);
}

void tine_jit_free(tine_jit *jit)
{
    if (!jit)
        return;
    close_files(jit);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}

void tine_jit_note_hit(tine_jit *jit, uint64_t address)
{
    pthread_mutex_lock(&jit->lock);
    if (!jit->is_closed)
        TINE_PUSH(&jit->new_hits, address);
    pthread_mutex_unlock(&jit->lock);
}

uint64_t tine_jit_watch(tine_jit *jit)
{
    pthread_mutex_lock(&jit->lock);
    uint64_t interval = jit->watched.fd < 0 ? SEARCH_INTERVAL : WATCH_INTERVAL;
    if (!jit->is_closed && tine_clock_now() - jit->watched.last_look >= interval)
        look(jit, false);
    uint64_t size = jit->watched.size;
    pthread_mutex_unlock(&jit->lock);
    return size;
}

void tine_jit_add_dump(tine_jit *jit, int fd)
{
    if (jit->dump.fd >= 0 || jit->is_closed)
        close(fd);
    else
        jit->dump.fd = fd;
}

static int by_address(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void read_news(tine_jit *jit, bool is_final)
{
    size_t known = jit->hits.count, entries = jit->map.entries.count + jit->dump.entries.count;
    pthread_mutex_lock(&jit->lock);
    look(jit, true);
    watched_map *watched = &jit->watched;
    if (jit->map.fd != watched->fd) {
        if (jit->map.fd >= 0)
            close(jit->map.fd);
        jit->map.fd = watched->fd;
        jit->map.rewritten = jit->map.entries.count;
        tine_jit_map_skip(&jit->map, watched->stale_size);
    }
    TINE_AUTO_VEC tine_jit_growths growths = watched->growths;
    watched->growths = (tine_jit_growths){0};
    if (is_final && !growths.count && watched->modified >= jit->owner.started)
        TINE_PUSH(&growths, (tine_jit_growth){watched->size, jit->last_turn});
    TINE_EACH (each, &jit->new_hits)
        TINE_PUSH(&jit->hits, *each);
    jit->new_hits.count = 0;
    pthread_mutex_unlock(&jit->lock);

    if (jit->hits.count != known)
        TINE_SORT(&jit->hits, by_address);
    tine_jit_map_read(&jit->map, &growths, is_final);
    // Records that arrive while it reads are later than any time taken before.
    tine_jit_dump_read(&jit->dump, jit->last_turn, tine_clock_now() + 60 * TINE_SECOND);
    jit->has_news |=
        jit->hits.count != known || jit->map.entries.count + jit->dump.entries.count != entries;
}

static const uint64_t *first_hit_from(const hit_list *hits, uint64_t address)
{
    size_t low = TINE_BISECT(at, 0, hits->count, hits->items[at] < address);
    return low < hits->count ? &hits->items[low] : NULL;
}

static void write_name(tine_jit *jit, tine_jit_source *source, const tine_jit_entry *entry,
                       const tine_jit_turn *turn)
{
    TINE_AUTO_ARENA arena = {0};
    tine_given_name name;
    if (!tine_jit_source_describe(source, entry, &arena, &name))
        return;
    name.module = turn->module;
    name.since = entry->since > turn->origin ? entry->since - turn->origin : 0;
    if (name.code.size + name.lines.size > CODE_LIMIT - jit->stored_code) {
        name.code = name.lines = (tine_bytes){0};
        jit->has_dropped_code = true;
    }
    jit->stored_code += name.code.size + name.lines.size;
    tine_writer_name(turn->writer, &name);
}

static void write_names(tine_jit *jit, tine_jit_source *source, const tine_jit_turn *turn)
{
    TINE_EACH (entry, &source->entries) {
        const uint64_t *first = entry->is_written ? NULL : first_hit_from(&jit->hits, entry->start);
        if (first && *first - entry->start < entry->size) {
            entry->is_written = true;
            write_name(jit, source, entry, turn);
        }
    }
}

static int by_start(const void *left, const void *right)
{
    return TINE_ORDER(((const tine_jit_entry *)left)->start,
                      ((const tine_jit_entry *)right)->start);
}

// Where both files describe an address, the jitdump has the exact time and the code. This reorders
// its entries, so it comes last.
static void drop_hits_in_dump(tine_jit *jit)
{
    TINE_SORT(&jit->dump.entries, by_start);
    size_t kept = 0, next = 0;
    uint64_t covered_to = 0;
    TINE_EACH (each, &jit->hits) {
        for (; next < jit->dump.entries.count && jit->dump.entries.items[next].start <= *each;
             next++) {
            const tine_jit_entry *entry = &jit->dump.entries.items[next];
            covered_to = TINE_MAX(covered_to, entry->start + entry->size);
        }
        if (*each >= covered_to)
            jit->hits.items[kept++] = *each;
    }
    jit->hits.count = kept;
}

TINE_PRINTF(3, 4) static void note(tine_writer *writer, const char *remedy, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    tine_writer_note(writer, &(tine_note){text, remedy});
}

static void explain(const tine_jit *jit, tine_writer *writer)
{
    const char *path = jit->owner.map_path, *remove = "remove that file, and collect again";
    const tine_jit_source *map = &jit->map, *dump = &jit->dump;
    uint32_t pid = jit->owner.pid;
    if (jit->watched.refusal)
        note(writer, remove, "%s was not used: %s", path, jit->watched.refusal->cause);
    else if (jit->watched.stale_size && jit->watched.modified < jit->owner.started)
        note(writer, "", "%s was not used: it is older than process %u", path, pid);
    if (map->bad_count)
        note(writer, "each line must be START SIZE NAME, with both numbers in hexadecimal",
             "%s has lines that were not understood: %" PRIu64 ", the first at byte %" PRIu64, path,
             map->bad_count, map->first_bad);
    if (dump->is_broken || dump->bad_count)
        note(writer, "",
             "the jitdump file of process %u is damaged at byte %" PRIu64
             ", so some of its code has no name",
             pid, dump->bad_count ? dump->first_bad : dump->offset);
    if (map->is_over_limit || dump->is_over_limit)
        note(writer, "restart the process, so that its list of generated code starts afresh",
             "process %u lists over %zu pieces of code, or has a map of over %" PRIu64
             " MB, so some have no name",
             pid, TINE_JIT_ENTRY_LIMIT, TINE_JIT_MAP_LIMIT >> 20);
    if (jit->has_dropped_code)
        note(writer, "",
             "process %u ran over %zu MB of generated code, so some has a name but no lines or "
             "assembly",
             pid, CODE_LIMIT >> 20);
}

bool tine_jit_tend(tine_jit *jit, const tine_jit_turn *turn)
{
    if (jit->is_closed)
        return false;
    // The last samples of a process arrive after its end, so it gets one more turn.
    bool is_final = turn->is_final || jit->was_dead;
    jit->was_dead = !tine_jit_owner_is_alive(&jit->owner);
    uint64_t began = tine_clock_now();
    if (turn->module.index && (is_final || began >= jit->next_match)) {
        read_news(jit, is_final);
        bool has_dump = jit->dump.fd >= 0;
        if (jit->has_news)
            write_names(jit, has_dump ? &jit->dump : &jit->map, turn);
        if (has_dump && is_final) {
            drop_hits_in_dump(jit);
            write_names(jit, &jit->map, turn);
        }
        jit->has_news = false;
        jit->last_turn = began;
        jit->next_match = began + REST_PER_WORK * (tine_clock_now() - began);
    }
    if (is_final && turn->module.index)
        explain(jit, turn->writer);
    if (is_final)
        close_files(jit);
    return !is_final;
}
