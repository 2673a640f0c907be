#include "cli/console.h"

#include "base/os/clock.h"
#include "base/text.h"
#include "cli/system.h"

#include <errno.h>
#include <stdatomic.h>

#define QUIET_START TINE_SECOND
#define REDRAW_PERIOD (100 * TINE_MILLISECOND)

// There is one standard error, so there is one of these.
static struct {
    const char *name;
    bool is_quiet, draws;
    atomic_flag lock;
    bool is_drawn;
    uint64_t started;
    _Atomic uint64_t next_draw;
} console = {.name = "tine", .lock = ATOMIC_FLAG_INIT};

void tine_console_configure(const char *name, bool is_quiet)
{
    console.name = name;
    console.is_quiet = is_quiet;
    console.draws = !is_quiet && tine_system_is_terminal(stderr);
    console.started = tine_clock_now();
    console.next_draw = console.started + QUIET_START;
}

// Puts `text` in place of the progress line, in one write so that nothing comes between.
static void emit(const char *text, bool is_progress)
{
    while (atomic_flag_test_and_set(&console.lock))
        tine_clock_sleep(TINE_MILLISECOND);
    if (console.is_drawn || *text)
        fprintf(stderr, "%s%s", console.is_drawn ? "\r\033[K" : "", text);
    console.is_drawn = is_progress;
    atomic_flag_clear(&console.lock);
}

void tine_console_clear(void)
{
    emit("", false);
}

static void say(const char *label, const char *text)
{
    TINE_AUTO_BUFFER line = {0};
    tine_buffer_printf(&line, "%s: %s", console.name, label);
    tine_text_escape(&line, text);
    tine_buffer_puts(&line, "\n");
    emit(tine_buffer_string(&line), false);
}

void tine_console_status(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    if (!console.is_quiet)
        say("", text);
}

void tine_console_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    say("warning: ", text);
}

void tine_console_error(const tine_error *err)
{
    say("error: ", err->cause);
    if (err->remedy)
        say("", err->remedy);
}

static void draw(const char *activity, uint64_t done, uint64_t total, uint64_t now)
{
    TINE_AUTO_BUFFER line = {0};
    tine_buffer_printf(&line, "%s: ", console.name);
    tine_text_escape(&line, activity);
    if (total)
        tine_buffer_printf(&line, " %.0f%%", 100.0 * (double)done / (double)total);
    tine_buffer_printf(&line, " (%.0f s)", (double)(now - console.started) / TINE_SECOND);

    // A line that wraps cannot be erased.
    size_t width = tine_system_columns(stderr);
    if (width && line.count >= width) {
        line.count = width - 1;
        while (line.count && (line.items[line.count] & 0xc0) == 0x80)
            line.count--;
    }
    emit(tine_buffer_string(&line), true);
}

static bool step(tine_progress *self, const char *activity, uint64_t done, uint64_t total)
{
    (void)self;
    uint64_t now = tine_clock_now(), due = console.next_draw;
    if (console.draws && total && done >= total)
        tine_console_clear();
    else if (console.draws && now >= due &&
             atomic_compare_exchange_strong(&console.next_draw, &due, now + REDRAW_PERIOD))
        draw(activity, done, total, now);
    return !tine_system_poll_interrupt(now);
}

static void notice(tine_progress *self, const char *text)
{
    (void)self;
    say("", text);
}

tine_progress *tine_console_progress(void)
{
    static tine_progress progress = {.step = step, .notice = notice};
    return &progress;
}

tine_error *tine_output_open(const char *path, tine_output *out)
{
    tine_console_clear();
    if (!path || strcmp(path, "-") == 0) {
        // The answer would be drawn over.
        console.draws = console.draws && !tine_system_is_terminal(stdout);
        *out = (tine_output){.file = stdout};
        return NULL;
    }
    FILE *file = fopen(path, "wb");
    if (!file)
        return tine_error_remedy(tine_error_os(errno, "cannot write %s", path),
                                 "name a file in a folder that you can write to");
    *out = (tine_output){.file = file, .path = path};
    return NULL;
}

tine_error *tine_output_close(tine_output *output, tine_error *err)
{
    int errnum = 0;
    if (fflush(output->file) != 0 || ferror(output->file))
        errnum = errno ? errno : EIO;
    if (!output->path)
        clearerr(output->file);
    else if (fclose(output->file) != 0 && !errnum)
        errnum = errno;
    output->file = NULL;
    if (err || !errnum)
        return err;
    err = tine_error_os(errnum, "cannot write %s", output->path ? output->path : "standard output");
    return tine_error_remedy(err, "what was written is incomplete: send it somewhere else");
}

tine_error *tine_output_write(const char *path, tine_bytes contents)
{
    tine_output output = {0};
    tine_error *err = tine_output_open(path, &output);
    if (err)
        return err;
    if (contents.size)
        fwrite(contents.data, 1, contents.size, output.file);
    return tine_output_close(&output, NULL);
}
