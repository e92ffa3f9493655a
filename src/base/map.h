/* Hash tables that give keys dense indices. Concurrent look-ups are safe; changes are not. */
#ifndef RKS_BASE_MAP_H
#define RKS_BASE_MAP_H

#include "base/arena.h"
#include "base/array.h"

#define RKS_NONE UINT32_MAX

/* From any 64-bit key to an index other than RKS_NONE. Starts as {0}. */
typedef struct rks_map {
    struct rks_map_slot {
        uint64_t key;
        uint32_t index;
    } * slots;
    size_t mask;
    size_t count;
} rks_map;

static inline size_t rks_map_home(const rks_map *map, uint64_t key)
{
    key = (key ^ (key >> 32)) * 0x9E3779B97F4A7C15U;
    return (key ^ (key >> 29)) & map->mask;
}

/* The key's slot, or the free one that it would take. */
static inline struct rks_map_slot *rks_map_slot_for(const rks_map *map, uint64_t key)
{
    size_t at = rks_map_home(map, key);
    while (map->slots[at].index != RKS_NONE && map->slots[at].key != key)
        at = (at + 1) & map->mask;
    return &map->slots[at];
}

/* RKS_NONE if the key is absent. */
static inline uint32_t rks_map_get(const rks_map *map, uint64_t key)
{
    return map->slots ? rks_map_slot_for(map, key)->index : RKS_NONE;
}

/* Doubles the slots. False if memory is short. */
RKS_NODISCARD bool rks_map_grow(rks_map *map);
/* This serves the inline functions. */
void rks_map_close_hole(rks_map *map, size_t hole);

/* Gives the key `*index`, and `*index` what the key had. False if memory is short. */
RKS_NODISCARD static inline bool rks_map_swap(rks_map *map, uint64_t key, uint32_t *index)
{
    if ((!map->slots || map->count > map->mask / 2) && !rks_map_grow(map)) return false;
    struct rks_map_slot *slot = rks_map_slot_for(map, key);
    uint32_t old = slot->index;
    map->count += old == RKS_NONE;
    *slot = (struct rks_map_slot){key, *index};
    *index = old;
    return true;
}

/* Adds or replaces. False if memory is short. */
RKS_NODISCARD bool rks_map_put(rks_map *map, uint64_t key, uint32_t index);

/* Returns what the key had. */
static inline uint32_t rks_map_remove(rks_map *map, uint64_t key)
{
    if (!map->slots) return RKS_NONE;
    struct rks_map_slot *slot = rks_map_slot_for(map, key);
    uint32_t old = slot->index;
    if (old == RKS_NONE) return old;
    size_t hole = (size_t)(slot - map->slots);
    map->count--;
    slot->index = RKS_NONE;
    if (map->slots[(hole + 1) & map->mask].index != RKS_NONE) rks_map_close_hole(map, hole);
    return old;
}

void rks_map_release(rks_map *map);

/* Distinct texts, numbered in order of first use. Starts as {0}. */
typedef struct rks_names {
    RKS_ARRAY(const char *) texts;
    rks_map by_hash;
    rks_arena arena;
} rks_names;

/* The index of a text, which is copied if it is new. RKS_NONE if memory is short. */
uint32_t rks_names_add(rks_names *names, const char *bytes, size_t length);
/* RKS_NONE if the text is absent. */
uint32_t rks_names_find(const rks_names *names, const char *bytes, size_t length);
void rks_names_release(rks_names *names);

#endif
