// The memory that the agents in a target share with the collector. The collector trusts none of it.
//
// It is a pool of blocks. A thread takes one, appends records to it, and closes it when it is full.
// The collector reads open blocks too, so a crash loses nothing that was sent.
#ifndef TINE_COLLECT_AGENTS_LAYOUT_H
#define TINE_COLLECT_AGENTS_LAYOUT_H

#include <stdint.h>

// Holds the collector's pid, for a process that is no longer among its descendants.
#define TINE_CHANNEL_VARIABLE "TINE_COLLECTOR"
// A program may bring a library of another release. Change this with any byte's meaning.
#define TINE_CHANNEL_NAME "tine-channel-1"
// On Windows, with the collector's pid.
#define TINE_CHANNEL_SECTION "Local\\" TINE_CHANNEL_NAME "-%u"
#define TINE_CHANNEL_BELL TINE_CHANNEL_SECTION "-bell"

enum {
    TINE_CHANNEL_DESCRIPTOR = 121, // In the collector, on Linux.
    TINE_CHANNEL_BLOCKS = 4096,
    TINE_CHANNEL_BLOCK_SIZE = 32 << 10,
    TINE_CHANNEL_LARGEST_PAYLOAD = 8 << 10,
    TINE_CHANNEL_ORDERS = 1 << 16,
};

// Each has one listener in the collector, and numbers its own types of record.
enum tine_record_family {
    TINE_FAMILY_ANNOTATIONS,
    TINE_FAMILY_HEAP,
    TINE_FAMILY_OPENCL,
    TINE_FAMILIES = 8,
};

// The payload follows, padded to 8 bytes, and then the return addresses, innermost first.
typedef struct {
    uint64_t time; // On the monotonic clock. Each of a thread's records is later than the last.
    uint8_t family, type;
    uint8_t quality; // enum tine_stack_quality
    uint8_t unused;
    uint16_t size, depth;
} tine_channel_record;

static inline uint32_t tine_channel_padded(uint32_t size)
{
    return (size + 7) & ~7u;
}

typedef struct {
    uint32_t pid, tid;
    uint32_t used; // Of `records`.
    uint32_t is_closed;
    _Alignas(64) uint8_t records[TINE_CHANNEL_BLOCK_SIZE - 64];
} tine_channel_block;

// An order is its time, shifted left, and one of these. A free place in the queue holds, likewise
// shifted, the number of times that it has been used.
enum tine_order {
    TINE_ORDER_NONE,
    TINE_ORDER_PAUSE,
    TINE_ORDER_RESUME,
    TINE_ORDER_DETACH,
    TINE_ORDER_SHIFT = 2,
};

typedef struct {
    // The collector writes these.
    uint32_t is_open;
    uint32_t polls_tasks;  // It learns of a process only by looking at it while it lives.
    uint32_t only_filters; // A pause or a resumption holds at once, with nobody to wait for.
    uint64_t settings[TINE_FAMILIES];
    _Alignas(64) uint64_t horizon; // It has acted on everything that was sent before this time.
    uint64_t heartbeat;
    uint64_t obeyed; // So many orders.

    _Alignas(64) uint32_t calls; // Agents add to this to wake the collector.
    uint64_t lost[TINE_FAMILIES];
    _Alignas(64) uint64_t taken[TINE_CHANNEL_BLOCKS / 64]; // A bit for each block.

    _Alignas(64) uint64_t order_count;
    uint64_t orders[TINE_CHANNEL_ORDERS];

    _Alignas(4096) tine_channel_block blocks[TINE_CHANNEL_BLOCKS];
} tine_channel_memory;

#endif
