// The value of -target-system.
#ifndef TINE_REMOTE_ADDRESS_H
#define TINE_REMOTE_ADDRESS_H

#include "base/error.h"

enum {
    TINE_DESTINATION_LIMIT = 320
};

typedef struct {
    char destination[TINE_DESTINATION_LIMIT + 1]; // [USER@]HOST, as ssh takes it.
    uint16_t port;                                // 0 leaves it to ssh.
} tine_address;

// Reads ssh:[USER@]HOST[:PORT], with an IPv6 address in brackets. Refuses whatever ssh could take
// for an option, or a shell for more than a word: a ProxyCommand passes the names to one.
tine_error *tine_address_parse(const char *text, tine_address *out);

// Borrowed from `address`.
const char *tine_address_host(const tine_address *address);

#endif
