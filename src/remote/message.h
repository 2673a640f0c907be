// What the client and the relay say to each other through ssh. A message is a type in one byte, a
// size in four, and a body in the encodings of base/cursor.h.
#ifndef TINE_REMOTE_MESSAGE_H
#define TINE_REMOTE_MESSAGE_H

#include "base/buffer.h"
#include "base/os/clock.h"
#include "base/suggest.h"
#include "binary/provenance.h"
#include "collect/command.h"
#include "trace/records.h"

enum tine_message_type {
    TINE_MESSAGE_PULSE, // Either way, so that silence means a dead link.

    // To the relay.
    TINE_MESSAGE_ORDER,   // A tine_order.
    TINE_MESSAGE_SIGNAL,  // Linux's number for it.
    TINE_MESSAGE_COMMAND, // A verb, and a label as text.
    TINE_MESSAGE_INPUT,   // For the target; empty at the end. The next waits for _TAKEN.
    TINE_MESSAGE_CLOSED,  // _OUTPUT or _ERRORS, which nobody reads any longer.
    TINE_MESSAGE_WANT,    // A tine_want. Each is answered in turn with any files, then _SERVED.

    // To the client.
    TINE_MESSAGE_OUTPUT,
    TINE_MESSAGE_ERRORS,
    TINE_MESSAGE_TAKEN,
    TINE_MESSAGE_REPLY,    // A tine_control_status; empty if the command found no collection.
    TINE_MESSAGE_NOTICE,   // Text.
    TINE_MESSAGE_MANIFEST, // All of it, once the target runs.
    TINE_MESSAGE_TRACE,    // Its next bytes.
    TINE_MESSAGE_SYMBOLS,  // Likewise.
    TINE_MESSAGE_FILE,     // A tine_sent_file, whose bytes follow in _DATA.
    TINE_MESSAGE_DATA,
    TINE_MESSAGE_SERVED,
    TINE_MESSAGE_END, // A tine_conclusion. Only files follow.
    TINE_MESSAGE_TYPES,
};

// A larger file is announced, and none of its bytes follow.
#define TINE_FETCH_LIMIT ((uint64_t)8 << 30)
#define TINE_PULSE_INTERVAL (500 * TINE_MILLISECOND)
enum {
    TINE_MESSAGE_LIMIT = 16 << 20,
    TINE_PIECE_SIZE = 64 << 10, // Of a stream, in one message.
};

static inline bool tine_verb_ends(enum tine_control_verb verb)
{
    return verb == TINE_CONTROL_STOP || verb == TINE_CONTROL_DETACH || verb == TINE_CONTROL_CANCEL;
}

typedef struct {
    enum tine_message_type type;
    tine_bytes body;
} tine_message;

void tine_message_put(tine_buffer *to, enum tine_message_type type, tine_bytes body);
void tine_message_put_byte(tine_buffer *to, enum tine_message_type type, unsigned byte);

// Bytes that have arrived. A zeroed one is empty; release `bytes`.
typedef struct {
    tine_buffer bytes;
    size_t used;
    bool is_garbled; // No message comes out any more.
} tine_inbox;

// Ends the life of the messages taken so far.
void tine_inbox_add(tine_inbox *inbox, tine_bytes bytes);
// False until a whole one is there.
bool tine_inbox_take(tine_inbox *inbox, tine_message *out);

// Each _put appends a whole message. Each _get borrows from `body`, and is false for a bad one.

typedef struct {
    const char *version;
    const char *temporary_dir; // Empty for the usual one.
    uint64_t patience;         // Nanoseconds of silence after which the link counts as dead.
    bool is_vtune;
    bool names_all;     // The client cannot read ELF files, so the relay finalizes.
    tine_choices words; // The command line of a collection. Release it after a _get.
} tine_order;
void tine_order_put(tine_buffer *to, const tine_order *order);
bool tine_order_get(tine_bytes body, tine_order *out);

typedef struct {
    unsigned roles; // A bit for each tine_file_role.
    tine_module module;
} tine_want;
void tine_want_put(tine_buffer *to, const tine_want *want);
bool tine_want_get(tine_bytes body, tine_want *out);

typedef struct {
    enum tine_file_role role;
    const char *path;
    tine_bytes build_id;
    uint64_t size;
} tine_sent_file;
void tine_sent_file_put(tine_buffer *to, const tine_sent_file *file);
bool tine_sent_file_get(tine_bytes body, tine_sent_file *out);

void tine_reply_put(tine_buffer *to, const tine_control_status *status);
bool tine_reply_get(tine_bytes body, tine_control_status *out);

typedef struct {
    uint8_t status;
    bool has_result;
    tine_error *failure; // NULL if there was none. After a _get, it is the caller's.
} tine_conclusion;
void tine_conclusion_put(tine_buffer *to, const tine_conclusion *conclusion);
bool tine_conclusion_get(tine_bytes body, tine_conclusion *out);

#endif
