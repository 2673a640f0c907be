#include "report/format/shorten.h"

#include <utf8proc.h>

#define DOTS "..."
enum {
    DOTS_WIDTH = 3,
    DEEPEST_KEPT = 3
};

// Steps over one character, and returns its width.
static size_t advance(tine_bytes text, size_t *at)
{
    utf8proc_int32_t point;
    utf8proc_ssize_t size = 0;
    if (text.data[*at] >= 0x80)
        size = utf8proc_iterate(text.data + *at, (utf8proc_ssize_t)(text.size - *at), &point);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? (size_t)utf8proc_charwidth(point) : 1;
}

size_t tine_shorten_width(tine_bytes text)
{
    uint64_t bits = 0, word;
    size_t done = 0;
    for (; done + sizeof word <= text.size; done += sizeof word) {
        memcpy(&word, text.data + done, sizeof word);
        bits |= word;
    }
    for (; done < text.size; done++)
        bits |= text.data[done];
    if (!(bits & UINT64_MAX / 0xff * 0x80))
        return text.size;
    size_t width = 0;
    for (size_t at = 0; at < text.size;)
        width += advance(text, &at);
    return width;
}

size_t tine_shorten_prefix(tine_bytes text, size_t width)
{
    size_t kept = 0, used = 0;
    for (size_t at = 0; at < text.size && (used += advance(text, &at)) <= width;)
        kept = at;
    return kept;
}

static bool fits(const tine_buffer *text, size_t width)
{
    return tine_shorten_width(tine_buffer_bytes(text)) <= width;
}

static void replace_with_dots(tine_buffer *text, size_t from, size_t to)
{
    size_t tail = text->count - to;
    TINE_RESERVE(text, DOTS_WIDTH);
    memmove(text->items + from + DOTS_WIDTH, text->items + to, tail);
    memset(text->items + from, '.', DOTS_WIDTH);
    text->count = from + DOTS_WIDTH + tail;
}

void tine_shorten_text(tine_buffer *text, size_t width)
{
    tine_bytes whole = tine_buffer_bytes(text);
    size_t left = tine_shorten_width(whole);
    if (left <= width)
        return;
    if (width <= DOTS_WIDTH) {
        text->count = 0;
        tine_buffer_append(text, DOTS, width);
        return;
    }
    size_t head = (width - DOTS_WIDTH) / 2, tail = width - DOTS_WIDTH - head, end = 0;
    while (left > tail)
        left -= advance(whole, &end);
    replace_with_dots(text, tine_shorten_prefix(whole, head), end);
}

// The size of "operator<<", "->" or the like at `at`, whose brackets enclose nothing; else 0.
static size_t unpaired_size(const char *at)
{
    static const char word[] = "operator";
    if (at[0] == '-' && at[1] == '>')
        return 2;
    if (*at != 'o' || strncmp(at, word, sizeof word - 1) != 0)
        return 0;
    const char *sign = at + sizeof word - 1;
    size_t size = strncmp(sign, "()", 2) == 0 ? 2 : strspn(sign, "<>=-");
    return sizeof word - 1 + size;
}

// Replaces what is inside `pair` of brackets, where more than `kept` of them are open.
static void collapse(tine_buffer *text, const char pair[2], size_t kept)
{
    tine_buffer shorter = {0};
    const char *at = tine_buffer_string(text), *hidden = NULL;
    for (size_t depth = 0; *at;) {
        size_t size = unpaired_size(at);
        bool opens = !size && *at == pair[0], closes = !size && *at == pair[1] && depth;
        if (closes && --depth == kept && hidden) {
            size_t inside = (size_t)(at - hidden);
            tine_buffer_append(&shorter, inside > DOTS_WIDTH ? DOTS : hidden,
                               TINE_MIN(inside, (size_t)DOTS_WIDTH));
            hidden = NULL;
        }
        size = TINE_MAX(size, 1);
        if (!hidden)
            tine_buffer_append(&shorter, at, size);
        at += size;
        if (opens && depth++ == kept)
            hidden = at;
    }
    tine_buffer_puts(&shorter, hidden ? hidden : "");
    free(text->items);
    *text = shorter;
}

static void drop_scopes(tine_buffer *text, size_t width)
{
    const char *whole = tine_buffer_string(text), *at = whole;
    size_t left = tine_shorten_width(tine_buffer_bytes(text));
    for (const char *next; (next = strstr(at + 1, "::")); at = next) {
        left -= tine_shorten_width((tine_bytes){(const uint8_t *)at, (size_t)(next - at)});
        if (left + DOTS_WIDTH <= width || !strstr(next + 1, "::")) {
            replace_with_dots(text, 0, (size_t)(next - whole));
            return;
        }
    }
}

void tine_shorten_symbol(tine_buffer *text, size_t width)
{
    for (size_t kept = DEEPEST_KEPT; kept-- > 0 && !fits(text, width);)
        collapse(text, "<>", kept);
    if (!fits(text, width))
        collapse(text, "()", 0);
    if (!fits(text, width))
        drop_scopes(text, width);
    tine_shorten_text(text, width);
}
