// Gets the relay running at the other end of a link, and first copies the collector there unless
// it is there already. Of that machine it needs only a POSIX shell and its usual tools.
#ifndef TINE_REMOTE_INSTALL_H
#define TINE_REMOTE_INSTALL_H

#include "remote/link.h"
#include "remote/system.h"

// The command that the collector is started with.
#define TINE_RELAY_COMMAND "ssh-relay"

typedef struct {
    tine_link *link;
    const char *host;
    const char *folder; // To install in. NULL for the user's cache, or else the temporary folder.
    tine_user *user;    // A signal from whom gives TINE_CANCELLED.
    tine_progress *progress;
} tine_installation;

// `rest` gets the first bytes that the relay sent.
tine_error *tine_install(const tine_installation *installation, tine_buffer *rest);

#endif
