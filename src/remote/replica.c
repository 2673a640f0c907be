#include "remote/replica.h"

#include "binary/archive.h"
#include "trace/manifest.h"
#include "trace/result_dir.h"

enum {
    SYMBOLS_LIMIT = 1 << 30
};

void tine_replica_init(tine_replica *replica, const char *dir, const char *host,
                       const tine_finalize_options *options)
{
    *replica = (tine_replica){dir, host, tine_log_make(options->progress), .options = *options};
    replica->options.progress = &replica->log.progress;
    replica->fetch = tine_fetch_new(dir, &replica->options);
}

static tine_error *store(const tine_replica *replica, const char *name, tine_bytes contents)
{
    TINE_AUTO_FREE char *path = tine_path_join(replica->dir, name);
    return tine_file_replace(path, contents);
}

static tine_error *begin(tine_replica *replica, tine_bytes json)
{
    TINE_AUTO(tine_manifest) manifest = NULL;
    TINE_AUTO_FREE char *path = tine_path_join(replica->dir, TINE_TRACE_FILE);
    tine_error *err;
    if ((err = tine_manifest_parse(json, &manifest)) ||
        (err = tine_appender_create(path, &replica->trace)))
        return err;
    replica->has_begun = true;
    tine_log_open(&replica->log, replica->dir);
    tine_log_write(&replica->log, "collector %s, through ssh on %s: %s", manifest->collector,
                   replica->host, manifest->collector_reason);
    return store(replica, TINE_MANIFEST_FILE, json);
}

static tine_error *end(tine_replica *replica)
{
    replica->has_ended = true;
    tine_appender_free(TINE_TAKE(replica->trace));
    return replica->symbols.count
               ? store(replica, TINE_SYMBOLS_FILE, tine_buffer_bytes(&replica->symbols))
               : NULL;
}

tine_error *tine_replica_take(tine_replica *replica, const tine_message *message)
{
    tine_bytes body = message->body;
    switch (message->type) {
    case TINE_MESSAGE_NOTICE:
        tine_progress_notice(&replica->log.progress, "%.*s", (int)body.size, body.data);
        return NULL;
    case TINE_MESSAGE_MANIFEST:
        if (replica->has_begun || replica->has_ended)
            break;
        return begin(replica, body);
    case TINE_MESSAGE_TRACE:
        if (!replica->trace)
            break;
        return tine_appender_write(replica->trace, body);
    case TINE_MESSAGE_SYMBOLS:
        if (!replica->trace || replica->symbols.count > SYMBOLS_LIMIT)
            break;
        tine_buffer_append(&replica->symbols, body.data, body.size);
        return NULL;
    case TINE_MESSAGE_END:
        if (replica->has_ended || !tine_conclusion_get(body, &replica->conclusion))
            break;
        return end(replica);
    default:
        if (tine_fetch_take(replica->fetch, message))
            return NULL;
    }
    return tine_error_new(TINE_CORRUPT, "a message of type %d makes no sense", message->type);
}

void tine_replica_close(tine_replica *replica)
{
    tine_appender_free(TINE_TAKE(replica->trace));
    tine_fetch_free(TINE_TAKE(replica->fetch));
}

void tine_replica_discard(tine_replica *replica)
{
    static const char *const names[] = {TINE_MANIFEST_FILE, TINE_TRACE_FILE, TINE_SYMBOLS_FILE,
                                        TINE_LOG_FILE};
    tine_replica_close(replica);
    tine_log_close(&replica->log);
    if (!replica->has_begun) // Any files are then another collection's, which got here first.
        return;
    for (size_t i = 0; i < TINE_COUNT(names); i++) {
        TINE_AUTO_FREE char *path = tine_path_join(replica->dir, names[i]);
        tine_error_free(tine_file_remove(path));
    }
    TINE_AUTO_FREE char *archive = tine_path_join(replica->dir, TINE_ARCHIVE);
    tine_error_free(tine_folder_remove(archive));
}

void tine_replica_release(tine_replica *replica)
{
    tine_replica_close(replica);
    tine_log_close(&replica->log);
    TINE_RELEASE(&replica->symbols);
    tine_error_free(replica->conclusion.failure);
}
