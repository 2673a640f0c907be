// The collector's end of the channel for commands.
#ifndef TINE_COLLECT_WINDOWS_CONTROL_H
#define TINE_COLLECT_WINDOWS_CONTROL_H

#include "base/os/windows/api.h"
#include "collect/command.h"

typedef struct tine_control tine_control;

tine_error *tine_control_listen(const char *dir, tine_control **out);
// Accepts NULL.
void tine_control_free(tine_control *control);
// Is signalled when somebody has connected.
HANDLE tine_control_event(const tine_control *control);

typedef struct {
    enum tine_control_verb verb;
    char label[TINE_MARK_LABEL_LIMIT + 1];
    HANDLE connection; // The sender waits until the caller closes this.
} tine_control_request;

// False if no command is there.
bool tine_control_accept(tine_control *control, tine_control_request *out);
void tine_control_reply(const tine_control_request *request, const tine_control_status *status);

#endif
