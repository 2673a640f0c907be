// What the server needs of the operating system. The build links one system's implementation.
#ifndef TINE_SERVER_SYSTEM_H
#define TINE_SERVER_SYSTEM_H

#include "base/json.h"
#include "server/server.h"

typedef struct tine_listener tine_listener;

// Serves on 127.0.0.1 from threads of its own; with a `port` of 0, on any that is free. Call it
// before any other thread starts. The caller owns *out.
tine_error *tine_listener_open(tine_server *server, uint16_t port, tine_listener **out);
// Waits for the requests in progress. Accepts NULL.
void tine_listener_free(tine_listener *listener);
TINE_DEFINE_AUTO(tine_listener)
uint16_t tine_listener_port(const tine_listener *listener);
// Returns once the user asks tine to end. A second such request ends it at once.
void tine_listener_wait(tine_listener *listener);

typedef struct tine_browser tine_browser;

// Shows `url` without putting it on a command line, where other users could read it. The caller
// keeps *out for as long as it serves.
tine_error *tine_browser_open(const char *url, tine_browser **out);
// Accepts NULL.
void tine_browser_free(tine_browser *browser);
TINE_DEFINE_AUTO(tine_browser)

// Makes a folder that only this user can read, unless no browser could be shown. The caller frees
// *out.
tine_error *tine_desktop_prepare(char **out);
// Hands a page to the user's browser.
tine_error *tine_desktop_show(const char *path);

// Another run of this program. One thread at a time may use it.
typedef struct tine_child tine_child;

enum {
    TINE_CHILD_OUTPUT_KEPT = 64 << 10
};

// Starts it in `folder`, with no input and out of the terminal's reach. The caller owns *out.
tine_error *tine_child_start(const char *folder, const tine_choices *arguments, tine_child **out);
// Whether it has ended, and then with which status: 128 and the number, for a signal.
bool tine_child_has_ended(tine_child *child, int *status);
// Appends the end of what it and its own children have printed.
void tine_child_output(tine_child *child, tine_buffer *to);
// If it still runs, asks it to end in good order, and waits. Accepts NULL.
void tine_child_free(tine_child *child);

// The processes that could be profiled, as the API lists them.
json_t *tine_machine_processes(void);
// For the caller to free.
char *tine_machine_name(void);

#endif
