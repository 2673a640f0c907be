#include "profile/keys_tasks.h"

#include "profile/slices.h"

#include <inttypes.h>

#define NO_TASK "[Outside any task]"
#define NO_FRAME "[Outside any frame]"

static const tine_tracks *tracks_of(const tine_query *query)
{
    return tine_trace_tracks(tine_query_result(query)->trace);
}

// NULL for 0.
static const tine_task_path *path_at(const tine_query *query, uint32_t place)
{
    return place ? &tine_query_result(query)->task_places.paths.items[place] : NULL;
}

static const tine_task_path *task_at(const tine_query *query, const tine_point *point)
{
    return path_at(query, tine_tag_value(query, point, TINE_TAG_TASK));
}

static const tine_slice *frame_at(const tine_query *query, const tine_point *point)
{
    uint32_t value = tine_tag_value(query, point, TINE_TAG_FRAME);
    return value ? &tracks_of(query)->slices.items[value - 1] : NULL;
}

uint64_t tine_task_type_identity(tine_query *query, const tine_point *point)
{
    const tine_task_path *task = task_at(query, point);
    return task ? ((uint64_t)task->domain.index << 32 | task->name.index) + 1 : 0;
}

const char *tine_task_type_text(tine_query *query, const tine_point *point, tine_buffer *scratch)
{
    (void)scratch;
    const tine_task_path *task = task_at(query, point);
    return task ? tine_slice_name(tracks_of(query), task->name) : NO_TASK;
}

uint64_t tine_task_domain_identity(tine_query *query, const tine_point *point)
{
    const tine_task_path *task = task_at(query, point);
    return task ? (uint64_t)task->domain.index + 1 : 0;
}

const char *tine_task_domain_text(tine_query *query, const tine_point *point, tine_buffer *scratch)
{
    (void)scratch;
    const tine_task_path *task = task_at(query, point);
    return task ? tine_slice_name(tracks_of(query), task->domain) : NO_TASK;
}

uint64_t tine_task_stack_identity(tine_query *query, const tine_point *point)
{
    return tine_tag_value(query, point, TINE_TAG_TASK);
}

static void put_path(const tine_query *query, const tine_task_path *task, tine_buffer *to)
{
    if (task->outer) {
        put_path(query, path_at(query, task->outer), to);
        TINE_PUSH(to, ';');
    }
    for (const char *at = tine_slice_name(tracks_of(query), task->name); *at; at++)
        TINE_PUSH(to, *at == ';' ? ':' : (uint8_t)*at);
}

const char *tine_task_stack_text(tine_query *query, const tine_point *point, tine_buffer *scratch)
{
    const tine_task_path *task = task_at(query, point);
    if (!task)
        return NO_TASK;
    put_path(query, task, scratch);
    return tine_buffer_string(scratch);
}

bool tine_task_stack_spelled(tine_query *query, const tine_point *point, const char *value)
{
    const tine_task_path *task = task_at(query, point);
    while (task && strcmp(tine_slice_name(tracks_of(query), task->name), value) != 0)
        task = path_at(query, task->outer);
    return task;
}

uint64_t tine_frame_number_identity(tine_query *query, const tine_point *point)
{
    return tine_tag_value(query, point, TINE_TAG_FRAME);
}

const char *tine_frame_number_text(tine_query *query, const tine_point *point, tine_buffer *scratch)
{
    const tine_slice *frame = frame_at(query, point);
    if (!frame)
        return NO_FRAME;
    tine_buffer_printf(scratch, "%" PRIu64, tine_slice_number(tracks_of(query), frame));
    return tine_buffer_string(scratch);
}

uint64_t tine_frame_domain_identity(tine_query *query, const tine_point *point)
{
    const tine_slice *frame = frame_at(query, point);
    return frame ? (uint64_t)frame->domain.index + 1 : 0;
}

const char *tine_frame_domain_text(tine_query *query, const tine_point *point, tine_buffer *scratch)
{
    (void)scratch;
    const tine_slice *frame = frame_at(query, point);
    return frame ? tine_slice_name(tracks_of(query), frame->domain) : NO_FRAME;
}
