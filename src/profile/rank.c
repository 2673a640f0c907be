// Most of the sorting of a report, which qsort would make several times slower.
#include "profile/table.h"

enum {
    FEW = 16,
    MANY = 128,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

static inline bool precedes(tine_ranked a, tine_ranked b)
{
    return a.weight != b.weight ? a.weight > b.weight : a.index < b.index;
}

static int heavier_first(const void *left, const void *right)
{
    const tine_ranked *a = left, *b = right;
    return precedes(*b, *a) - precedes(*a, *b);
}

static void insert_each(tine_ranked *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        tine_ranked moved = items[i];
        size_t place = i;
        for (; place && precedes(moved, items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = moved;
    }
}

static inline uint64_t key_of(tine_ranked item, bool by_index)
{
    return by_index ? item.index : ~item.weight;
}

// A stable radix sort, over the bits of the key that vary. It swaps the two arrays as it goes.
static inline void sort_by(tine_ranked **items, tine_ranked **spare, size_t count, bool by_index)
{
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t before = key_of((*items)[i - 1], by_index), key = key_of((*items)[i], by_index);
        varying |= before ^ key;
        is_sorted &= before <= key;
    }
    while (varying && !is_sorted) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        tine_ranked *from = *items, *to = *spare;
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(key_of(from[i], by_index) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(key_of(from[i], by_index) >> shift) % DIGITS]++] = from[i];
        *items = to;
        *spare = from;
    }
}

void tine_rank(tine_ranked *items, size_t count)
{
    if (count <= FEW) {
        insert_each(items, count);
    } else if (count < MANY) {
        qsort(items, count, sizeof *items, heavier_first);
    } else {
        TINE_AUTO_FREE tine_ranked *room = tine_resize(NULL, count, sizeof *room);
        tine_ranked *sorted = items, *spare = room;
        sort_by(&sorted, &spare, count, true);
        sort_by(&sorted, &spare, count, false);
        if (sorted != items)
            memcpy(items, sorted, count * sizeof *items);
    }
}
