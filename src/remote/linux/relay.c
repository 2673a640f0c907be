#include "remote/relay.h"

#include "base/os/file.h"
#include "remote/linux/supply.h"
#include "remote/linux/worker.h"
#include "trace/result_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_PATIENCE (60 * TINE_SECOND)
enum {
    FIRST_TURN_MS = 10, // Until the target runs.
    TURN_MS = 100,
    BACKLOG = 4 * TINE_PIECE_SIZE // With this much unsent, nothing more is read.
};

typedef struct {
    tine_relay_job *job;
    tine_worker worker;
    tine_supply supply;
    tine_inbox inbox;
    tine_buffer outbox;
    tine_buffer input;      // That the target has yet to take.
    tine_buffer conclusion; // The last message, which waits for all before it.
    int trace, symbols;     // -1 until they are open.
    uint64_t patience, last_heard, last_said;
    bool has_order, has_ended, is_over;
} relay;

static volatile sig_atomic_t is_dismissed;

static void dismiss(int number)
{
    (void)number;
    is_dismissed = true;
}

// Takes `err`.
static void conclude_with(relay *r, tine_error *err)
{
    tine_conclusion_put(&r->conclusion, &(tine_conclusion){0, r->trace >= 0, err});
    tine_error_free(err);
}

static void take_order(relay *r, tine_bytes body)
{
    tine_order order;
    tine_error *err;
    r->has_order = true;
    if (tine_order_get(body, &order) && strcmp(order.version, TINE_VERSION) == 0) {
        r->patience = order.patience;
        err = tine_worker_start(r->job, &order, &r->worker);
    } else {
        err = tine_error_remedy(
            tine_error_new(TINE_UNSUPPORTED, "the collector is of another version, " TINE_VERSION),
            "install tine and its collectors folder together");
    }
    TINE_RELEASE(&order.words);
    if (err)
        conclude_with(r, err);
    // Only now, since the target would inherit them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, dismiss);
    signal(SIGTERM, dismiss);
}

static void obey(relay *r, const tine_message *message)
{
    tine_cursor c = tine_cursor_over(message->body);
    tine_want want;
    if (message->type == TINE_MESSAGE_ORDER && !r->has_order) {
        take_order(r, message->body);
    } else if (message->type == TINE_MESSAGE_SIGNAL) {
        tine_worker_signal(&r->worker, tine_cursor_u8(&c));
    } else if (message->type == TINE_MESSAGE_COMMAND && r->worker.dir) {
        uint64_t verb = tine_cursor_below(&c, TINE_CONTROL_VERBS);
        tine_worker_command(&r->worker, (enum tine_control_verb)verb, tine_cursor_text(&c));
    } else if (message->type == TINE_MESSAGE_INPUT && message->body.size) {
        tine_buffer_append(&r->input, message->body.data, message->body.size);
    } else if (message->type == TINE_MESSAGE_INPUT) {
        tine_worker_close(&r->worker, STDIN_FILENO);
    } else if (message->type == TINE_MESSAGE_CLOSED) {
        tine_worker_close(&r->worker, tine_cursor_u8(&c) == TINE_MESSAGE_OUTPUT ? STDOUT_FILENO
                                                                                : STDERR_FILENO);
    } else if (message->type == TINE_MESSAGE_WANT && r->worker.dir &&
               tine_want_get(message->body, &want)) {
        tine_supply_add(&r->supply, r->worker.dir, &want);
    } else if (message->type != TINE_MESSAGE_PULSE) {
        r->is_over = true;
    }
}

