#include "remote/client.h"

#include "base/os/path.h"
#include "remote/install.h"
#include "remote/replica.h"
#include "trace/result_dir.h"

#include <unistd.h>

// After this much silence, Ctrl-C gives the link up, since it would reach nobody.
#define DOUBT (4 * TINE_PULSE_INTERVAL)
#define TIME_TO_PART (5 * TINE_SECOND)

typedef struct {
    const tine_remote_request *request;
    const char *host;
    tine_replica replica;
    tine_user *user;
    tine_link *link;
    tine_inbox inbox;
    tine_buffer outbox;

    // In turns of waiting, so that time for which we were stopped does not count.
    uint64_t silence;
    bool is_link_dead;
    bool wants_input;
    enum tine_control_verb verb; // That awaits its reply.
    uint64_t started, next_look; // For binaries to fetch early.
} client;

static uint64_t patience(const client *c)
{
    return (uint64_t)c->request->timeout * TINE_TIMEOUTS_OF_SILENCE * TINE_SECOND;
}

static bool fetches(void)
{
    return tine_own_linux_processor != NULL;
}

static void print(client *c, const tine_message *message)
{
    FILE *to = message->type == TINE_MESSAGE_OUTPUT ? c->request->output : c->request->errors;
    fwrite(message->body.data, 1, message->body.size, to);
    if (fflush(to) != 0 || ferror(to))
        tine_message_put_byte(&c->outbox, TINE_MESSAGE_CLOSED, message->type);
    clearerr(to);
}

static void pass_reply(client *c, tine_bytes body)
{
    tine_control_status status;
    bool is_answered = tine_reply_get(body, &status);
    status.collector_pid = (uint32_t)getpid();
    tine_user_reply(c->user, is_answered ? &status : NULL, is_answered && tine_verb_ends(c->verb));
}

static tine_error *take_messages(client *c)
{
    tine_error *err = NULL;
    for (tine_message message; !err && tine_inbox_take(&c->inbox, &message);) {
        if (message.type == TINE_MESSAGE_OUTPUT || message.type == TINE_MESSAGE_ERRORS)
            print(c, &message);
        else if (message.type == TINE_MESSAGE_TAKEN)
            c->wants_input = true;
        else if (message.type == TINE_MESSAGE_REPLY)
            pass_reply(c, message.body);
        else if (message.type != TINE_MESSAGE_PULSE)
            err = tine_replica_take(&c->replica, &message);
    }
    if (!err && c->inbox.is_garbled)
        err = tine_error_new(TINE_CORRUPT, "these are not its messages");
    if (err && err->code == TINE_CORRUPT)
        return tine_error_remedy(
            tine_error_context(err, "cannot follow the collector on %s", c->host),
            "see that nothing which the login starts there goes on printing");
    return err ? tine_error_remedy(err, "free some room, or put the result elsewhere with -r DIR")
               : NULL;
}

static tine_error *lose_link(client *c, const char *how)
{
    c->is_link_dead = true;
    tine_error *err = tine_error_new(TINE_FAILED, "the link to %s dropped: %s", c->host, how);
    if (c->replica.has_ended)
        return tine_error_remedy(err, "every sample is here, but some binaries are not; give "
                                      "copies of them to: tine finalize -search-dir DIR");
    return tine_error_remedy(err, "the collector there removes its files and ends by itself, and "
                                  "leaves the target running");
}

static tine_error *take_a_turn(client *c)
{
    tine_link_send(c->link, tine_buffer_bytes(&c->outbox));
    c->outbox.count = 0;
    TINE_AUTO_BUFFER bytes = {0};
    uint64_t before = tine_clock_now();
    if (!tine_link_receive(c->link, &bytes))
        return lose_link(c, "ssh has ended");
    uint64_t waited = TINE_MIN(tine_clock_now() - before, 2 * TINE_LINK_TURN);
    c->silence = bytes.count ? 0 : c->silence + waited;
    if (c->silence > patience(c)) {
        TINE_AUTO_FREE char *how =
            tine_format("nothing came for %.0f s", (double)patience(c) / TINE_SECOND);
        return lose_link(c, how);
    }
    tine_inbox_add(&c->inbox, tine_buffer_bytes(&bytes));
    return take_messages(c);
}

static void pass_input(client *c)
{
    TINE_AUTO_BUFFER input = {0};
    if (!c->wants_input || (tine_user_input(c->user, &input) && !input.count))
        return;
    c->wants_input = false;
    tine_message_put(&c->outbox, TINE_MESSAGE_INPUT, tine_buffer_bytes(&input));
}

static void pass_command(client *c)
{
    const char *label;
    if (!tine_user_command(c->user, &c->verb, &label))
        return;
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, c->verb);
    tine_buffer_text(&body, label);
    tine_message_put(&c->outbox, TINE_MESSAGE_COMMAND, tine_buffer_bytes(&body));
}

// So that a live result, and one whose link drops, has names. Each look reads the whole trace, so
// they come at ever longer intervals.
static void fetch_early(client *c)
{
    uint64_t now = tine_clock_now();
    c->started = c->started ? c->started : now;
    if (!fetches() || now < c->next_look)
        return;
    tine_fetch_ask(c->replica.fetch, TINE_FETCH_EARLY, &c->outbox);
    c->next_look = now + TINE_MAX((now - c->started) / 2, TINE_PULSE_INTERVAL / 2);
}

