#include "cli/option_file.h"

#include "base/os/file.h"
#include "base/os/path.h"

enum {
    MOST_BYTES = 1 << 20
};

typedef struct {
    const char *at, *end;
    size_t line;
} scanner;

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool accept(scanner *s, const char *text)
{
    size_t size = strlen(text);
    if ((size_t)(s->end - s->at) < size || memcmp(s->at, text, size) != 0)
        return false;
    s->at += size;
    return true;
}

static char next(scanner *s)
{
    s->line += *s->at == '\n';
    return *s->at++;
}

static bool accept_continuation(scanner *s)
{
    bool is_found = !tine_path_is_separator('\\') && (accept(s, "\\\n") || accept(s, "\\\r\n"));
    s->line += is_found;
    return is_found;
}

static void skip_gaps(scanner *s)
{
    while (s->at < s->end) {
        if (*s->at == '#')
            while (s->at < s->end && *s->at != '\n' && *s->at != '\r')
                s->at++;
        else if (is_space(*s->at))
            next(s);
        else if (!accept_continuation(s) && !accept(s, "\xc2\xa0")) // A no-break space.
            return;
    }
}

static tine_error *read_word(scanner *s, tine_buffer *word)
{
    size_t first_line = s->line;
    char quote = 0;
    while (s->at < s->end && (quote || !is_space(*s->at))) {
        if (quote != '\'' && accept_continuation(s))
            continue;
        char c = next(s);
        if (quote ? c == quote : c == '\'' || c == '"') {
            quote = quote ? 0 : c;
            continue;
        }
        if (c == '\\' && !tine_path_is_separator(c) && s->at < s->end &&
            (!quote || (quote == '"' && strchr("\"\\$`", *s->at))))
            c = next(s);
        TINE_PUSH(word, (uint8_t)c);
    }
    if (!quote)
        return NULL;
    return tine_error_remedy(
        tine_error_new(TINE_USAGE, "the quote on line %zu is never closed", first_line),
        "close it, or put \\ before it");
}

tine_error *tine_option_file_parse(tine_bytes text, tine_arena *arena, tine_words *to)
{
    if (!text.size)
        return NULL;
    if (memchr(text.data, 0, text.size))
        return tine_error_remedy(
            tine_error_new(TINE_USAGE, "it has NUL bytes, so it is UTF-16 or is not text"),
            "save it as UTF-8");
    scanner s = {(const char *)text.data, (const char *)text.data + text.size, 1};
    accept(&s, "\xef\xbb\xbf");
    TINE_AUTO_BUFFER word = {0};
    for (skip_gaps(&s); s.at < s.end; skip_gaps(&s)) {
        word.count = 0;
        tine_error *err = read_word(&s, &word);
        if (err)
            return err;
        TINE_PUSH(to, tine_arena_copy(arena, tine_buffer_string(&word)));
    }
    return NULL;
}

tine_error *tine_option_file_read(const char *path, tine_arena *arena, tine_words *to)
{
    TINE_AUTO_BUFFER text = {0};
    tine_error *err = tine_file_read(path, MOST_BYTES, &text);
    if (err)
        return tine_error_remedy(err, "give -option-file a text file of up to %d MB",
                                 MOST_BYTES >> 20);
    err = tine_option_file_parse(tine_buffer_bytes(&text), arena, to);
    return err ? tine_error_context(err, "option file %s", path) : NULL;
}
