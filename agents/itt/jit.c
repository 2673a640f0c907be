// The collector's side of ITT's JIT API. Code needs no unloading: a later name replaces it.
#include "channel/annotate.h"
#include "itt/itt.h"

#include <string.h>

enum {
    LONGEST_TEXT = 1023
};

unsigned Initialize(void)
{
    return tine_agent_connect();
}

static char *put(char *to, const void *bytes, size_t size)
{
    return size ? (char *)memcpy(to, bytes, size) + size : to;
}

static bool send_method(const itt_jit_method *method, const char *file)
{
    uint64_t address = (uintptr_t)method->address;
    size_t file_size = file ? strnlen(file, LONGEST_TEXT) : 0;
    size_t name_size = strnlen(method->name, LONGEST_TEXT);
    size_t size = sizeof address + file_size + name_size + 2 + sizeof method->size;
    size_t room = (TINE_CHANNEL_LARGEST_PAYLOAD - size) / sizeof *method->lines;
    size_t lines = !method->lines ? 0 : method->line_count < room ? method->line_count : room;
    if (tine_agent_is_crowded())
        tine_agent_settle();
    char *to = tine_agent_reserve(TINE_FAMILY_ANNOTATIONS, TINE_ANNOTATION_CODE,
                                  size + lines * sizeof *method->lines);
    if (!to)
        return false;
    to = put(to, &address, sizeof address);
    to = put(put(to, file, file_size), "", 1);
    to = put(put(to, method->name, name_size), "", 1);
    to = put(to, &method->size, sizeof method->size);
    put(to, method->lines, lines * sizeof *method->lines);
    tine_agent_commit();
    return true;
}

unsigned NotifyEvent(unsigned event, const void *data)
{
    const itt_jit_method *method = data;
    if (event != ITT_JIT_LOAD && event != ITT_JIT_LOAD_V2 && event != ITT_JIT_LOAD_V3)
        return 1;
    return method && method->name &&
           send_method(method, event == ITT_JIT_LOAD ? method->first.file : method->later.file);
}
