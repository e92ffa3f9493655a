#include "record/archive/channels.h"

#include "record/raw_trace.h"
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Leaves `*hash` at the key that the channel has or would get. */
static uint32_t find(const rks_channels *channels, rks_channel_id id, uint64_t *hash)
{
    uint32_t at;
    for (*hash = XXH3_64bits(&id, sizeof id);
         (at = rks_map_get(&channels->by_hash, *hash)) != RKS_NONE; ++*hash)
        if (memcmp(&channels->all.items[at].id, &id, sizeof id) == 0) break;
    return at;
}

uint32_t rks_channels_find(const rks_channels *channels, rks_channel_id id)
{
    uint64_t hash;
    return find(channels, id, &hash);
}

rks_channel *rks_channels_add(rks_channels *channels, rks_channel_id id)
{
    uint64_t hash;
    uint32_t at = find(channels, id, &hash);
    if (at != RKS_NONE) return &channels->all.items[at];
    if (!rks_array_reserve(&channels->all, 1) ||
        !rks_map_put(&channels->by_hash, hash, (uint32_t)channels->all.count))
        return NULL;
    channels->all.items[channels->all.count] = (rks_channel){id};
    return &channels->all.items[channels->all.count++];
}

void rks_channels_release(rks_channels *channels)
{
    free(channels->all.items);
    rks_map_release(&channels->by_hash);
}

bool rks_omissions_add(rks_omissions *omissions, rks_channel_id id, uint64_t first, uint64_t count)
{
    if (!rks_array_reserve(&omissions->numbers, 1)) return false;
    const rks_channel *channel = rks_channels_add(&omissions->channels, id);
    if (!channel) return false;
    size_t at = (size_t)(channel - omissions->channels.all.items);
    if (at == omissions->numbers.count)
        omissions->numbers.items[omissions->numbers.count++] = (rks_ranges){0};
    return rks_array_push(&omissions->numbers.items[at], (rks_range){first, first + count});
}

void rks_omissions_settle(rks_omissions *omissions)
{
    for (size_t at = 0; at < omissions->numbers.count; at++) {
        rks_ranges *ranges = &omissions->numbers.items[at];
        rks_ranges_sort(ranges);
        /* A search looks only at the last range that begins before a number. */
        for (size_t next = 1; next < ranges->count; next++)
            ranges->items[next].end = RKS_MAX(ranges->items[next].end, ranges->items[next - 1].end);
    }
}

bool rks_omissions_have(const rks_omissions *omissions, rks_channel_id id, uint64_t number)
{
    uint32_t at = rks_channels_find(&omissions->channels, id);
    if (at != RKS_NONE && rks_ranges_find(&omissions->numbers.items[at], number)) return true;
    id.tag = RKS_RAW_ANY;
    return rks_channels_find(&omissions->channels, id) != RKS_NONE;
}

void rks_omissions_release(rks_omissions *omissions)
{
    for (size_t at = 0; at < omissions->numbers.count; at++)
        free(omissions->numbers.items[at].items);
    free(omissions->numbers.items);
    rks_channels_release(&omissions->channels);
}
