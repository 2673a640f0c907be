// The process in which the relay collects, and the pipes to it and to its target.
#ifndef TINE_REMOTE_LINUX_WORKER_H
#define TINE_REMOTE_LINUX_WORKER_H

#include "remote/relay.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; // 0 once it has ended.
    int wait_status;
    char *dir;
    int streams[3];        // The target's standard ones. None waits. Each is -1 once closed.
    int news, news_writer; // Each packet is one whole message for the client.
} tine_worker;

// After an error too, release `worker`.
tine_error *tine_worker_start(tine_relay_job *job, const tine_order *order, tine_worker *worker);
bool tine_worker_has_ended(tine_worker *worker);
void tine_worker_signal(const tine_worker *worker, int number);
// The reply comes as news.
void tine_worker_command(const tine_worker *worker, enum tine_control_verb verb, const char *label);
void tine_worker_close(tine_worker *worker, int stream);
// Ends the collection and removes the folder. The target may go on, and print to nobody.
void tine_worker_release(tine_worker *worker);

#endif
