#include "base/map.h"

#include "base/os/clock.h"

uint64_t tine_hash_seed;

__attribute__((constructor)) static void choose_seed(void)
{
    tine_hash_seed = tine_hash_pair(tine_clock_now() ^ (uintptr_t)&tine_hash_seed, 0);
}

void tine_map_reserve(tine_map *map, size_t count)
{
    tine_map larger = {.count = map->count, .capacity = 16};
    while (count * 4 > larger.capacity * 3)
        larger.capacity *= 2;
    if (larger.capacity <= map->capacity)
        return;
    larger.slots = tine_alloc(larger.capacity, sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++) {
        const tine_map_slot *slot = &map->slots[i];
        if (slot->value)
            *tine_map_probe(&larger, slot->key, slot->subkey) = *slot;
    }
    free(map->slots);
    *map = larger;
}

static tine_map_slot *claim(tine_map *map, uint64_t key, uint32_t subkey, uint32_t fresh)
{
    if (map->count * 4 >= map->capacity * 3)
        tine_map_reserve(map, map->count + 1);
    tine_map_slot *slot = tine_map_probe(map, key, subkey);
    if (!slot->value) {
        *slot = (tine_map_slot){key, subkey, fresh};
        map->count++;
    }
    return slot;
}

uint32_t tine_map_intern(tine_map *map, uint64_t key, uint32_t subkey, uint32_t fresh)
{
    return claim(map, key, subkey, fresh)->value;
}

void tine_map_set(tine_map *map, uint64_t key, uint32_t subkey, uint32_t value)
{
    claim(map, key, subkey, value)->value = value;
}

void tine_map_remove(tine_map *map, uint64_t key, uint32_t subkey)
{
    if (!tine_map_get(map, key, subkey))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(tine_map_probe(map, key, subkey) - map->slots);
    // A probe stops at a free slot, so each later entry of the run that passed over the hole
    // moves into it.
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t home = tine_hash_pair(map->slots[i].key, map->slots[i].subkey) & mask;
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

void tine_map_release(tine_map *map)
{
    free(map->slots);
    *map = (tine_map){0};
}
