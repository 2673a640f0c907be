#include "collect/record/announced.h"

#define TEXT_LIMIT ((size_t)256 << 20)
#define CODE_LIMIT ((size_t)64 << 20)

struct tine_announcement {
    uint32_t pid;
    tine_given_name name; // Owns what it points to.
};

static tine_bytes copy_of(tine_bytes bytes)
{
    return (tine_bytes){bytes.size ? tine_copy_bytes(bytes.data, bytes.size) : NULL, bytes.size};
}

static void release_name(const tine_given_name *name)
{
    const void *const parts[] = {name->name, name->file, name->code.data, name->lines.data};
    for (size_t i = 0; i < TINE_COUNT(parts); i++)
        free((void *)parts[i]);
}

void tine_announced_add(tine_announced_code *announced, uint32_t pid, const tine_given_name *name)
{
    announced->text_bytes += sizeof(struct tine_announcement) + strlen(name->name) +
                             strlen(name->file) + name->lines.size;
    if (announced->text_bytes > TEXT_LIMIT)
        return;
    tine_given_name copy = *name;
    copy.name = tine_copy(name->name);
    copy.file = tine_copy(name->file);
    copy.lines = copy_of(name->lines);
    copy.code = name->code.size > CODE_LIMIT - announced->code_bytes ? (tine_bytes){0}
                                                                     : copy_of(name->code);
    announced->code_bytes += copy.code.size;
    TINE_PUSH(&announced->waiting, (struct tine_announcement){pid, copy});
}

void tine_announced_write(tine_announced_code *announced, const tine_map *modules,
                          tine_writer *writer)
{
    size_t kept = 0;
    TINE_EACH (each, &announced->waiting) {
        each->name.module.index = tine_map_get(modules, each->pid, 0);
        if (!each->name.module.index) {
            announced->waiting.items[kept++] = *each;
            continue;
        }
        tine_writer_name(writer, &each->name);
        release_name(&each->name);
    }
    announced->waiting.count = kept;
    if (announced->text_bytes > TEXT_LIMIT && !announced->is_over_limit) {
        TINE_AUTO_FREE char *text =
            tine_format("the target described over %zu MB of names and lines "
                        "of generated code, so the rest has no names",
                        TEXT_LIMIT >> 20);
        tine_writer_note(writer, &(tine_note){text, "collect for a shorter time"});
    }
    announced->is_over_limit = announced->text_bytes > TEXT_LIMIT;
}

void tine_announced_release(tine_announced_code *announced)
{
    TINE_EACH (each, &announced->waiting)
        release_name(&each->name);
    TINE_RELEASE(&announced->waiting);
}
