// Runs `tine collect-caller`. Of its output, lines that start with @ are answers, and the rest are
// its messages.
#include "api/session.h"

#include "api/exported.h"
#include "api/process.h"
#include "channel/system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LINE = 4200
};

static struct {
    uint32_t owner; // The process that started it; 0 if none runs.
    tine_own_collector collector;
    char error[LONGEST_LINE], result[LONGEST_LINE];
} session;

static int fail(const char *text)
{
    snprintf(session.error, sizeof session.error, "%s", text);
    return -1;
}

static bool read_line(char line[LONGEST_LINE])
{
    size_t size = 0;
    char byte = 0;
    while (byte != '\n' && tine_process_read(&session.collector, &byte))
        if (size + 1 < LONGEST_LINE && byte != '\n' && byte != '\r')
            line[size++] = byte;
    line[size] = '\0';
    return byte == '\n';
}

static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

// An error and its remedy are tine's last words, so each error replaces what came before.
static void keep_message(const char *line)
{
    const char *cause = after(line, "tine: error: "), *rest = after(line, "tine: ");
    size_t used = cause ? 0 : strlen(session.error);
    rest = cause ? cause : rest ? rest : line;
    snprintf(session.error + used, sizeof session.error - used, "%s%s", used ? "; " : "",
             rest + strspn(rest, " "));
}

// Reads up to the answer `wanted`, which gives the result's path.
static int await(const char *wanted, bool *is_sampled, size_t event_count)
{
    *session.error = '\0';
    for (char line[LONGEST_LINE]; read_line(line);) {
        const char *path = after(line, wanted), *event = after(line, "@sampling ");
        if (path) {
            snprintf(session.result, sizeof session.result, "%s", path);
            *session.error = '\0';
            return 0;
        }
        if (event && strtoul(event, NULL, 10) < event_count)
            is_sampled[strtoul(event, NULL, 10)] = true;
        else if (*line != '@')
            keep_message(line);
    }
    return *session.error ? -1 : fail("tine ended without an answer; it may have been killed");
}

static int launch(const char *analysis, const char *result, const char *const *options)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%u", (unsigned)tine_process_self());
    const char *const first[] = {"tine",
                                 "collect-caller",
                                 analysis ? analysis : "hotspots",
                                 "-target-pid",
                                 pid,
                                 "-r",
                                 result && *result ? result : "r@@@{at}"};
    size_t count = 0;
    while (options && options[count])
        count++;
    const char **arguments = calloc(sizeof first / sizeof *first + count + 1, sizeof *arguments);
    int errnum = ENOMEM;
    if (arguments) {
        memcpy(arguments, first, sizeof first);
        if (count)
            memcpy(arguments + sizeof first / sizeof *first, options, count * sizeof *options);
        errnum = tine_process_launch(arguments, &session.collector);
        free(arguments);
    }
    if (!errnum)
        return 0;
    snprintf(session.error, sizeof session.error, "cannot run tine: %s%s", strerror(errnum),
             errnum == ENOENT ? "; put it on the PATH, or give its path in TINE_PROGRAM" : "");
    return -1;
}

static int start(const char *analysis, const char *result, const char *const *options,
                 bool *is_sampled, size_t event_count)
{
    if (session.owner == tine_process_self())
        return fail("this program has started a collection already; stop that one first");
    if (session.owner)
        tine_process_release(&session.collector); // It came with a fork.
    session.owner = 0;
    *session.result = '\0';
    if (launch(analysis, result, options) != 0)
        return -1;
    int status = await("@started ", is_sampled, event_count);
    if (status == 0 && !tine_agent_connect_to(session.collector.pid)) {
        tine_process_stop(&session.collector);
        status = fail("cannot reach the memory that tine shares with this program, which takes "
                      "/proc and 130 MB of address space");
    }
    if (status == 0)
        session.owner = tine_process_self();
    else
        tine_process_release(&session.collector);
    return status;
}

static int stop(void)
{
    if (session.owner != tine_process_self())
        return fail("this process has started no collection");
    tine_agent_order(TINE_ORDER_DETACH);
    int status = await("@finished ", NULL, 0);
    tine_process_release(&session.collector);
    session.owner = 0;
    tine_agent_connect(); // A collection that launched the program gets its marks again.
    return status;
}

// Holds the pid, so that a fork does not inherit another thread's turn.
static uint32_t turn;

static void take_turn(void)
{
    uint32_t self = tine_process_self();
    while (__atomic_exchange_n(&turn, self, __ATOMIC_ACQUIRE) == self)
        tine_agent_system_nap();
}

static int end_turn(int status)
{
    __atomic_store_n(&turn, 0, __ATOMIC_RELEASE);
    return status;
}

int tine_session_start(const char *analysis, const char *result, const char *const *options,
                       bool *is_sampled, size_t event_count)
{
    take_turn();
    return end_turn(start(analysis, result, options, is_sampled, event_count));
}

int tine_start(const char *analysis, const char *result, const char *const *options)
{
    return tine_session_start(analysis, result, options, NULL, 0);
}

int tine_stop(void)
{
    take_turn();
    return end_turn(stop());
}

// If another thread is in the middle of a start or a stop, tine finishes by itself.
__attribute__((destructor)) static void stop_at_exit(void)
{
    if (session.owner && !__atomic_load_n(&turn, __ATOMIC_ACQUIRE))
        tine_stop();
}

const char *tine_last_error(void)
{
    return session.error;
}

const char *tine_last_result(void)
{
    return session.result;
}
