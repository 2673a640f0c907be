#include "channel/annotate.h"

#include "channel/system.h"

#include <string.h>

enum {
    SHORT_TEXT = 63
};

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

// NULL if the text is too long.
static inline char *copy_short_text(char *to, const char *text)
{
    size_t size = 0;
    for (; text && text[size]; size++) {
        if (size == SHORT_TEXT)
            return NULL;
        to[size] = text[size];
    }
    to[size] = '\0';
    return to + size + 1;
}

// What tine_annotate() does, in the usual case and with no call. False leaves it to that.
__attribute__((always_inline)) static inline bool send_quickly(tine_agent_thread *thread,
                                                               enum tine_annotation type,
                                                               uint64_t depth, const char *domain,
                                                               const char *name)
{
    enum {
        ROOM = sizeof(tine_channel_record) + sizeof depth + 2 * (SHORT_TEXT + 1)
    };
    if (thread->is_busy || thread->is_ending)
        return false;
    tine_agent_set_busy(thread, true);
    tine_channel_block *block = thread->block;
    char *end = NULL;
    if (block && thread->used + ROOM <= sizeof block->records &&
        thread->epoch == __atomic_load_n(thread->process_epoch, __ATOMIC_ACQUIRE)) {
        tine_channel_record *record = (tine_channel_record *)(block->records + thread->used);
        __builtin_prefetch((char *)record + 512, 1);
        char *payload = memcpy(record + 1, &depth, sizeof depth);
        end = payload + sizeof depth;
        if ((domain || name) && (end = copy_short_text(end, domain)))
            end = copy_short_text(end, name);
        if (end) {
            uint64_t now = tine_quick_clock_read(&thread->tasks.clock);
            thread->last_time = now > thread->last_time ? now : thread->last_time + 1;
            *record = (tine_channel_record){thread->last_time, TINE_FAMILY_ANNOTATIONS,
                                            (uint8_t)type, .size = (uint16_t)(end - payload)};
            thread->used += sizeof *record + tine_channel_padded((uint32_t)(end - payload));
            __atomic_store_n(&block->used, thread->used, __ATOMIC_RELEASE);
        }
    }
    tine_agent_set_busy(thread, false);
    return end;
}

static inline tine_agent_thread *own_thread(void)
{
    tine_agent_thread *thread = tine_agent_is_heard() ? tine_agent_system_thread() : NULL;
    if (thread && thread->tasks.channel != tine_agent_channel)
        thread->tasks = (tine_agent_tasks){.channel = tine_agent_channel};
    return thread;
}

// An end is sent only if its beginning was, so no loss can pair two that do not belong together.
void tine_annotate_task_begin(uint64_t time, const char *domain, const char *name)
{
    tine_agent_thread *thread = own_thread();
    if (!thread)
        return;
    uint32_t depth = thread->tasks.depth++;
    bool is_sent =
        (!time && send_quickly(thread, TINE_ANNOTATION_TASK_BEGIN, depth, domain, name)) ||
        tine_annotate(TINE_ANNOTATION_TASK_BEGIN, time, depth, domain, name);
    if (is_sent && depth < TINE_DEEPEST_TASK)
        thread->tasks.sent[depth / 64] |= (uint64_t)1 << depth % 64;
}

void tine_annotate_task_end(uint64_t time)
{
    tine_agent_thread *thread = own_thread();
    if (!thread || !thread->tasks.depth)
        return;
    tine_agent_tasks *tasks = &thread->tasks;
    uint32_t depth = tasks->depth - 1;
    if (depth < TINE_DEEPEST_TASK && tasks->sent[depth / 64] >> depth % 64 & 1) {
        tasks->sent[depth / 64] &= ~((uint64_t)1 << depth % 64);
        if (time || !send_quickly(thread, TINE_ANNOTATION_TASK_END, depth, NULL, NULL))
            tine_annotate(TINE_ANNOTATION_TASK_END, time, depth, NULL, NULL);
    }
    tasks->depth = depth;
}
