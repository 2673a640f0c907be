#include "collect/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int tine_ring_map(int fd, size_t size, tine_ring *out)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uint8_t *memory = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        int errnum = errno;
        close(fd);
        return errnum;
    }
    *out = (tine_ring){fd, (struct perf_event_mmap_page *)memory, memory + page_size, size};
    return 0;
}

void tine_ring_unmap(tine_ring *ring)
{
    if (ring->page) {
        munmap(ring->page, (size_t)(ring->data - (const uint8_t *)ring->page) + ring->size);
        close(ring->fd);
    }
    *ring = (tine_ring){0};
}

bool tine_ring_peek(const tine_ring *ring, uint64_t head, tine_buffer *spare, tine_ring_record *out)
{
    uint64_t tail = ring->page->data_tail;
    if (tail >= head)
        return false;
    // Records are multiples of eight bytes, so a header never wraps.
    size_t start = (size_t)(tail & (ring->size - 1)), room = ring->size - start;
    memcpy(&out->header, ring->data + start, sizeof out->header);
    tine_bytes record = {ring->data + start, out->header.size};
    if (record.size > room) {
        spare->count = 0;
        tine_buffer_append(spare, record.data, room);
        tine_buffer_append(spare, ring->data, record.size - room);
        record = tine_buffer_bytes(spare);
    }
    out->body = tine_cursor_over(record);
    return tine_cursor_take(&out->body, sizeof out->header);
}
