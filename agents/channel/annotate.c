#include "channel/annotate.h"

#include "channel/system.h"

#include <string.h>

// Cuts a long one between characters.
static size_t measure(const char *text)
{
    size_t size = text ? strnlen(text, TINE_LONGEST_ANNOTATION) : 0;
    if (size == TINE_LONGEST_ANNOTATION)
        while (size > TINE_LONGEST_ANNOTATION - 3 && (text[size] & 0xc0) == 0x80)
            size--;
    return size;
}

static char *put_text(char *to, const char *text, size_t size)
{
    if (size)
        memcpy(to, text, size);
    to[size] = '\0';
    return to + size + 1;
}

bool tine_annotate(enum tine_annotation type, uint64_t time, uint64_t number, const char *domain,
                   const char *name)
{
    if (!tine_agent_is_heard())
        return false;
    size_t domain_size = measure(domain), name_size = measure(name);
    size_t text_size = domain_size + name_size ? domain_size + name_size + 2 : 0;
    uint64_t *words =
        tine_agent_reserve(TINE_FAMILY_ANNOTATIONS, type | (time ? TINE_ANNOTATION_DATED : 0),
                           (time ? 2 : 1) * sizeof *words + text_size);
    if (!words)
        return false;
    if (time)
        *words++ = time;
    *words++ = number;
    if (text_size)
        put_text(put_text((char *)words, domain, domain_size), name, name_size);
    tine_agent_commit();
    return true;
}

void tine_annotate_counter(enum tine_annotation type, uint64_t time, double value,
                           const char *domain, const char *name)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    tine_annotate(type, time, bits, domain, name);
}

static tine_agent_tasks *own_tasks(void)
{
    tine_agent_thread *thread = tine_agent_is_heard() ? tine_agent_system_thread() : NULL;
    if (thread && thread->tasks.channel != tine_agent_channel)
        thread->tasks = (tine_agent_tasks){.channel = tine_agent_channel};
    return thread ? &thread->tasks : NULL;
}

// An end is sent only if its beginning was, so no loss can pair two that do not belong together.
void tine_annotate_task_begin(uint64_t time, const char *domain, const char *name)
{
    tine_agent_tasks *tasks = own_tasks();
    if (!tasks)
        return;
    uint32_t depth = tasks->depth++;
    if (tine_annotate(TINE_ANNOTATION_TASK_BEGIN, time, depth, domain, name) &&
        depth < TINE_DEEPEST_TASK)
        tasks->sent[depth / 64] |= (uint64_t)1 << depth % 64;
}

void tine_annotate_task_end(uint64_t time)
{
    tine_agent_tasks *tasks = own_tasks();
    if (!tasks || !tasks->depth)
        return;
    uint32_t depth = tasks->depth - 1;
    if (depth < TINE_DEEPEST_TASK && tasks->sent[depth / 64] >> depth % 64 & 1) {
        tasks->sent[depth / 64] &= ~((uint64_t)1 << depth % 64);
        tine_annotate(TINE_ANNOTATION_TASK_END, time, depth, NULL, NULL);
    }
    tasks->depth = depth;
}
