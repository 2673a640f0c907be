// Finds the files that the client wants, and sends them piece by piece.
#ifndef TINE_REMOTE_LINUX_SUPPLY_H
#define TINE_REMOTE_LINUX_SUPPLY_H

#include "remote/message.h"

typedef struct {
    char *path; // NULL after the last file of a want.
    enum tine_file_role role;
} tine_supplied_file;

// A zeroed one has nothing to send.
typedef struct {
    TINE_VEC(tine_supplied_file) queue;
    size_t next;
    tine_bytes contents; // Of the file being sent.
    size_t sent;
} tine_supply;

// The archive of the result `dir` is searched too.
void tine_supply_add(tine_supply *supply, const char *dir, const tine_want *want);
// Appends the next message. False if there is nothing to send.
bool tine_supply_send(tine_supply *supply, tine_buffer *to);
void tine_supply_release(tine_supply *supply);

#endif
