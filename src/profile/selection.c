#include "profile/selection.h"

#include "base/suggest.h"
#include "base/text.h"

#include <math.h>
#include <strings.h>

// Empty text leaves *out as it is.
static bool read_seconds(const char *text, uint64_t *out)
{
    static const double latest = 1e10;
    double seconds;
    if (!*text)
        return true;
    if (!tine_text_to_number(text, &seconds))
        return false;
    *out = (uint64_t)round(fmin(seconds, latest) * 1e9);
    return true;
}

tine_error *tine_selection_time_filter(tine_selection *selection, const char *text)
{
    TINE_AUTO_FREE char *first = tine_copy(text);
    char *last = strchr(first, ':');
    if (last)
        *last++ = '\0';
    uint64_t begin = 0, end = 0;
    tine_error *err = NULL;
    if (!last || !(*first || *last) || !read_seconds(first, &begin) || !read_seconds(last, &end))
        err = tine_error_new(TINE_USAGE, "'%s' is not a range of time", text);
    else if (*last && end <= begin)
        err =
            tine_error_new(TINE_USAGE, "the range of time '%s' does not end after it begins", text);
    if (err)
        return tine_error_remedy(
            err, "give seconds since the collection began as BEGIN:END, such as 2.3:5.4 or 2.3:");
    selection->begin = begin;
    selection->end = end;
    return NULL;
}

// `names` ends with NULL.
static tine_error *choose(const char *what, const char *text, const char *const *names,
                          unsigned *out)
{
    TINE_AUTO_VEC tine_choices choices = {0};
    for (unsigned i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *out = i;
            return NULL;
        }
        TINE_PUSH(&choices, names[i]);
    }
    return tine_suggest(what, text, &choices);
}

tine_error *tine_selection_call_stack_mode(tine_selection *selection, const char *text)
{
    static const char *const names[] = {"all", "user-only", "user-plus-one", NULL};
    unsigned mode = selection->call_stack_mode;
    tine_error *err = choose("call stack mode", text, names, &mode);
    selection->call_stack_mode = mode;
    return err;
}

tine_error *tine_selection_inline_mode(tine_selection *selection, const char *text)
{
    static const char *const names[] = {"on", "off", NULL};
    unsigned mode = selection->hides_inlined;
    tine_error *err = choose("inline mode", text, names, &mode);
    selection->hides_inlined = mode;
    return err;
}

tine_error *tine_selection_loop_mode(tine_selection *selection, const char *text)
{
    static const char *const names[] = {"function-only", "loop-and-function", "loop-only", NULL};
    unsigned mode = selection->loop_mode;
    tine_error *err = choose("loop mode", text, names, &mode);
    selection->loop_mode = mode;
    return err;
}

void tine_selection_describe(const tine_selection *selection, tine_buffer *to)
{
    size_t start = to->count;
    TINE_EACH (filter, &selection->filters) {
        tine_buffer_puts(to, to->count > start ? " -filter " : "-filter ");
        tine_text_quote(to, *filter);
    }
    if (selection->begin || selection->end)
        tine_buffer_printf(to, "%s-time-filter %.9f:", to->count > start ? " " : "",
                           (double)selection->begin / 1e9);
    if (selection->end)
        tine_buffer_printf(to, "%.9f", (double)selection->end / 1e9);
}
