#include "base/buffer.h"

void tine_buffer_append(tine_buffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    TINE_RESERVE(buffer, size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void tine_buffer_le(tine_buffer *buffer, uint64_t value, size_t size)
{
    tine_buffer_append(buffer, &value, size);
}

void tine_buffer_varint(tine_buffer *buffer, uint64_t value)
{
    TINE_RESERVE(buffer, 10);
    for (; value >= 0x80; value >>= 7)
        buffer->items[buffer->count++] = (uint8_t)(value | 0x80);
    buffer->items[buffer->count++] = (uint8_t)value;
}

void tine_buffer_zigzag(tine_buffer *buffer, uint64_t difference)
{
    tine_buffer_varint(buffer, difference << 1 ^ (0 - (difference >> 63)));
}

void tine_buffer_blob(tine_buffer *buffer, tine_bytes bytes)
{
    tine_buffer_varint(buffer, bytes.size);
    tine_buffer_append(buffer, bytes.data, bytes.size);
}

void tine_buffer_text(tine_buffer *buffer, const char *text)
{
    tine_buffer_puts(buffer, text ? text : "");
    TINE_PUSH(buffer, 0);
}

void tine_buffer_puts(tine_buffer *buffer, const char *text)
{
    tine_buffer_append(buffer, text, strlen(text));
}

void tine_buffer_printf(tine_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    TINE_AUTO_FREE char *text = tine_vformat(format, args);
    va_end(args);
    tine_buffer_puts(buffer, text);
}

char *tine_buffer_string(tine_buffer *buffer)
{
    TINE_RESERVE(buffer, 1);
    buffer->items[buffer->count] = 0;
    return (char *)buffer->items;
}

char *tine_buffer_finish(tine_buffer *buffer)
{
    char *text = tine_buffer_string(buffer);
    *buffer = (tine_buffer){0};
    return text;
}
