#include "collect/agents/reader.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

typedef struct tine_reader_lane lane;

static void sift_down(tine_channel_reader *reader, size_t at)
{
    lane *heap = reader->heap, moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < reader->lanes; at = child) {
        child += child + 1 < reader->lanes && heap[child + 1].time < heap[child].time;
        if (moving.time <= heap[child].time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static uint32_t end_of(const tine_channel_block *block)
{
    uint32_t used = LOAD(block->used);
    return TINE_MIN(used, (uint32_t)sizeof block->records);
}

static void free_if_done(tine_channel_reader *reader, uint32_t index)
{
    tine_channel_block *block = &reader->memory->blocks[index];
    if (!LOAD(block->is_closed) || reader->positions[index] < end_of(block))
        return;
    block->pid = block->tid = block->used = block->is_closed = 0;
    reader->positions[index] = 0;
    __atomic_fetch_and(&reader->memory->taken[index / 64], ~((uint64_t)1 << index % 64),
                       __ATOMIC_RELEASE);
}

static void drop_rest(tine_channel_reader *reader, uint32_t index)
{
    reader->malformed++;
    reader->positions[index] = TINE_CHANNEL_BLOCK_SIZE;
}

// Whether the lane has another record for this pass.
static bool look_ahead(tine_channel_reader *reader, lane *from)
{
    uint32_t position = reader->positions[from->block];
    if (position < from->end && from->end - position < sizeof(tine_channel_record)) {
        drop_rest(reader, from->block);
    } else if (position < from->end) {
        memcpy(&from->time, reader->memory->blocks[from->block].records + position,
               sizeof from->time);
        return from->time < reader->horizon;
    }
    free_if_done(reader, from->block);
    return false;
}

#define EACH_TAKEN(index, memory)                                                    \
    for (uint32_t word_ = 0; word_ < TINE_COUNT((memory)->taken); word_++)           \
        for (uint64_t bits_ = LOAD((memory)->taken[word_]), index;                   \
             bits_ && (index = word_ * 64 + (unsigned)__builtin_ctzll(bits_), true); \
             bits_ &= bits_ - 1)

void tine_reader_begin(tine_channel_reader *reader, uint64_t horizon)
{
    reader->horizon = horizon;
    reader->lanes = 0;
    size_t open = 0;
    EACH_TAKEN(index, reader->memory)
    {
        open += !LOAD(reader->memory->blocks[index].is_closed);
        lane fresh = {.block = (uint32_t)index, .end = end_of(&reader->memory->blocks[index])};
        if (look_ahead(reader, &fresh))
            reader->heap[reader->lanes++] = fresh;
    }
    reader->was_all_open |= open == TINE_CHANNEL_BLOCKS;
    for (size_t i = reader->lanes / 2; i-- > 0;)
        sift_down(reader, i);
}

static bool copy_record(tine_channel_reader *reader, const lane *from, tine_raw_record *out)
{
    const tine_channel_block *block = &reader->memory->blocks[from->block];
    uint32_t *position = &reader->positions[from->block];
    tine_channel_record *header = &out->header;
    memcpy(header, block->records + *position, sizeof *header);
    __atomic_signal_fence(__ATOMIC_SEQ_CST); // The checks must be of the copy.
    header->time = from->time;
    uint32_t padded = tine_channel_padded(header->size);
    uint32_t body = padded + header->depth * (uint32_t)sizeof *out->stack;
    if (header->family >= TINE_FAMILIES || body > from->end - *position - sizeof *header) {
        drop_rest(reader, from->block);
        return false;
    }
    memcpy(reader->copy, block->records + *position + sizeof *header, body);
    *position += sizeof *header + body;
    reader->has_moved[from->block] = true;
    out->pid = block->pid;
    out->tid = block->tid;
    out->payload = (const uint8_t *)reader->copy;
    out->stack = reader->copy + padded / sizeof *reader->copy;
    return true;
}

bool tine_reader_next(tine_channel_reader *reader, tine_raw_record *out)
{
    while (reader->lanes) {
        bool is_sound = copy_record(reader, reader->heap, out);
        if (!look_ahead(reader, reader->heap))
            reader->heap[0] = reader->heap[--reader->lanes];
        sift_down(reader, 0);
        if (is_sound)
            return true;
    }
    return false;
}

void tine_reader_sweep(tine_channel_reader *reader, bool (*is_alive)(uint32_t pid, uint32_t tid))
{
    EACH_TAKEN(index, reader->memory)
    {
        tine_channel_block *block = &reader->memory->blocks[index];
        uint32_t tid = LOAD(block->tid);
        if (!reader->has_moved[index] && tid && !is_alive(block->pid, tid))
            block->is_closed = true;
        reader->has_moved[index] = false;
    }
}
