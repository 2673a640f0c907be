// Fetching from a symbol server. The build links one system's HTTP library, which sees to HTTPS,
// proxies and redirects.
#ifndef TINE_BINARY_DOWNLOAD_H
#define TINE_BINARY_DOWNLOAD_H

#include "base/buffer.h"
#include "base/progress.h"
#include "binary/provenance.h"

#define TINE_DOWNLOAD_LIMIT ((size_t)4 << 30)
// Some servers answer only a client that names itself so.
#define TINE_DOWNLOAD_AGENT "Microsoft-Symbol-Server/10.0.0.0 tine/" TINE_VERSION

enum {
    TINE_CONNECT_SECONDS = 10,
    TINE_STALL_SECONDS = 30,
    TINE_DOWNLOAD_STEP = 256 << 10, // The most that is added at once.
};

typedef struct {
    const char *url, *activity;
    tine_progress *progress;
    tine_buffer contents; // For the caller to release.
    bool is_too_large;
} tine_download;

// Gives TINE_OUTCOME_USED, _MISSING, _TOO_LARGE, _UNREACHABLE, _TIMED_OUT (if cancelled too) or
// _NO_CLIENT.
enum tine_file_outcome tine_download_run(tine_download *download);

// This user's folder for files that can be fetched again, for the caller to free; else NULL.
char *tine_download_cache(void);

// The outcome of an answer with that HTTP status. Some hosts call what they lack forbidden.
static inline enum tine_file_outcome tine_download_outcome(unsigned long status)
{
    return status == 200                                     ? TINE_OUTCOME_USED
           : status == 403 || status == 404 || status == 410 ? TINE_OUTCOME_MISSING
                                                             : TINE_OUTCOME_UNREACHABLE;
}

// False if that would pass the limit.
static inline bool tine_download_add(tine_download *download, const void *data, size_t size)
{
    tine_buffer *to = &download->contents;
    download->is_too_large |= size > TINE_DOWNLOAD_LIMIT - to->count;
    if (download->is_too_large)
        return false;
    // Doubling from a power of two ends at the limit, and not at up to twice that.
    if (!to->items)
        TINE_RESERVE(to, TINE_DOWNLOAD_STEP);
    tine_buffer_append(to, data, size);
    return true;
}

static inline bool tine_download_may_go_on(tine_download *download, uint64_t total)
{
    TINE_AUTO(tine_error)
    stop = tine_progress_step(download->progress, download->activity, download->contents.count,
                              total >= download->contents.count ? total : 0);
    return !stop;
}

#endif
