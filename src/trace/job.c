#include "trace/job.h"

#include "base/buffer.h"
#include "trace/layout.h"
#include "trace/ranks.h"

// Sums of two times must not wrap.
#define LATEST ((uint64_t)1 << 62)

void tine_writer_rank(tine_writer *writer, const tine_job_rank *rank)
{
    const uint64_t fields[] = {rank->number,       rank->first_process.index, rank->processes,
                               rank->start,        rank->totals.elapsed,      rank->totals.ending,
                               rank->totals.status};
    TINE_AUTO_BUFFER body = {0};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(&body, fields[i]);
    tine_buffer_text(&body, rank->host);
    tine_writer_block(writer, TINE_BLOCK_RANK, tine_buffer_bytes(&body));
}

void tine_job_get_rank(tine_cursor *c, tine_trace *trace)
{
    tine_job_rank rank = {.number = (uint32_t)tine_cursor_below(c, TINE_RANK_LIMIT)};
    rank.first_process.index = (uint32_t)tine_cursor_below(c, trace->processes.count + 1);
    rank.processes =
        (uint32_t)tine_cursor_below(c, trace->processes.count - rank.first_process.index + 1);
    rank.start = tine_cursor_varint(c);
    rank.totals.elapsed = tine_cursor_varint(c);
    uint64_t ending = tine_cursor_varint(c);
    rank.totals.ending = (enum tine_ending)TINE_MIN(ending, TINE_ENDING_STOPPED);
    rank.totals.status = (uint32_t)tine_cursor_below(c, (uint64_t)UINT32_MAX + 1);
    rank.host = tine_arena_copy(&trace->arena, tine_cursor_text(c));
    c->failed |= !rank.first_process.index;
    if (trace->ranks.count) {
        const tine_job_rank *last = &trace->ranks.items[trace->ranks.count - 1];
        c->failed |= rank.number <= last->number ||
                     rank.first_process.index < last->first_process.index + last->processes;
    }
    if (!c->failed)
        TINE_PUSH(&trace->ranks, rank);
}

void tine_writer_wall_start(tine_writer *writer, uint64_t time)
{
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, time);
    tine_writer_block(writer, TINE_BLOCK_WALL_START, tine_buffer_bytes(&body));
}

void tine_job_get_wall_start(tine_cursor *c, tine_trace *trace)
{
    uint64_t time = tine_cursor_varint(c);
    if (!c->failed && time < LATEST)
        trace->wall_start = time;
}
