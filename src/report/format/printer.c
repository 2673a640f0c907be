#include "report/format/formats.h"

#include <math.h>

enum {
    BLOCK_SIZE = 1 << 16
};

tine_error *tine_printer_open(const tine_report_job *job, tine_printer *out)
{
    *out = (tine_printer){.job = job};
    return tine_report_output(job, &out->file);
}

void tine_printer_write(tine_printer *printer, tine_buffer *text)
{
    tine_buffer *buffer = printer->job->request->buffer;
    if (buffer)
        tine_buffer_append(buffer, text->items, text->count);
    else if (text->count)
        printer->has_failed |= !fwrite(text->items, text->count, 1, printer->file);
    text->count = 0;
}

void tine_printer_end_line(tine_printer *printer)
{
    TINE_PUSH(&printer->text, '\n');
    if (printer->text.count >= BLOCK_SIZE && !printer->holds_text)
        tine_printer_write(printer, &printer->text);
}

void tine_printer_close(tine_printer *printer)
{
    tine_printer_write(printer, &printer->text);
    TINE_RELEASE(&printer->text);
    TINE_RELEASE(&printer->scratch);
    TINE_RELEASE(&printer->escaped);
}

void tine_printer_repeat(tine_printer *printer, char character, size_t count)
{
    TINE_RESERVE(&printer->text, count);
    memset(printer->text.items + printer->text.count, character, count);
    printer->text.count += count;
}

// Returns the end of the digits. printf would take most of the time of a large report.
static inline uint8_t *write_digits(uint8_t *at, uint64_t value, size_t count)
{
    for (size_t i = count; i-- > 0; value /= 10)
        at[i] = (uint8_t)('0' + value % 10);
    return at + count;
}

static inline size_t count_digits(uint64_t value)
{
    size_t count = 1;
    for (; value >= 10; value /= 10)
        count++;
    return count;
}

static void put_digits(tine_buffer *to, uint64_t value, bool has_commas)
{
    size_t count = count_digits(value);
    count += has_commas ? (count - 1) / 3 : 0;
    TINE_RESERVE(to, count);
    uint8_t *at = to->items + (to->count += count);
    for (; has_commas && value >= 1000; value /= 1000) {
        write_digits(at -= 3, value % 1000, 3);
        *--at = ',';
        count -= 4;
    }
    write_digits(at - count, value, count);
}

static void put_address(tine_buffer *to, uint64_t value)
{
    char text[24], *at = text + sizeof text;
    do
        *--at = "0123456789abcdef"[value & 15];
    while (value >>= 4);
    *--at = 'x';
    *--at = '0';
    tine_buffer_append(to, at, (size_t)(text + sizeof text - at));
}

static void put_text(tine_buffer *to, const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    tine_buffer_append(to, text, plain);
    if (text[plain])
        tine_text_escape(to, text + plain);
}

// Rounds to `most` decimals, then drops final zeros down to `least`. Inlined, it divides only by
// constants.
__attribute__((always_inline)) static inline void put_decimal(tine_buffer *to, double value,
                                                              size_t least, size_t most)
{
    enum {
        ROOM = 32
    };
    static const uint32_t scales[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    uint64_t scale = scales[most];
    double scaled = fabs(value) * (double)scale + 0.5;
    if (!(scaled < 1e19)) {
        tine_buffer_printf(to, "%.1f", value);
        return;
    }
    uint64_t units = (uint64_t)scaled, whole = units / scale;
    TINE_RESERVE(to, ROOM);
    uint8_t *at = to->items + to->count;
    if (value < 0 && units)
        *at++ = '-';
    at = write_digits(at, whole, count_digits(whole));
    *at++ = '.';
    if (units % scale)
        write_digits(at, units % scale, most);
    else
        memset(at, '0', most = least);
    while (most > least && at[most - 1] == '0')
        most--;
    to->count = (size_t)(at + most - to->items);
}

void tine_field_for_programs(tine_buffer *to, tine_field field)
{
    switch (field.kind) {
    case TINE_FIELD_EMPTY:
    case TINE_FIELD_UNMEASURED:
        break;
    case TINE_FIELD_TEXT:
        put_text(to, field.text);
        break;
    case TINE_FIELD_COUNT:
    case TINE_FIELD_ID:
        put_digits(to, field.count, false);
        break;
    case TINE_FIELD_ADDRESS:
        put_address(to, field.count);
        break;
    case TINE_FIELD_SECONDS:
        put_decimal(to, field.number, field.number == 0 ? 1 : 6, 9);
        break;
    case TINE_FIELD_PERCENT:
    case TINE_FIELD_NUMBER:
        put_decimal(to, field.number, 1, 6);
        break;
    }
}

static void put_short_time(tine_buffer *to, double seconds)
{
    static const char *const units[] = {"ms", "us", "ns"};
    size_t unit = 0;
    double value = seconds * 1e3;
    for (; value < 1 && unit + 1 < TINE_COUNT(units); unit++)
        value *= 1e3;
    tine_buffer_printf(to, "%.4g%s", value, units[unit]);
}

void tine_field_for_people(tine_buffer *to, tine_field field, unsigned flags)
{
    if (flags & TINE_COLUMN_FINE && field.kind == TINE_FIELD_SECONDS && field.number > 0 &&
        field.number < 1) {
        put_short_time(to, field.number);
        return;
    }
    if (flags & TINE_COLUMN_SIGNED && field.kind >= TINE_FIELD_SECONDS && field.number > 0)
        TINE_PUSH(to, '+');
    switch (field.kind) {
    case TINE_FIELD_UNMEASURED:
        tine_buffer_puts(to, "n/a");
        break;
    case TINE_FIELD_COUNT:
        put_digits(to, field.count, true);
        break;
    case TINE_FIELD_SECONDS:
        if (field.number == 0)
            TINE_PUSH(to, '0');
        else
            put_decimal(to, field.number, 3, 3);
        TINE_PUSH(to, 's');
        break;
    case TINE_FIELD_PERCENT:
        put_decimal(to, field.number, 1, 1);
        TINE_PUSH(to, '%');
        break;
    case TINE_FIELD_NUMBER:
        put_decimal(to, field.number, fabs(field.number) < 1000 ? 3 : 1, 3);
        break;
    default:
        tine_field_for_programs(to, field);
    }
}
