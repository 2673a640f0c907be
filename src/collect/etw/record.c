#include "collect/etw/record.h"

static const struct {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
    uint8_t group;
} providers[] = {
    {0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}, 0x0f},
    {0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}, 0x18},
    {0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}, 0x05},
    {0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}, 0x03},
    {0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}, 0x14},
    {0x01853a65, 0x418f, 0x4f36, {0xae, 0xfc, 0xdc, 0x0f, 0x1d, 0x2f, 0xd2, 0x35}, 0x0b},
    {0xb3e675d7, 0x2554, 0x4f18, {0x83, 0x0b, 0x27, 0x62, 0x73, 0x25, 0x60, 0xde}, 0xf0},
    {0x9b79ee91, 0xb5fd, 0x41c0, {0xa2, 0x43, 0x42, 0x48, 0xe2, 0x66, 0xe9, 0xd0}, 0xf1},
    {0xe13c0d23, 0xccbc, 0x4e12, {0x93, 0x1b, 0xd9, 0xcc, 0x2e, 0xee, 0x27, 0xe4}, 0xf2},
    {0xa669021c, 0xc450, 0x4609, {0xa0, 0x35, 0x5a, 0xf5, 0x9a, 0xf4, 0xdf, 0x18}, 0xf3},
};

enum tine_etw_type tine_etw_type_of(const uint8_t *guid, uint8_t opcode, uint16_t id)
{
    for (size_t i = 0; i < TINE_COUNT(providers); i++) {
        if (memcmp(&providers[i], guid, 16) != 0)
            continue;
        unsigned number = providers[i].group >= TINE_ETW_METHOD >> 8 ? id : opcode;
        return number > UINT8_MAX ? TINE_ETW_OTHER : providers[i].group << 8 | number;
    }
    return TINE_ETW_OTHER;
}

const void *tine_etw_provider_of(enum tine_etw_type type)
{
    size_t i = 0;
    while (providers[i].group != type >> 8)
        i++;
    return &providers[i];
}

const char *tine_etw_event_name(const char *source)
{
    static const char *const names[][2] = {{"TotalCycles", "cycles"},
                                           {"TotalIssues", "instructions"},
                                           {"InstructionRetired", "instructions"}};
    for (size_t i = 0; i < TINE_COUNT(names); i++)
        if (strcmp(source, names[i][0]) == 0)
            return names[i][1];
    return source;
}

char *tine_etw_read_text(tine_cursor *c)
{
    tine_buffer text = {0};
    for (uint32_t code; tine_cursor_left(c) >= 2 && (code = tine_cursor_le16(c));) {
        tine_cursor ahead = *c;
        uint32_t low = tine_cursor_le16(&ahead);
        if (code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            *c = ahead;
        }
        unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        TINE_PUSH(&text, (uint8_t)(more ? 0xff80 >> more | code >> 6 * more : code));
        while (more--)
            TINE_PUSH(&text, (uint8_t)(0x80 | (code >> 6 * more & 0x3f)));
    }
    return tine_buffer_finish(&text);
}
