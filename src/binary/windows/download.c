// WinHTTP is loaded on first use, since it would slow the start of every command.
#include "binary/download.h"

#include "base/os/windows/api.h"

#include <pthread.h>
#include <winhttp.h>

enum {
    MOST_SENDS = 4
};

// clang-format off
#define FUNCTIONS(ROW) \
    ROW(Open) ROW(SetTimeouts) ROW(CrackUrl) ROW(Connect) ROW(OpenRequest) ROW(SetCredentials) \
    ROW(SendRequest) ROW(ReceiveResponse) ROW(QueryHeaders) ROW(ReadData) ROW(CloseHandle)
// clang-format on
#define DECLARE(name) __typeof__(WinHttp##name) *name;

static struct {
    FUNCTIONS(DECLARE)
    HINTERNET session;
} http;

static void load_library(void)
{
    HMODULE library = LoadLibraryExW(L"winhttp.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    bool is_loaded = library;
#define LOAD(name)                                                                                \
    http.name =                                                                                   \
        library ? (__typeof__(http.name))(void *)GetProcAddress(library, "WinHttp" #name) : NULL; \
    is_loaded &= http.name != NULL;
    FUNCTIONS(LOAD)
    if (is_loaded)
        http.session = http.Open(L"" TINE_DOWNLOAD_AGENT, WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY,
                                 WINHTTP_NO_PROXY_NAME, WINHTTP_NO_PROXY_BYPASS, 0);
    if (http.session)
        http.SetTimeouts(http.session, TINE_CONNECT_SECONDS * 1000, TINE_CONNECT_SECONDS * 1000,
                         TINE_STALL_SECONDS * 1000, TINE_STALL_SECONDS * 1000);
}

static enum tine_file_outcome last_failure(void)
{
    return GetLastError() == ERROR_WINHTTP_TIMEOUT ? TINE_OUTCOME_TIMED_OUT
                                                   : TINE_OUTCOME_UNREACHABLE;
}

// 0 if the answer has no such header. WINHTTP_QUERY_FLAG_NUMBER would give only 32 bits.
static uint64_t header_number(HINTERNET request, DWORD which)
{
    wchar_t text[32];
    DWORD size = sizeof text;
    return http.QueryHeaders(request, which, WINHTTP_HEADER_NAME_BY_INDEX, text, &size,
                             WINHTTP_NO_HEADER_INDEX)
               ? _wcstoui64(text, NULL, 10)
               : 0;
}

// A redirect, or a proxy's challenge, can make WinHTTP ask for the request again.
static bool ask(HINTERNET request)
{
    for (unsigned sends = 1;; sends++) {
        if (http.SendRequest(request, WINHTTP_NO_ADDITIONAL_HEADERS, 0, WINHTTP_NO_REQUEST_DATA, 0,
                             0, 0) &&
            http.ReceiveResponse(request, NULL))
            return true;
        if (GetLastError() != ERROR_WINHTTP_RESEND_REQUEST || sends == MOST_SENDS)
            return false;
    }
}

static enum tine_file_outcome receive(HINTERNET request, tine_download *download)
{
    if (!ask(request))
        return last_failure();
    enum tine_file_outcome outcome =
        tine_download_outcome((unsigned long)header_number(request, WINHTTP_QUERY_STATUS_CODE));
    if (outcome != TINE_OUTCOME_USED)
        return outcome;
    uint64_t total = header_number(request, WINHTTP_QUERY_CONTENT_LENGTH);
    if (total > TINE_DOWNLOAD_LIMIT)
        return TINE_OUTCOME_TOO_LARGE;
    TINE_AUTO_FREE void *piece = tine_alloc(TINE_DOWNLOAD_STEP, 1);
    for (DWORD size = 1; size;) {
        if (!tine_download_may_go_on(download, total))
            return TINE_OUTCOME_TIMED_OUT;
        if (!http.ReadData(request, piece, TINE_DOWNLOAD_STEP, &size))
            return last_failure();
        if (!tine_download_add(download, piece, size))
            return TINE_OUTCOME_TOO_LARGE;
    }
    return download->contents.count < total ? TINE_OUTCOME_UNREACHABLE : TINE_OUTCOME_USED;
}

// The caller frees it.
static wchar_t *copy_part(const wchar_t *part, size_t length)
{
    wchar_t *copy = tine_alloc(length + 1, sizeof *copy);
    return part ? memcpy(copy, part, length * sizeof *copy) : copy;
}

enum tine_file_outcome tine_download_run(tine_download *download)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (!http.session)
        return TINE_OUTCOME_NO_CLIENT;
    // A length with no buffer asks for a pointer into the address.
    URL_COMPONENTS parts = {sizeof parts, .dwHostNameLength = (DWORD)-1,
                            .dwUserNameLength = (DWORD)-1, .dwPasswordLength = (DWORD)-1,
                            .dwUrlPathLength = (DWORD)-1};
    TINE_AUTO_FREE wchar_t *url = tine_wide(download->url);
    if (!http.CrackUrl(url, 0, 0, &parts))
        return TINE_OUTCOME_UNREACHABLE;
    TINE_AUTO_FREE wchar_t *host = copy_part(parts.lpszHostName, parts.dwHostNameLength);
    TINE_AUTO_FREE wchar_t *user = copy_part(parts.lpszUserName, parts.dwUserNameLength);
    TINE_AUTO_FREE wchar_t *password = copy_part(parts.lpszPassword, parts.dwPasswordLength);
    const wchar_t *accepted[] = {L"*/*", NULL}; // Without it a server may send only text.
    HINTERNET connection = http.Connect(http.session, host, parts.nPort, 0), request = NULL;
    if (connection)
        request = http.OpenRequest(
            connection, NULL, parts.lpszUrlPath, NULL, WINHTTP_NO_REFERER, accepted,
            parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0);
    if (request && *user)
        http.SetCredentials(request, WINHTTP_AUTH_TARGET_SERVER, WINHTTP_AUTH_SCHEME_BASIC, user,
                            password, NULL);
    enum tine_file_outcome outcome = request ? receive(request, download) : last_failure();
    if (request)
        http.CloseHandle(request);
    if (connection)
        http.CloseHandle(connection);
    return outcome;
}

char *tine_download_cache(void)
{
    const wchar_t *folder = _wgetenv(L"LOCALAPPDATA");
    return folder && *folder ? tine_narrow(folder) : NULL;
}
