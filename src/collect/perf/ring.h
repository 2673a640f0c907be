// A buffer that the kernel fills with one CPU's records.
#ifndef TINE_COLLECT_PERF_RING_H
#define TINE_COLLECT_PERF_RING_H

#include "base/buffer.h"

#include <linux/perf_event.h>

typedef struct {
    int fd; // Of the event that owns it; readable once the ring is a quarter full.
    struct perf_event_mmap_page *page; // NULL if there is no ring.
    const uint8_t *data;
    size_t size;
} tine_ring;

typedef struct {
    struct perf_event_header header;
    tine_cursor body;
} tine_ring_record;

// Takes over `fd`. `size` is a power of two. Returns an errno, or 0.
int tine_ring_map(int fd, size_t size, tine_ring *out);
void tine_ring_unmap(tine_ring *ring);

// How far the kernel has written.
static inline uint64_t tine_ring_head(const tine_ring *ring)
{
    // The kernel fills a record, then moves the head. Without acquire, an Arm core could see the
    // new head and still read the old bytes.
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

// The oldest record, if it is before `head`. One that wraps around is pieced together in `spare`.
bool tine_ring_peek(const tine_ring *ring, uint64_t head, tine_buffer *spare,
                    tine_ring_record *out);

// Gives that record's room back to the kernel.
static inline void tine_ring_consume(tine_ring *ring, const tine_ring_record *record)
{
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + record->header.size,
                     __ATOMIC_RELEASE);
}

#endif