static bool would_wait(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void hear(relay *r)
{
    uint8_t piece[TINE_PIECE_SIZE];
    ssize_t got = read(STDIN_FILENO, piece, sizeof piece);
    if (got <= 0) {
        r->is_over |= !got || !would_wait() || tine_clock_now() - r->last_heard > r->patience;
        return;
    }
    tine_inbox_add(&r->inbox, (tine_bytes){piece, (size_t)got});
    for (tine_message message; !r->is_over && tine_inbox_take(&r->inbox, &message);)
        obey(r, &message);
    r->is_over |= r->inbox.is_garbled;
    r->last_heard = tine_clock_now();
}

// Writes what `fd` will take now. False if it takes no more.
static bool write_some(int fd, tine_buffer *bytes)
{
    ssize_t wrote = bytes->count ? write(fd, bytes->items, bytes->count) : 0;
    if (wrote > 0) {
        bytes->count -= (size_t)wrote;
        memmove(bytes->items, bytes->items + wrote, bytes->count);
    }
    return wrote >= 0 || would_wait();
}

static void feed_target(relay *r)
{
    if (!r->input.count)
        return;
    if (!write_some(r->worker.streams[STDIN_FILENO], &r->input)) {
        r->input.count = 0;
        tine_worker_close(&r->worker, STDIN_FILENO);
    } else if (!r->input.count) {
        tine_message_put(&r->outbox, TINE_MESSAGE_TAKEN, (tine_bytes){0});
    }
}

// Gives what read() does.
static ssize_t forward(relay *r, int fd, enum tine_message_type type)
{
    uint8_t piece[TINE_PIECE_SIZE];
    ssize_t got = fd < 0 ? 0 : read(fd, piece, sizeof piece);
    if (got > 0)
        tine_message_put(&r->outbox, type, (tine_bytes){piece, (size_t)got});
    return got;
}

static bool has_room(const relay *r)
{
    return r->outbox.count < BACKLOG;
}

// With `is_last`, all that the pipes hold now, however much more a target left running may print.
static void forward_output(relay *r, bool is_last)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        int fd = r->worker.streams[stream], left = 0;
        if (is_last && fd >= 0)
            ioctl(fd, FIONREAD, &left);
        ssize_t got;
        do
            got =
                forward(r, fd, stream == STDOUT_FILENO ? TINE_MESSAGE_OUTPUT : TINE_MESSAGE_ERRORS);
        while (got > 0 && (left -= (int)got) > 0);
        if (!got)
            tine_worker_close(&r->worker, stream);
    }
}

static void forward_news(relay *r)
{
    uint8_t packet[TINE_PIECE_SIZE];
    for (ssize_t got; (got = recv(r->worker.news, packet, sizeof packet, MSG_DONTWAIT)) > 0;)
        tine_buffer_append(*packet == TINE_MESSAGE_END ? &r->conclusion : &r->outbox, packet,
                           (size_t)got);
}

