#include "remote/link.h"

#include "remote/stages.h"
#include "remote/system.h"

#include <pthread.h>

enum {
    LINE_LIMIT = 4096,
    SAID_LIMIT = 64 << 10
};

struct tine_link {
    const tine_address *address;
    tine_progress *progress;
    tine_piped *ssh;
    tine_buffer errors; // The line that is not yet whole.
    tine_buffer said;   // The latest of those that are.

    pthread_t sender;
    pthread_mutex_t lock; // For the rest.
    pthread_cond_t wake;
    tine_buffer waiting;
    bool pulses, is_hung_up;
};

// False after the last of them.
static bool await_bytes(tine_link *link, tine_buffer *to)
{
    uint64_t due = tine_clock_wall() + TINE_PULSE_INTERVAL;
    struct timespec deadline = {(time_t)(due / TINE_SECOND), (long)(due % TINE_SECOND)};
    pthread_mutex_lock(&link->lock);
    if (!link->waiting.count && !link->is_hung_up)
        pthread_cond_timedwait(&link->wake, &link->lock, &deadline);
    if (!link->waiting.count && link->pulses)
        tine_message_put(&link->waiting, TINE_MESSAGE_PULSE, (tine_bytes){0});
    *to = link->waiting;
    link->waiting = (tine_buffer){0};
    bool goes_on = !link->is_hung_up;
    pthread_mutex_unlock(&link->lock);
    return goes_on;
}

static void *send_all(void *context)
{
    tine_link *link = context;
    for (bool goes_on = true; goes_on;) {
        TINE_AUTO_BUFFER bytes = {0};
        goes_on = await_bytes(link, &bytes);
        goes_on &= tine_piped_write(link->ssh, tine_buffer_bytes(&bytes));
    }
    tine_piped_close_input(link->ssh);
    return NULL;
}

tine_error *tine_link_open(const tine_address *address, unsigned connect_seconds,
                           tine_progress *progress, tine_link **out)
{
    TINE_AUTO_FREE char *timeout = tine_format("-oConnectTimeout=%u", connect_seconds);
    TINE_AUTO_FREE char *port = tine_format("-p%u", address->port);
    // These overrule only what would take the session for another use.
    const char *const options[] = {"ssh", "-T", "-oClearAllForwardings=yes", "-oRemoteCommand=none",
                                   timeout};
    TINE_AUTO_VEC tine_choices words = {0};
    for (size_t i = 0; i < TINE_COUNT(options); i++)
        TINE_PUSH(&words, options[i]);
    if (address->port)
        TINE_PUSH(&words, port);
    TINE_PUSH(&words, address->destination);
    TINE_PUSH(&words, "exec sh"); // The one line that the login shell, of whatever kind, must read.
    TINE_PUSH(&words, NULL);
    tine_piped *ssh = NULL;
    tine_error *err = tine_piped_start(words.items, &ssh);
    if (err)
        return tine_error_remedy(err, "install the OpenSSH client, and put its ssh on PATH");

    tine_link *link = *out = TINE_NEW(tine_link);
    *link = (tine_link){.address = address, .progress = progress, .ssh = ssh};
    pthread_mutex_init(&link->lock, NULL);
    pthread_cond_init(&link->wake, NULL);
    if (pthread_create(&link->sender, NULL, send_all, link) != 0)
        tine_memory_exhausted();
    return NULL;
}

void tine_link_free(tine_link *link)
{
    if (!link)
        return;
    tine_link_hang_up(link);
    tine_piped_end(link->ssh);
    pthread_join(link->sender, NULL);
    tine_piped_free(link->ssh);
    pthread_cond_destroy(&link->wake);
    pthread_mutex_destroy(&link->lock);
    TINE_RELEASE(&link->errors);
    TINE_RELEASE(&link->said);
    TINE_RELEASE(&link->waiting);
    free(link);
}

void tine_link_send(tine_link *link, tine_bytes bytes)
{
    if (!bytes.size)
        return;
    pthread_mutex_lock(&link->lock);
    tine_buffer_append(&link->waiting, bytes.data, bytes.size);
    pthread_cond_signal(&link->wake);
    pthread_mutex_unlock(&link->lock);
}

void tine_link_keep_alive(tine_link *link)
{
    pthread_mutex_lock(&link->lock);
    link->pulses = true;
    pthread_mutex_unlock(&link->lock);
}

void tine_link_hang_up(tine_link *link)
{
    pthread_mutex_lock(&link->lock);
    link->is_hung_up = true;
    pthread_cond_signal(&link->wake);
    pthread_mutex_unlock(&link->lock);
}

// They are shown as they come, since one may ask the user to confirm the login elsewhere.
static void end_line(tine_link *link)
{
    const char *line = tine_buffer_string(&link->errors);
    if (link->said.count > SAID_LIMIT)
        link->said.count = 0;
    if (*line) {
        tine_buffer_printf(&link->said, "%s\n", line);
        tine_progress_notice(link->progress, "%s%s", strncmp(line, "ssh: ", 5) ? "ssh: " : "",
                             line);
    }
    link->errors.count = 0;
}

bool tine_link_receive(tine_link *link, tine_buffer *to)
{
    TINE_AUTO_BUFFER errors = {0};
    bool goes_on = tine_piped_read(link->ssh, TINE_LINK_TURN, to, &errors);
    TINE_EACH (byte, &errors) {
        if (*byte == '\n' || *byte == '\r')
            end_line(link);
        else if (*byte && link->errors.count < LINE_LIMIT)
            TINE_PUSH(&link->errors, *byte);
    }
    if (!goes_on)
        end_line(link);
    return goes_on;
}

tine_error *tine_link_explain(tine_link *link)
{
    return tine_stage_explain(link->address, tine_piped_end(link->ssh),
                              tine_buffer_string(&link->said));
}
