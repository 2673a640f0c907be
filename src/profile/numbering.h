// Numbers pairs from 1, in order of first use. Most identities are small and occur in one pair,
// and an array of those spares a hash table's cache misses.
#ifndef TINE_PROFILE_NUMBERING_H
#define TINE_PROFILE_NUMBERING_H

#include "base/map.h"

typedef struct {
    struct tine_first_pair {
        uint32_t outer, number;
    } * firsts; // By identity.
    size_t limit;
    tine_map others;
    uint32_t count;
} tine_numbering;

// Identities below `limit` are the quick ones.
static inline tine_numbering tine_numbering_make(size_t limit)
{
    return (tine_numbering){tine_alloc(limit, sizeof(struct tine_first_pair)), .limit = limit};
}

static inline uint32_t tine_numbering_get(tine_numbering *n, uint64_t identity, uint32_t outer)
{
    if (identity < n->limit) {
        struct tine_first_pair *first = &n->firsts[identity];
        if (!first->number)
            *first = (struct tine_first_pair){outer, ++n->count};
        if (first->outer == outer)
            return first->number;
    }
    uint32_t number = tine_map_intern(&n->others, identity, outer, n->count + 1);
    n->count = TINE_MAX(n->count, number);
    return number;
}

static inline void tine_numbering_release(tine_numbering *n)
{
    free(n->firsts);
    tine_map_release(&n->others);
}
#define TINE_AUTO_NUMBERING __attribute__((cleanup(tine_numbering_release))) tine_numbering

#endif
