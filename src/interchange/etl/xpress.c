#include "interchange/etl/xpress.h"

#include "base/memory.h"

enum {
    SHORTEST_MATCH = 3,
    NO_NIBBLE = -1
};

// A length that fills its field goes on in a wider one. Two matches share a byte of nibbles.
static uint64_t read_length(tine_cursor *c, uint64_t length, int *nibble)
{
    if (length < 7)
        return length;
    int pair = *nibble == NO_NIBBLE ? tine_cursor_u8(c) : *nibble;
    *nibble = *nibble == NO_NIBBLE ? pair >> 4 : NO_NIBBLE;
    if ((length += pair & 15) < 7 + 15 || (length += tine_cursor_u8(c)) < 7 + 15 + 255)
        return length;
    length = tine_cursor_le16(c);
    return length ? length : tine_cursor_le32(c);
}

bool tine_xpress_unpack(tine_bytes packed, uint8_t *to, size_t size)
{
    tine_cursor c = tine_cursor_over(packed);
    uint32_t flags = 0;
    int flags_left = 0, nibble = NO_NIBBLE;
    for (size_t done = 0; done < size && !c.failed;) {
        if (!flags_left) {
            flags = tine_cursor_le32(&c);
            flags_left = 32;
        }
        if (!(flags >> --flags_left & 1)) {
            to[done++] = tine_cursor_u8(&c);
            continue;
        }
        uint16_t match = tine_cursor_le16(&c);
        size_t distance = (size_t)(match >> 3) + 1;
        uint64_t length = read_length(&c, match & 7, &nibble) + SHORTEST_MATCH;
        if (distance > done)
            return false;
        for (size_t end = done + (size_t)TINE_MIN(length, size - done); done < end; done++)
            to[done] = to[done - distance];
    }
    return !c.failed;
}