static int open_in_result(const relay *r, const char *name)
{
    TINE_AUTO_FREE char *path = tine_path_join(r->worker.dir, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

// The manifest is final by the time that the trace has a byte.
static void find_trace(relay *r)
{
    TINE_AUTO_FREE char *trace = tine_path_join(r->worker.dir, TINE_TRACE_FILE);
    TINE_AUTO_FREE char *manifest = tine_path_join(r->worker.dir, TINE_MANIFEST_FILE);
    if (!tine_file_examine(trace).size)
        return;
    TINE_AUTO_BUFFER json = {0};
    TINE_AUTO(tine_error) err = tine_file_read(manifest, TINE_MESSAGE_LIMIT, &json);
    if (!err && (r->trace = open_in_result(r, TINE_TRACE_FILE)) >= 0)
        tine_message_put(&r->outbox, TINE_MESSAGE_MANIFEST, tine_buffer_bytes(&json));
}

// Appends the next piece of the result, or after the last the conclusion. False if there is none.
static bool forward_result(relay *r)
{
    if (r->trace < 0 && r->worker.dir)
        find_trace(r);
    if (forward(r, r->trace, TINE_MESSAGE_TRACE) > 0)
        return true;
    if (!r->conclusion.count)
        return false;
    if (r->symbols < 0 && r->trace >= 0)
        r->symbols = open_in_result(r, TINE_SYMBOLS_FILE);
    if (forward(r, r->symbols, TINE_MESSAGE_SYMBOLS) > 0)
        return true;
    forward_output(r, true);
    tine_buffer_append(&r->outbox, r->conclusion.items, r->conclusion.count);
    r->has_ended = true;
    return true;
}

static void watch_worker(relay *r)
{
    bool has_gone = r->has_order && tine_worker_has_ended(&r->worker);
    forward_news(r);
    if (!has_gone || r->conclusion.count)
        return;
    int status = r->worker.wait_status;
    conclude_with(r, tine_error_new(TINE_FAILED, "the collector ended early, with %s %d",
                                    WIFSIGNALED(status) ? "signal" : "status",
                                    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)));
}

static void speak(relay *r)
{
    if (has_room(r) && !r->has_ended)
        forward_output(r, false);
    // These have the higher limit, so that a target that prints without end cannot starve them.
    for (bool has_more = true; has_more && r->outbox.count < 2 * (size_t)BACKLOG;)
        has_more = (!r->has_ended && forward_result(r)) || tine_supply_send(&r->supply, &r->outbox);
    uint64_t now = tine_clock_now();
    if (!r->outbox.count && now - r->last_said >= TINE_PULSE_INTERVAL)
        tine_message_put(&r->outbox, TINE_MESSAGE_PULSE, (tine_bytes){0});
    r->last_said = r->outbox.count ? now : r->last_said;
}

static void wait_for_work(const relay *r)
{
    const int *streams = r->worker.streams;
    bool reads = has_room(r) && !r->has_ended;
    struct pollfd watched[] = {
        {STDIN_FILENO, POLLIN, 0},
        {r->outbox.count ? STDOUT_FILENO : -1, POLLOUT, 0},
        {r->worker.news, POLLIN, 0},
        {r->input.count ? streams[STDIN_FILENO] : -1, POLLOUT, 0},
        {reads ? streams[STDOUT_FILENO] : -1, POLLIN, 0},
        {reads ? streams[STDERR_FILENO] : -1, POLLIN, 0},
    };
    poll(watched, TINE_COUNT(watched), r->trace < 0 ? FIRST_TURN_MS : TURN_MS);
}

tine_error *tine_relay_run(tine_relay_job *job)
{
    relay r = {.job = job,
               .worker = {.streams = {-1, -1, -1}, .news = -1, .news_writer = -1},
               .trace = -1,
               .symbols = -1,
               .patience = FIRST_PATIENCE,
               .last_heard = tine_clock_now()};
    r.last_said = r.last_heard;
    int flags[] = {fcntl(STDIN_FILENO, F_GETFL), fcntl(STDOUT_FILENO, F_GETFL)};
    for (int fd = 0; fd < 2; fd++)
        fcntl(fd, F_SETFL, flags[fd] | O_NONBLOCK);
    while (!r.is_over && !is_dismissed) {
        wait_for_work(&r);
        r.is_over = !write_some(STDOUT_FILENO, &r.outbox);
        hear(&r);
        feed_target(&r);
        watch_worker(&r);
        speak(&r);
    }
    for (int fd = 0; fd < 2; fd++)
        fcntl(fd, F_SETFL, flags[fd]);
    tine_worker_release(&r.worker);
    tine_supply_release(&r.supply);
    tine_buffer *const buffers[] = {&r.inbox.bytes, &r.outbox, &r.input, &r.conclusion};
    for (size_t i = 0; i < TINE_COUNT(buffers); i++)
        TINE_RELEASE(buffers[i]);
    if (r.has_order)
        return NULL;
    return tine_error_remedy(tine_error_new(TINE_USAGE, "no tine gave an order on standard input"),
                             "to profile another machine, run: tine collect hotspots "
                             "-target-system ssh:USER@HOST -- ./app");
}
