#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

bool rks_map_grow(rks_map *map)
{
    size_t old_size = map->slots ? map->mask + 1 : 0;
    size_t size = RKS_MAX(old_size * 2, 16);
    rks_map grown = {.slots = malloc(size * sizeof *map->slots), size - 1, map->count};
    if (!grown.slots) return false;
    memset(grown.slots, 0xFF, size * sizeof *map->slots);
    for (size_t i = 0; i < old_size; i++)
        if (map->slots[i].index != RKS_NONE)
            *rks_map_slot_for(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool rks_map_put(rks_map *map, uint64_t key, uint32_t index)
{
    return rks_map_swap(map, key, &index);
}

/* Later members of the run move up, so that no look-up stops at the hole. */
void rks_map_close_hole(rks_map *map, size_t hole)
{
    for (size_t at = (hole + 1) & map->mask; map->slots[at].index != RKS_NONE;
         at = (at + 1) & map->mask) {
        size_t home = rks_map_home(map, map->slots[at].key);
        if (((at - home) & map->mask) >= ((at - hole) & map->mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].index = RKS_NONE;
}

void rks_map_release(rks_map *map)
{
    free(map->slots);
    *map = (rks_map){0};
}

/* Texts with equal hashes take the following keys. `*key` ends at the text's, or a free one. */
static uint32_t find_name(const rks_names *names, const char *bytes, size_t length, uint64_t *key)
{
    for (*key = XXH3_64bits(bytes, length);; ++*key) {
        uint32_t index = rks_map_get(&names->by_hash, *key);
        if (index == RKS_NONE) return index;
        const char *text = names->texts.items[index];
        if (strncmp(text, bytes, length) == 0 &&
            strnlen(text, length + 1) == strnlen(bytes, length))
            return index;
    }
}

uint32_t rks_names_find(const rks_names *names, const char *bytes, size_t length)
{
    uint64_t key;
    return find_name(names, bytes, length, &key);
}

uint32_t rks_names_add(rks_names *names, const char *bytes, size_t length)
{
    uint64_t key;
    uint32_t index = find_name(names, bytes, length, &key);
    if (index != RKS_NONE || names->texts.count >= RKS_NONE) return index;
    index = (uint32_t)names->texts.count;
    const char *text = rks_arena_text(&names->arena, bytes, length);
    if (!text || !rks_array_reserve(&names->texts, 1) || !rks_map_put(&names->by_hash, key, index))
        return RKS_NONE;
    names->texts.items[names->texts.count++] = text;
    return index;
}

void rks_names_release(rks_names *names)
{
    free(names->texts.items);
    rks_map_release(&names->by_hash);
    rks_arena_release(&names->arena);
    *names = (rks_names){0};
}
