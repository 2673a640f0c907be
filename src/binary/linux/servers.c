#include "binary/linux/servers.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 60, // For all the requests of one finalization.
    ID_LIMIT = 64,
};

// clang-format off
#define FUNCTIONS(ROW) \
    ROW(begin) ROW(end) ROW(find_debuginfo) ROW(find_executable) ROW(set_progressfn) \
    ROW(set_user_data) ROW(get_user_data)
// clang-format on
#define DECLARE(name) __typeof__(debuginfod_##name) *name;

static struct {
    FUNCTIONS(DECLARE)
    bool is_loaded;
} library;

static void load_library(void)
{
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW | RTLD_LOCAL);
    library.is_loaded = handle;
#define LOAD(name)                                                                               \
    library.name = handle ? (__typeof__(library.name))dlsym(handle, "debuginfod_" #name) : NULL; \
    library.is_loaded &= library.name != NULL;
    FUNCTIONS(LOAD)
}

const char *tine_servers_named(const tine_finder *finder)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    return tine_finder_settings(finder)->use_servers && urls && urls[strspn(urls, " ")] ? urls
                                                                                        : NULL;
}

typedef struct {
    tine_progress *progress;
    const char *activity;
    uint64_t deadline;
    bool was_asked, gave_up;
} transfer;

// libdebuginfod's own setting limits each file, and 0 lifts it. Here it limits the sum too.
static uint64_t deadline_of(tine_finder *finder)
{
    const char *setting = getenv(DEBUGINFOD_MAXTIME_ENV_VAR);
    uint64_t seconds = DEFAULT_SECONDS;
    if (setting && tine_text_to_integer(setting, &seconds) && (!seconds || seconds > UINT32_MAX))
        return UINT64_MAX;
    return tine_finder_first_request(finder) + seconds * TINE_SECOND;
}

static int on_progress(debuginfod_client *client, long done, long total)
{
    transfer *t = library.get_user_data(client);
    TINE_AUTO(tine_error)
    stop = tine_progress_step(t->progress, t->activity, TINE_MAX(done, 0),
                              total >= done ? TINE_MAX(total, 0) : 0);
    t->was_asked = true;
    t->gave_up = stop || tine_clock_now() > t->deadline;
    return t->gave_up;
}

// Where libdebuginfod keeps its files, for the caller to free.
static char *cache_folder(void)
{
    const char *set = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (set)
        return tine_copy(set);
    TINE_AUTO_FREE char *old = tine_format("%s/.debuginfod_client_cache", home ? home : "");
    if (tine_file_examine(old).kind != TINE_FILE_MISSING)
        return TINE_TAKE(old);
    return caches && *caches ? tine_path_join(caches, "debuginfod_client")
                             : tine_format("%s/.cache/debuginfod_client", home ? home : "");
}

// libdebuginfod takes a transfer that was broken off for a file that no server has, and leaves an
// empty file so as not to ask again for ten minutes. That would defeat the user's next try.
static void forget_miss(enum tine_file_role role, tine_bytes build_id)
{
    TINE_AUTO_FREE char *cache = cache_folder();
    TINE_AUTO_BUFFER path = {0};
    tine_buffer_printf(&path, "%s/", cache);
    tine_text_hex(&path, build_id);
    tine_buffer_puts(&path, role == TINE_ROLE_BINARY ? "/executable" : "/debuginfo");
    tine_file_info info = tine_file_examine(tine_buffer_string(&path));
    if (info.kind == TINE_FILE_REGULAR && !info.size)
        unlink(tine_buffer_string(&path));
}

enum tine_file_outcome tine_servers_fetch(tine_finder *finder, enum tine_file_role role,
                                          tine_bytes build_id, const char *name, char **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    debuginfod_client *client = library.is_loaded ? library.begin() : NULL;
    if (!client)
        return TINE_OUTCOME_NO_CLIENT;
    TINE_AUTO_FREE char *activity = tine_format("Downloading symbols for %s", name);
    transfer t = {tine_finder_settings(finder)->progress, activity,
                  .deadline = deadline_of(finder)};
    library.set_user_data(client, &t);
    library.set_progressfn(client, on_progress);
    int fd = (role == TINE_ROLE_BINARY ? library.find_executable : library.find_debuginfo)(
        client, build_id.data, (int)TINE_MIN(build_id.size, ID_LIMIT), out);
    library.end(client);
    if (fd >= 0) {
        close(fd);
        return TINE_OUTCOME_USED;
    }
    // The library may have met the same limit before it asked on_progress().
    if (t.gave_up || fd == -ETIME || fd == -ETIMEDOUT ||
        (t.was_asked && tine_clock_now() > t.deadline)) {
        forget_miss(role, build_id);
        return TINE_OUTCOME_TIMED_OUT;
    }
    return fd == -ENOENT  ? TINE_OUTCOME_MISSING
           : fd == -EFBIG ? TINE_OUTCOME_TOO_LARGE
                          : TINE_OUTCOME_UNREACHABLE;
}
