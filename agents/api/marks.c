// The calls of <tine.h> that only tell the collector something.
#include "api/exported.h"
#include "channel/annotate.h"

__attribute__((constructor)) static void find_collector(void)
{
    tine_agent_connect();
}

int tine_is_collecting(void)
{
    return tine_agent_is_heard();
}

void tine_pause(void)
{
    tine_agent_order(TINE_ORDER_PAUSE);
}

void tine_resume(void)
{
    tine_agent_order(TINE_ORDER_RESUME);
}

void tine_name_thread(const char *name)
{
    tine_annotate(TINE_ANNOTATION_THREAD_NAME, 0, 0, NULL, name);
}

void tine_task_begin(const char *name)
{
    if (tine_agent_is_heard())
        tine_annotate_task_begin(0, NULL, name);
}

void tine_task_end(void)
{
    if (tine_agent_is_heard())
        tine_annotate_task_end(0);
}

void tine_frame_begin(const char *domain)
{
    if (tine_agent_is_heard())
        tine_annotate(TINE_ANNOTATION_FRAME_BEGIN, 0, 0, domain, NULL);
}

void tine_frame_end(const char *domain)
{
    if (tine_agent_is_heard())
        tine_annotate(TINE_ANNOTATION_FRAME_END, 0, 0, domain, NULL);
}

void tine_counter_set(const char *name, double value)
{
    if (tine_agent_is_heard())
        tine_annotate_counter(TINE_ANNOTATION_COUNTER_SET, 0, value, NULL, name);
}

void tine_counter_add(const char *name, double change)
{
    if (tine_agent_is_heard())
        tine_annotate_counter(TINE_ANNOTATION_COUNTER_ADD, 0, change, NULL, name);
}
