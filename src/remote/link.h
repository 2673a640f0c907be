// The one run of the user's ssh that a remote collection makes, with a shell at its other end.
#ifndef TINE_REMOTE_LINK_H
#define TINE_REMOTE_LINK_H

#include "base/progress.h"
#include "remote/address.h"
#include "remote/message.h"

// The longest that tine_link_receive() waits.
#define TINE_LINK_TURN (20 * TINE_MILLISECOND)

typedef struct tine_link tine_link;

// Borrows `address` and `progress`, which gets each line of ssh's standard error as a notice.
tine_error *tine_link_open(const tine_address *address, unsigned connect_seconds,
                           tine_progress *progress, tine_link **out);
// Ends ssh at once. Accepts NULL.
void tine_link_free(tine_link *link);
TINE_DEFINE_AUTO(tine_link)

// Copies the bytes, and never waits.
void tine_link_send(tine_link *link, tine_bytes bytes);
// From now on it sends pulses, whatever keeps the caller busy.
void tine_link_keep_alive(tine_link *link);
// Sends nothing after what is waiting, so that the other end sees its input end.
void tine_link_hang_up(tine_link *link);

// Appends what arrives within a turn. False once ssh has ended.
bool tine_link_receive(tine_link *link, tine_buffer *to);
// After that: why no shell answered, by its stage.
tine_error *tine_link_explain(tine_link *link);

#endif
