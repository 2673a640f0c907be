// Takes records out of the channel's memory, which the target may have filled with anything.
#ifndef TINE_COLLECT_AGENTS_READER_H
#define TINE_COLLECT_AGENTS_READER_H

#include "base/cursor.h"
#include "base/vec.h"
#include "collect/agents/layout.h"

// A checked copy of one record. It is valid until the reader is next used.
typedef struct {
    tine_channel_record header;
    uint32_t pid, tid;
    const uint8_t *payload;
    const uint64_t *stack;
} tine_raw_record;

// Set `memory`; the rest starts zeroed.
typedef struct {
    tine_channel_memory *memory;
    uint64_t malformed; // Blocks whose rest was dropped.
    bool was_all_open;  // At some time each block was a different thread's, so no other could send.

    uint64_t horizon;
    uint32_t positions[TINE_CHANNEL_BLOCKS];
    bool has_moved[TINE_CHANNEL_BLOCKS]; // Since the last sweep.
    struct tine_reader_lane {
        uint64_t time; // Of its next record.
        uint32_t block, end;
    } heap[TINE_CHANNEL_BLOCKS];
    size_t lanes;
    uint64_t copy[TINE_CHANNEL_BLOCK_SIZE / sizeof(uint64_t)];
} tine_channel_reader;

// Starts a pass over the records from before `horizon`. If that is no later than now, a record that
// was sent before another was begun comes out first, whichever threads sent them.
void tine_reader_begin(tine_channel_reader *reader, uint64_t horizon);
// In order of time. False at the end of the pass.
bool tine_reader_next(tine_channel_reader *reader, tine_raw_record *out);

// Between passes, frees the open blocks of threads that are gone.
void tine_reader_sweep(tine_channel_reader *reader, bool (*is_alive)(uint32_t pid, uint32_t tid));

#endif
