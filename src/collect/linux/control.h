// The collector's end of collect/command.h.
#ifndef TINE_COLLECT_LINUX_CONTROL_H
#define TINE_COLLECT_LINUX_CONTROL_H

#include "collect/command.h"

// *out is a descriptor that becomes readable when a command waits.
tine_error *tine_control_listen(const char *dir, int *out);

typedef struct {
    enum tine_control_verb verb;
    char label[TINE_MARK_LABEL_LIMIT + 1];
    int connection; // For the caller to close; the sender waits for that.
} tine_control_request;

// False if there was none, or none from our own user or from root.
bool tine_control_accept(int listener, tine_control_request *out);
void tine_control_reply(const tine_control_request *request, const tine_control_status *status);

#endif
