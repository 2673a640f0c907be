#include "cli/system.h"

#include "base/os/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PATIENCE (2 * TINE_SECOND)

static _Atomic uint64_t last_poll;
static atomic_bool is_interrupted, is_next_excused;

static void die_of_interrupt(void)
{
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static void on_interrupt(int number)
{
    (void)number;
    if (atomic_exchange(&is_next_excused, false))
        return;
    uint64_t polled = last_poll;
    bool is_heard = polled && tine_clock_now() - polled < PATIENCE;
    if (atomic_exchange(&is_interrupted, true) || !is_heard)
        die_of_interrupt();
}

// A file opened later would otherwise become standard output, and be printed over. The stand-in
// fails as a closed descriptor does, and is closed again in the target.
static void hold_closed_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
            abort();
}

void tine_system_prepare(void)
{
    hold_closed_descriptors();

    // exec turns a handler back into the default, so only an ignored signal needs leaving alone.
    struct sigaction found, wanted = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    if (sigaction(SIGINT, NULL, &found) == 0 && found.sa_handler != SIG_IGN)
        sigaction(SIGINT, &wanted, NULL);
}

bool tine_system_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

size_t tine_system_columns(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool tine_system_poll_interrupt(uint64_t now)
{
    atomic_store_explicit(&last_poll, now, memory_order_relaxed);
    return is_interrupted;
}

void tine_system_excuse_interrupt(bool is_excused)
{
    is_next_excused = is_excused;
}

void tine_system_pass_interrupt(void)
{
    if (is_interrupted)
        die_of_interrupt();
}
