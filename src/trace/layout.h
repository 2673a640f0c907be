// What the trace's writer and reader agree on. Nothing outside this folder needs it.
#ifndef TINE_TRACE_LAYOUT_H
#define TINE_TRACE_LAYOUT_H

#include "base/error.h"

#include <stdint.h>

#define TINE_TRACE_TAG "TRC1"

// The low bit says that a reader which does not know the block must refuse the trace.
#define TINE_OPTIONAL(number) ((number) << 1)
#define TINE_REQUIRED(number) ((number) << 1 | 1)

enum tine_block {
    TINE_BLOCK_FIRST_IDS = TINE_REQUIRED(0),
    TINE_BLOCK_MODULE = TINE_REQUIRED(1),
    TINE_BLOCK_FRAMES = TINE_REQUIRED(2),
    TINE_BLOCK_STACKS = TINE_REQUIRED(3),
    TINE_BLOCK_PROCESS = TINE_REQUIRED(4),
    TINE_BLOCK_THREAD = TINE_REQUIRED(5),
    TINE_BLOCK_EVENT = TINE_REQUIRED(6),
    TINE_BLOCK_SAMPLES = TINE_REQUIRED(7),
    TINE_BLOCK_LOSS = TINE_REQUIRED(8),
    TINE_BLOCK_TOTALS = TINE_REQUIRED(9),
    TINE_BLOCK_MARK = TINE_OPTIONAL(10),
    TINE_BLOCK_NOTE = TINE_OPTIONAL(11),
    TINE_BLOCK_CPU = TINE_OPTIONAL(12),
    TINE_BLOCK_NAME = TINE_OPTIONAL(13),
    TINE_BLOCK_OBJECT = TINE_OPTIONAL(14),
    TINE_BLOCK_INTERVALS = TINE_OPTIONAL(15),
    TINE_BLOCK_WAKE_DELAY = TINE_OPTIONAL(16),
    TINE_BLOCK_AFFINITY = TINE_OPTIONAL(20),
    TINE_BLOCK_QUOTA = TINE_OPTIONAL(21),
    TINE_BLOCK_REGION = TINE_OPTIONAL(22),
    TINE_BLOCK_ACCESSES = TINE_OPTIONAL(30),
    TINE_BLOCK_AREA = TINE_OPTIONAL(31),
    TINE_BLOCK_HEAP_COUNT = TINE_OPTIONAL(32),
    TINE_BLOCK_WALL_START = TINE_OPTIONAL(45),
    TINE_BLOCK_RANK = TINE_OPTIONAL(46),
    TINE_BLOCK_COUNTER = TINE_OPTIONAL(50),
    TINE_BLOCK_READING = TINE_OPTIONAL(51),
    TINE_BLOCK_SLICES = TINE_OPTIONAL(70),
    TINE_BLOCK_LOCK_NAME = TINE_OPTIONAL(71),
    TINE_BLOCK_GPU_CALLS = TINE_OPTIONAL(48),
    TINE_BLOCK_GPU_ENGINE = TINE_OPTIONAL(49),
    TINE_BLOCK_GPU_SOURCE = TINE_OPTIONAL(100),
};

// The tables with ids, in the order of TINE_BLOCK_FIRST_IDS.
enum tine_id_table {
    TINE_IDS_MODULES,
    TINE_IDS_FRAMES,
    TINE_IDS_STACKS,
    TINE_IDS_PROCESSES,
    TINE_IDS_THREADS,
    TINE_IDS_EVENTS,
    TINE_IDS_OBJECTS,
    TINE_ID_TABLES,
    // These have a limit too, but no ids.
    TINE_TABLE_SAMPLES = TINE_ID_TABLES,
    TINE_TABLE_INTERVALS,
    TINE_TABLES,
};

// The items that a table may hold, counting the one with id 0.
uint32_t tine_layout_limit(enum tine_id_table table);

// Names a table that is past its limit.
tine_error *tine_layout_check(const uint64_t counts[TINE_TABLES]);

#endif
