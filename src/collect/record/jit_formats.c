#include "collect/record/jit_formats.h"

#include <ctype.h>

static void skip_blanks(tine_cursor *c)
{
    while (tine_cursor_left(c) && (c->data[c->pos] == ' ' || c->data[c->pos] == '\t'))
        c->pos++;
}

static bool skip_text(tine_cursor *c, const char *text)
{
    size_t size = strlen(text);
    return tine_cursor_left(c) >= size && memcmp(c->data + c->pos, text, size) == 0 &&
           tine_cursor_take(c, size);
}

// A blank must follow it.
static uint64_t read_hex(tine_cursor *c)
{
    if (!skip_text(c, "0x"))
        skip_text(c, "0X");
    uint64_t value = 0;
    size_t start = c->pos;
    while (tine_cursor_left(c) && isxdigit(c->data[c->pos]) && !(value >> 60)) {
        int digit = tolower(c->data[c->pos++]);
        value = value << 4 | (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    size_t end = c->pos;
    skip_blanks(c);
    c->failed |= end == start || c->pos == end;
    return value;
}

enum tine_map_line_kind tine_jit_parse_map_line(tine_bytes line, tine_map_line *out)
{
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    tine_cursor c = tine_cursor_over(line);
    skip_text(&c, "\xef\xbb\xbf");
    skip_blanks(&c);
    if (!tine_cursor_left(&c))
        return TINE_MAP_LINE_BLANK;
    out->start = read_hex(&c);
    out->size = read_hex(&c);
    out->name = (tine_bytes){c.data + c.pos, tine_cursor_left(&c)};
    if (!out->name.size || memchr(out->name.data, 0, out->name.size) ||
        out->start + out->size < out->start)
        return TINE_MAP_LINE_BAD;
    return out->size ? TINE_MAP_LINE_CODE : TINE_MAP_LINE_BLANK;
}

bool tine_jit_parse_dump_header(tine_bytes bytes, tine_dump_header *out)
{
    enum {
        MAGIC = 0x4a695444
    };
    tine_cursor c = tine_cursor_over(bytes);
    uint32_t magic = tine_cursor_le32(&c);
    tine_cursor_le32(&c); // The version: each so far has only added to the one before.
    out->size = tine_cursor_le32(&c);
    tine_cursor_le32(&c);
    out->is_v8 = tine_cursor_le32(&c) == 0xdeadbeef; // Others leave this padding zero.
    tine_cursor_take(&c, 12);
    out->has_own_clock = tine_cursor_le64(&c) & 1;
    return !c.failed && magic == MAGIC && out->size >= TINE_DUMP_HEADER_SIZE;
}

uint32_t tine_jit_dump_record_size(tine_bytes prefix)
{
    tine_cursor c = tine_cursor_over(prefix);
    return (uint32_t)(tine_cursor_le64(&c) >> 32);
}

bool tine_jit_parse_dump_record(tine_bytes bytes, tine_dump_record *out)
{
    tine_cursor c = tine_cursor_over(bytes);
    uint32_t id = (uint32_t)tine_cursor_le64(&c);
    *out = (tine_dump_record){TINE_MIN(id, TINE_DUMP_OTHER), tine_cursor_le64(&c), .name = ""};
    if (out->kind == TINE_DUMP_LINES) {
        out->start = tine_cursor_le64(&c);
        out->size = tine_cursor_le64(&c);
        out->body = (tine_bytes){c.data + c.pos, tine_cursor_left(&c)};
        return !c.failed;
    }
    if (out->kind == TINE_DUMP_OTHER)
        return !c.failed;
    // The pid, the tid, a second copy of the address, and for a move the old address.
    tine_cursor_take(&c, out->kind == TINE_DUMP_MOVE ? 24 : 16);
    out->start = tine_cursor_le64(&c);
    out->size = tine_cursor_le64(&c);
    out->index = tine_cursor_le64(&c);
    if (out->kind == TINE_DUMP_LOAD) {
        out->name = tine_cursor_text(&c);
        if (tine_cursor_left(&c) >= out->size)
            out->body = (tine_bytes){c.data + c.pos, (size_t)out->size};
    }
    return !c.failed && out->start + out->size >= out->start;
}

// V8 10 and 11 free the name of a file before they write it, so that its first bytes are anything,
// NULs included. Such a name ends where the next entry, with an address in the same code, begins.
enum {
    SPOILED_BYTES = 16
};

static tine_bytes read_file_name(tine_cursor *c, const tine_dump_header *header, uint64_t start,
                                 bool is_last)
{
    size_t first = c->pos;
    tine_cursor_text(c);
    while (header->is_v8 && !c->failed && c->pos - first <= SPOILED_BYTES) {
        tine_cursor next = *c;
        if (is_last ? tine_cursor_left(c) < 8 : tine_cursor_le64(&next) - start < (1 << 28))
            break;
        tine_cursor_text(c);
    }
    return (tine_bytes){c->data + first, c->failed ? 0 : c->pos - first - 1};
}

static bool is_same_file(const tine_dump_header *header, tine_bytes a, tine_bytes b)
{
    size_t skipped = header->is_v8 ? TINE_MIN(a.size, (size_t)SPOILED_BYTES) : 0;
    return a.size == b.size && memcmp(a.data + skipped, b.data + skipped, a.size - skipped) == 0;
}

// V8 calls a function "JS:*name FILE:LINE:COLUMN", which has the name unspoiled. Before version 11
// there is no column.
static tine_bytes mend_file_name(tine_bytes file, const char *function)
{
    size_t end = strlen(function);
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t digits = end;
        while (digits && isdigit((unsigned char)function[digits - 1]))
            digits--;
        if (digits && digits < end && function[digits - 1] == ':')
            end = digits - 1;
    }
    if (end <= file.size || function[end] != ':')
        return (tine_bytes){file.data, 0};
    tine_cursor c =
        tine_cursor_over((tine_bytes){(const uint8_t *)function + end - file.size, file.size});
    skip_text(&c, "file://");
    return (tine_bytes){c.data + c.pos, tine_cursor_left(&c)};
}

tine_bytes tine_jit_convert_lines(const tine_dump_header *header, const tine_dump_record *lines,
                                  const char *function, tine_buffer *to)
{
    // V8 shifts its lines to suit the files that perf inject makes, which start with an ELF header.
    uint64_t start = lines->start + (header->is_v8 ? 0x40 : 0), last_offset = 0;
    tine_bytes home = {(const uint8_t *)"", 0};
    bool is_at_home = true;
    uint32_t last_line = 0;
    tine_cursor c = tine_cursor_over(lines->body);
    for (uint64_t i = 0; i < lines->size; i++) {
        uint64_t offset = tine_cursor_le64(&c) - start;
        uint32_t line = (uint32_t)tine_cursor_le64(&c);
        tine_bytes file = read_file_name(&c, header, start, i + 1 == lines->size);
        if (c.failed)
            break;
        home = i ? home : file;
        if (file.size != 1 || *file.data != 0xff) // That stands for the file before.
            is_at_home = is_same_file(header, file, home);
        line = is_at_home && line <= INT32_MAX ? line : 0;
        if (offset < last_offset || offset > UINT32_MAX || line == last_line)
            continue;
        tine_buffer_varint(to, offset - last_offset);
        tine_buffer_varint(to, line);
        last_offset = offset;
        last_line = line;
    }
    return header->is_v8 ? mend_file_name(home, function) : home;
}
