// What the client needs of the operating system. The build links one system's implementation.
#ifndef TINE_REMOTE_SYSTEM_H
#define TINE_REMOTE_SYSTEM_H

#include "base/buffer.h"
#include "collect/command.h"

// Linux's numbers, which are the same on x86-64 and AArch64.
enum {
    TINE_SIGNAL_INTERRUPT = 2,
    TINE_SIGNAL_TERMINATE = 15
};

// The processor, as uname calls it, of the Linux machines that this very program can run on. NULL
// on a system that reads no ELF files.
extern const char *const tine_own_linux_processor;
// The path of this program, with slashes, for the caller to free. NULL if it is unknown.
char *tine_own_path(void);

// A program behind three pipes. It can ask questions on the terminal, and Ctrl-C passes it by.
typedef struct tine_piped tine_piped;

// Finds words[0] on PATH, or fails with TINE_NOT_FOUND. A NULL ends `words`.
tine_error *tine_piped_start(const char *const *words, tine_piped **out);
// Appends what it has printed, after waiting up to `wait` nanoseconds for something. False once no
// more output can come.
bool tine_piped_read(tine_piped *piped, uint64_t wait, tine_buffer *output, tine_buffer *errors);
// Waits until all is written. False if the program takes no more. These two are for one thread,
// which need not be that of the others.
bool tine_piped_write(tine_piped *piped, tine_bytes bytes);
void tine_piped_close_input(tine_piped *piped);
// Ends it unless it has ended, waits, and gives its exit status; -1 if it gave none.
int tine_piped_end(tine_piped *piped);
void tine_piped_free(tine_piped *piped);

// All that the user may do to a collection: signals, commands and typing. None of the calls waits.
typedef struct tine_user tine_user;

// Takes the signals over, and listens for commands to the result `dir`. Call it before any thread
// starts.
tine_error *tine_user_open(const char *dir, tine_user **out);
// The next signal; 0 if there is none.
int tine_user_signal(tine_user *user);
// Appends a piece of standard input, if one is there. False at its end.
bool tine_user_input(tine_user *user, tine_buffer *to);
// Takes the next command, unless the last still awaits its reply. *label is borrowed until then.
bool tine_user_command(tine_user *user, enum tine_control_verb *verb, const char **label);
// NULL tells the sender that nothing answers. With `holds`, the sender goes on waiting until `user`
// is freed.
void tine_user_reply(tine_user *user, const tine_control_status *status, bool holds);
// Gives the signals back, and listens no more.
void tine_user_leave(tine_user *user);
// Accepts NULL.
void tine_user_free(tine_user *user);
TINE_DEFINE_AUTO(tine_user)

#endif
