// libcurl is loaded on first use: with its TLS library it would slow the start of every command.
#include "binary/download.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>

// clang-format off
#define FUNCTIONS(ROW) \
    ROW(global_init) ROW(easy_init) ROW(easy_setopt) ROW(easy_perform) ROW(easy_getinfo) \
    ROW(easy_cleanup)
// clang-format on
#define DECLARE(name) __typeof__(curl_##name) *name;

static struct {
    FUNCTIONS(DECLARE)
    bool is_loaded;
} curl;

static void load_library(void)
{
    // Debian names its builds for their TLS library, and libdebuginfod brings the second.
    void *handle = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    handle = handle ? handle : dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
    curl.is_loaded = handle;
#define LOAD(name)                                                                   \
    curl.name = handle ? (__typeof__(curl.name))dlsym(handle, "curl_" #name) : NULL; \
    curl.is_loaded &= curl.name != NULL;
    FUNCTIONS(LOAD)
    curl.is_loaded = curl.is_loaded && curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static size_t on_data(char *data, size_t size, size_t count, void *download)
{
    return tine_download_add(download, data, size * count) ? size * count : 0;
}

static int on_progress(void *download, curl_off_t total, curl_off_t done, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)done, (void)to_send, (void)sent;
    return !tine_download_may_go_on(download, (uint64_t)TINE_MAX(total, 0));
}

enum tine_file_outcome tine_download_run(tine_download *download)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    CURL *client = curl.is_loaded ? curl.easy_init() : NULL;
    if (!client)
        return TINE_OUTCOME_NO_CLIENT;
    // A redirect may not leave HTTPS, which is Windows' rule too.
    bool is_secure = strncasecmp(download->url, "https", 5) == 0;
    curl.easy_setopt(client, CURLOPT_URL, download->url);
    curl.easy_setopt(client, CURLOPT_USERAGENT, TINE_DOWNLOAD_AGENT);
    curl.easy_setopt(client, CURLOPT_FOLLOWLOCATION, 1L);
    curl.easy_setopt(client, CURLOPT_MAXREDIRS, 10L);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl.easy_setopt(client, CURLOPT_REDIR_PROTOCOLS_STR, is_secure ? "https" : "http,https");
#else
    curl.easy_setopt(client, CURLOPT_REDIR_PROTOCOLS,
                     (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
#endif
    // The curl program reads this variable, and the library does not.
    if (getenv("CURL_CA_BUNDLE"))
        curl.easy_setopt(client, CURLOPT_CAINFO, getenv("CURL_CA_BUNDLE"));
    curl.easy_setopt(client, CURLOPT_ACCEPT_ENCODING, "");
    curl.easy_setopt(client, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(client, CURLOPT_CONNECTTIMEOUT, (long)TINE_CONNECT_SECONDS);
    curl.easy_setopt(client, CURLOPT_LOW_SPEED_LIMIT, 100L);
    curl.easy_setopt(client, CURLOPT_LOW_SPEED_TIME, (long)TINE_STALL_SECONDS);
    curl.easy_setopt(client, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)TINE_DOWNLOAD_LIMIT);
    curl.easy_setopt(client, CURLOPT_WRITEFUNCTION, on_data);
    curl.easy_setopt(client, CURLOPT_WRITEDATA, download);
    curl.easy_setopt(client, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl.easy_setopt(client, CURLOPT_XFERINFODATA, download);
    curl.easy_setopt(client, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = curl.easy_perform(client);
    long status = 0;
    curl.easy_getinfo(client, CURLINFO_RESPONSE_CODE, &status);
    curl.easy_cleanup(client);
    if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_ABORTED_BY_CALLBACK)
        return TINE_OUTCOME_TIMED_OUT;
    enum tine_file_outcome outcome = tine_download_outcome((unsigned long)status);
    if (code == CURLE_FILESIZE_EXCEEDED || download->is_too_large)
        return outcome == TINE_OUTCOME_USED ? TINE_OUTCOME_TOO_LARGE : outcome;
    return code == CURLE_OK ? outcome : TINE_OUTCOME_UNREACHABLE;
}

char *tine_download_cache(void)
{
    const char *set = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    return set && *set == '/' ? tine_copy(set)
           : home && *home    ? tine_format("%s/.cache", home)
                              : NULL;
}
