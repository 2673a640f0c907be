#include "interchange/export/common.h"

#include "base/json.h"

enum {
    FLUSHED_BYTES = 1 << 16
};

size_t tine_export_column(const tine_export_job *job, tine_event_id event)
{
    size_t column = 0;
    while (column < job->events.count && job->events.items[column].index != event.index)
        column++;
    return column;
}

char *tine_export_title(const tine_export_job *job)
{
    const tine_manifest *manifest = job->result->manifest;
    if (!manifest->command.count)
        return tine_copy(*manifest->target ? manifest->target : job->result->dir);
    TINE_AUTO_BUFFER title = {0};
    TINE_EACH (word, &manifest->command) {
        tine_buffer_puts(&title, title.count ? " " : "");
        tine_text_quote(&title, *word);
    }
    return tine_buffer_finish(&title);
}

static int append_dump(const char *text, size_t size, void *to)
{
    tine_buffer_append(to, text, size);
    return 0;
}

void tine_export_json_text(tine_buffer *to, const char *text)
{
    json_t *string = tine_json_text(text);
    if (json_dump_callback(string, append_dump, to, JSON_ENCODE_ANY) != 0)
        tine_memory_exhausted();
    json_decref(string);
}

void tine_export_decimal(tine_buffer *to, uint64_t value, uint64_t divisor)
{
    char digits[48];
    size_t at = sizeof digits;
    for (; divisor > 1; divisor /= 10, value /= 10)
        if (value % 10 || at < sizeof digits)
            digits[--at] = (char)('0' + value % 10);
    if (at < sizeof digits)
        digits[--at] = '.';
    do
        digits[--at] = (char)('0' + value % 10);
    while ((value /= 10));
    tine_buffer_append(to, digits + at, sizeof digits - at);
}

void tine_export_flush(const tine_export_job *job, tine_buffer *text, bool is_last)
{
    if (text->count < (is_last ? 1 : FLUSHED_BYTES))
        return;
    fwrite(text->items, 1, text->count, job->to);
    text->count = 0;
}