static tine_error *follow(client *c)
{
    tine_error *err;
    while (!(err = take_a_turn(c)) && !c->replica.has_ended) {
        int number = tine_user_signal(c->user);
        if (c->silence > DOUBT &&
            (number == TINE_SIGNAL_INTERRUPT || number == TINE_SIGNAL_TERMINATE))
            return lose_link(c, "it was silent when you interrupted");
        if (number)
            tine_message_put_byte(&c->outbox, TINE_MESSAGE_SIGNAL, (unsigned)number);
        if (!c->replica.has_begun)
            continue;
        pass_input(c);
        pass_command(c);
        fetch_early(c);
    }
    return err;
}

static tine_error *await_files(client *c)
{
    tine_error *err = NULL;
    while (!err && tine_fetch_is_waiting(c->replica.fetch) && !(err = take_a_turn(c))) {
        tine_error_free(tine_progress_step(&c->replica.log.progress, "Fetching binaries", 0, 0));
        if (tine_user_signal(c->user))
            err = tine_error_new(TINE_CANCELLED, "fetching was interrupted");
    }
    return err;
}

static tine_error *fetch_rest(client *c)
{
    tine_error *err = await_files(c);
    for (unsigned round = TINE_FETCH_BINARIES; !err && round <= TINE_FETCH_DEBUG_FILES; round++) {
        tine_fetch_ask(c->replica.fetch, round, &c->outbox);
        err = await_files(c);
    }
    if (!err || err->code != TINE_CANCELLED)
        return err;
    tine_progress_notice(&c->replica.log.progress, "warning: %s, so some functions will lack names",
                         err->cause);
    tine_error_free(err);
    return NULL;
}

// Waits for the relay to clear up, so that nothing of ours is left there once we exit.
static void part(client *c)
{
    tine_link_hang_up(c->link);
    TINE_AUTO_BUFFER ignored = {0};
    for (uint64_t end = tine_clock_now() + TIME_TO_PART; tine_clock_now() < end &&
                                                         !tine_user_signal(c->user) &&
                                                         tine_link_receive(c->link, &ignored);)
        ignored.count = 0;
}

static tine_error *converse(client *c)
{
    const tine_remote_request *request = c->request;
    tine_progress *progress = &c->replica.log.progress;
    tine_error *err;
    if ((err = tine_user_open(c->replica.dir, &c->user)) ||
        (err = tine_link_open(&request->address, request->timeout, progress, &c->link)) ||
        (err = tine_install(
             &(tine_installation){c->link, c->host, request->install_dir, c->user, progress},
             &c->inbox.bytes)))
        return err;
    tine_order_put(&c->outbox, &(tine_order){TINE_VERSION, request->temporary_dir, patience(c),
                                             request->is_vtune, !fetches(), request->words});
    tine_link_keep_alive(c->link);
    if (!(err = follow(c)) && fetches() && c->replica.conclusion.has_result)
        err = fetch_rest(c);
    if (!c->is_link_dead)
        part(c);
    return err;
}

// The first failure is the one to report.
static tine_error *either(tine_error *first, tine_error *second)
{
    tine_error_free(first ? second : NULL);
    return first ? first : second;
}

// The result is not claimed as made here: the paths in it are another machine's word.
static tine_error *finalize(client *c)
{
    tine_replica *replica = &c->replica;
    bool is_named = !fetches() && replica->has_ended;
    tine_error *err = replica->options.is_deferred || is_named
                          ? NULL
                          : tine_finalize(replica->dir, &replica->options);
    TINE_AUTO_FREE char *quoted = tine_path_quoted(replica->dir);
    return err ? tine_error_remedy(
                     err, "the samples are safe; to name them, run: tine finalize -r %s", quoted)
               : NULL;
}

tine_error *tine_remote_collect(const tine_remote_request *request, tine_collect_outcome *outcome)
{
    *outcome = (tine_collect_outcome){0};
    bool dir_was_there = tine_file_examine(request->result_pattern).kind == TINE_FILE_FOLDER;
    TINE_AUTO_FREE char *dir = NULL;
    tine_error *err = tine_result_dir_create(request->result_pattern, request->suffix, &dir);
    if (err)
        return err;
    client c = {request, tine_address_host(&request->address), .wants_input = request->launches};
    tine_replica *replica = &c.replica;
    tine_replica_init(replica, dir, c.host, &request->finalize);
    err = converse(&c);
    tine_link_free(c.link);
    if (c.user)
        tine_user_leave(c.user);
    tine_replica_close(replica);

    tine_error *failure = TINE_TAKE(replica->conclusion.failure);
    err = either(failure ? tine_error_context(failure, "on %s", c.host) : NULL, err);
    outcome->status = replica->conclusion.status;
    if (tine_result_dir_is_result(dir) && replica->has_begun &&
        (!replica->has_ended || replica->conclusion.has_result)) {
        if ((err = either(err, finalize(&c))))
            tine_log_write(&replica->log, "%s", err->cause);
        outcome->dir = tine_copy(dir);
    } else {
        tine_replica_discard(replica);
        if (!dir_was_there)
            rmdir(dir);
    }
    tine_replica_release(replica);
    tine_user_free(c.user);
    TINE_RELEASE(&c.inbox.bytes);
    TINE_RELEASE(&c.outbox);
    return err;
}
