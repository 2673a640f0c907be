// Commands to a collection that another process is running.
#ifndef TINE_COLLECT_COMMAND_H
#define TINE_COLLECT_COMMAND_H

#include "base/buffer.h"
#include "base/error.h"

enum tine_control_verb {
    TINE_CONTROL_PAUSE,
    TINE_CONTROL_RESUME,
    TINE_CONTROL_STOP,
    TINE_CONTROL_DETACH,
    TINE_CONTROL_CANCEL,
    TINE_CONTROL_MARK,
    TINE_CONTROL_STATUS,
    TINE_CONTROL_VERBS,
};

enum {
    TINE_MARK_LABEL_LIMIT = 1024
};

typedef struct {
    uint64_t elapsed, paused; // Nanoseconds.
    uint64_t samples, lost, bytes;
    uint32_t collector_pid;
    uint32_t target_pid; // 0 if the target is not one process.
    uint32_t is_paused;
    uint32_t was_paused; // Before the command.
} tine_control_status;

// Gives the state just after the command. One that ends the collection returns when the collector
// has finished with the result. `label` is for a mark, and may be NULL.
tine_error *tine_control_send(const char *dir, enum tine_control_verb verb, const char *label,
                              tine_control_status *out);

// For each system's half. A message is the verb's byte, then the label.
tine_error *tine_control_encode(enum tine_control_verb verb, const char *label, tine_buffer *to);
tine_error *tine_control_explain_silence(const char *dir);

#endif
