// A hash table from a pair of integers to a non-zero integer. A zeroed one is empty.
#ifndef TINE_BASE_MAP_H
#define TINE_BASE_MAP_H

#include "base/memory.h"

typedef struct {
    uint64_t key;
    uint32_t subkey;
    uint32_t value; // 0 marks a free slot.
} tine_map_slot;

typedef struct {
    tine_map_slot *slots;
    size_t count, capacity; // The capacity is 0 or a power of two.
} tine_map;

// Differs from run to run, so that no input file can be built to collide.
extern uint64_t tine_hash_seed;

static inline uint64_t tine_hash_pair(uint64_t key, uint32_t subkey)
{
    uint64_t hash = (key ^ tine_hash_seed) * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32 ^ subkey) * 0xd6e8feb86659fd93u;
    return hash ^ hash >> 32;
}

// The slot that holds the key, or else the free one where it belongs. The map has capacity.
static inline tine_map_slot *tine_map_probe(const tine_map *map, uint64_t key, uint32_t subkey)
{
    size_t mask = map->capacity - 1;
    for (size_t i = tine_hash_pair(key, subkey) & mask;; i = (i + 1) & mask) {
        tine_map_slot *slot = &map->slots[i];
        if (!slot->value || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

// 0 if the key is absent.
static inline uint32_t tine_map_get(const tine_map *map, uint64_t key, uint32_t subkey)
{
    return map->count ? tine_map_probe(map, key, subkey)->value : 0;
}

// Makes room for `count` keys in all, which spares moving them as it grows.
void tine_map_reserve(tine_map *map, size_t count);
// Returns the key's value; an absent key first gets `fresh`, which is not 0.
uint32_t tine_map_intern(tine_map *map, uint64_t key, uint32_t subkey, uint32_t fresh);
// `value` is not 0.
void tine_map_set(tine_map *map, uint64_t key, uint32_t subkey, uint32_t value);
void tine_map_remove(tine_map *map, uint64_t key, uint32_t subkey);

// Leaves the map empty and usable.
void tine_map_release(tine_map *map);
#define TINE_AUTO_MAP __attribute__((cleanup(tine_map_release))) tine_map

#endif
