#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

// The size of the well-formed UTF-8 sequence at `s`, or 0.
static size_t decode(const uint8_t *s, uint32_t *out)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = s[0] < 0x80   ? 1
                  : s[0] < 0xc0 ? 0
                  : s[0] < 0xe0 ? 2
                  : s[0] < 0xf0 ? 3
                  : s[0] < 0xf8 ? 4
                                : 0;
    uint32_t point = size == 1 ? s[0] : s[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((s[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (s[i] & 0x3f);
    }
    *out = point;
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[size] || point > 0x10ffff || surrogate ? 0 : size;
}

static bool is_inert(uint32_t point)
{
    bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    bool layout = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    bool barred_from_xml = point == 0xfffe || point == 0xffff;
    return !control && !layout && !barred_from_xml;
}

void tine_text_escape(tine_buffer *to, const char *text)
{
    const uint8_t *kept = (const uint8_t *)text, *at = kept;
    while (*at) {
        uint32_t point = 0;
        size_t size = decode(at, &point);
        if (size && is_inert(point)) {
            at += size;
            continue;
        }
        tine_buffer_append(to, kept, (size_t)(at - kept));
        tine_buffer_printf(to, "\\x%02X", *at);
        kept = ++at;
    }
    tine_buffer_append(to, kept, (size_t)(at - kept));
}

char *tine_text_escaped(const char *text)
{
    tine_buffer buffer = {0};
    tine_text_escape(&buffer, text);
    return tine_buffer_finish(&buffer);
}

void tine_text_quote(tine_buffer *to, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-";
    if (*word && !word[strspn(word, plain)]) {
        tine_buffer_puts(to, word);
        return;
    }
    TINE_PUSH(to, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            tine_buffer_puts(to, "'\\''");
        else
            TINE_PUSH(to, (uint8_t)*word);
    }
    TINE_PUSH(to, '\'');
}

char *tine_text_quoted(const char *word)
{
    tine_buffer buffer = {0};
    tine_text_quote(&buffer, word);
    return tine_buffer_finish(&buffer);
}

void tine_text_hex(tine_buffer *to, tine_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        tine_buffer_printf(to, "%02x", bytes.data[i]);
}

bool tine_text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tine_text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

const char *tine_text_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

bool tine_text_to_integer(const char *text, uint64_t *out)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno)
        return false;
    *out = value;
    return true;
}

bool tine_text_to_number(const char *text, double *out)
{
    char *end;
    double value = strtod(text, &end);
    if (!(isdigit((unsigned char)*text) || *text == '.') || *end || !isfinite(value))
        return false;
    *out = value;
    return true;
}
