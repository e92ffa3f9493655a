/* Records by name. A name has a few places in each of a series of ever larger tables, and takes the
 * first that is free. Nothing moves, so neither threads nor signal handlers have to wait. */
#include "record/preload/store.h"
#include <string.h>

enum { PLACES_PER_TIER = 16 };

static const unsigned char tier_bits[RKS_MAPPED_INDEX_TIERS] = {8, 12, 15, 18, 21, 23, 26};

uint64_t rks_hash_name(const char *name, size_t length)
{
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length > sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)name[length - 1];
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U;
    return hash ^ hash >> 32;
}

static bool is_full(rks_mapped_header *store, rks_layer layer)
{
    if (RKS_LOAD(&store->file_counts[layer]) < rks_self.max_files) return false;
    rks_store_note_loss(layer, RKS_LOSS_FILES);
    return true;
}

static uint64_t *tier_table(rks_mapped_header *store, int tier, rks_layer layer)
{
    rks_ref ref = RKS_LOAD(&store->index[tier]);
    if (!ref) {
        if (is_full(store, layer)) return NULL;
        size_t places = ((size_t)1 << tier_bits[tier]) + PLACES_PER_TIER;
        rks_ref fresh = rks_store_take(places * sizeof(uint64_t), layer);
        if (!fresh) return NULL;
        if (RKS_SWAP(&store->index[tier], &ref, fresh)) ref = fresh;
    }
    return rks_block(ref);
}

static rks_mapped_file *new_file(rks_mapped_header *store, rks_layer layer, const char *name,
                                 size_t length)
{
    if (is_full(store, layer)) return NULL;
    rks_ref ref = rks_store_take(sizeof(rks_mapped_file) + length + 1, layer);
    if (!ref) return NULL;
    rks_mapped_file *file = rks_block(ref);
    file->self = ref;
    file->generation = rks_self.generation;
    file->layer = (uint8_t)layer;
    file->name_length = (uint16_t)length;
    memcpy(file + 1, name, length);
    unsigned trace = layer == RKS_LAYER_POSIX ? RKS_MODULE_DXT_POSIX : RKS_MODULE_DXT_MPIIO;
    file->traced = layer <= RKS_LAYER_MPIIO &&
                   !rks_config_excludes(&rks_self.config, trace, rks_name_of(file));
    return file;
}

static rks_mapped_file *find_or_add(rks_layer layer, const char *name, size_t length)
{
    rks_mapped_header *store = rks_store_get();
    if (!store) return NULL;
    uint64_t hash = rks_hash_name(name, length) + layer;
    /* The larger tables are rarely in the cache; this waits for them all at once. */
    for (int tier = 1; tier < RKS_MAPPED_INDEX_TIERS && RKS_LOAD(&store->index[tier]); tier++) {
        uint64_t *places = rks_block(store->index[tier]);
        places += hash >> (64 - tier_bits[tier]);
        __builtin_prefetch(places);
        __builtin_prefetch(places + PLACES_PER_TIER / 2);
        __builtin_prefetch(places + PLACES_PER_TIER - 1);
    }
    rks_mapped_file *fresh = NULL;
    for (int tier = 0; tier < RKS_MAPPED_INDEX_TIERS; tier++) {
        uint64_t *table = tier_table(store, tier, layer);
        if (!table) return NULL;
        uint64_t *places = table + (hash >> (64 - tier_bits[tier]));
        for (int i = 0; i < PLACES_PER_TIER; i++) {
            /* A place holds half of the hash above the record's reference. */
            uint64_t held = RKS_LOAD(&places[i]);
            if (!held) {
                if (!fresh) fresh = new_file(store, layer, name, length);
                if (!fresh) return NULL;
                if (RKS_SWAP(&places[i], &held, hash << 32 | fresh->self)) {
                    RKS_ADD(&store->file_counts[layer], 1);
                    rks_store_link(&store->newest_file, &fresh->older, fresh->self);
                    return fresh;
                }
            }
            if (held >> 32 != (uint32_t)hash) continue;
            rks_mapped_file *file = rks_block((rks_ref)held);
            if (file->layer == layer && file->name_length == length &&
                memcmp(rks_name_of(file), name, length) == 0)
                return file;
        }
    }
    rks_store_note_loss(layer, RKS_LOSS_FILES);
    return NULL;
}

rks_mapped_file *rks_store_file(rks_layer layer, const char *name, size_t length)
{
    rks_mapped_file *file = find_or_add(layer, name, length);
    return file ? file : &rks_outside[RKS_OUTSIDE_NO_STORAGE];
}
