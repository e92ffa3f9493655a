#include "formats/darshan/stripes.h"

#include <stdlib.h>
#include <string.h>

const rks_darshan_striping *rks_darshan_striping_of(const rks_darshan_stripes *stripes, uint64_t id)
{
    uint32_t index = rks_map_get(&stripes->index, id);
    return index == RKS_NONE ? NULL : &stripes->files.items[index];
}

static rks_status keep_record(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    rks_darshan_stripes *stripes = user;
    size_t component_bytes = record->component_count * sizeof *record->components;
    size_t ost_bytes = record->list_count * sizeof *record->list;
    /* Each rank that opened a file repeats its layout. */
    const rks_darshan_striping *known = rks_darshan_striping_of(stripes, record->id);
    if (known && known->component_count == record->component_count &&
        memcmp(known->components, record->components, component_bytes) == 0 &&
        memcmp(known->osts, record->list, ost_bytes) == 0)
        return RKS_OK;

    void *components = rks_arena_alloc(&stripes->arena, 1, component_bytes + ost_bytes + 1);
    if (!components) return rks_fail_memory(err);
    void *osts = mempcpy(components, record->components, component_bytes);
    memcpy(osts, record->list, ost_bytes);
    rks_darshan_striping striping = {components, record->component_count, osts, record->list_count};
    bool kept = rks_array_push(&stripes->files, striping) &&
                rks_map_put(&stripes->index, record->id, (uint32_t)stripes->files.count - 1);
    return kept ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_darshan_stripes_load(rks_darshan_stripes *stripes, rks_darshan *log, rks_error *err)
{
    return rks_darshan_each(log, RKS_DARSHAN_LUSTRE, keep_record, stripes, err);
}

void rks_darshan_stripes_release(rks_darshan_stripes *stripes)
{
    free(stripes->files.items);
    rks_map_release(&stripes->index);
    rks_arena_release(&stripes->arena);
}

/* Stripe sizes and counts are mostly powers of two, and a 64-bit division is slow. */
static uint64_t remainder_of(uint64_t value, uint64_t divisor)
{
    return divisor & (divisor - 1) ? value % divisor : value & (divisor - 1);
}

static uint64_t quotient_of(uint64_t value, uint64_t divisor)
{
    return divisor & (divisor - 1) ? value / divisor : value >> __builtin_ctzll(divisor);
}

const int64_t *rks_darshan_next_ost(rks_darshan_ost_walk *walk)
{
    for (; walk->position < walk->end && walk->component < walk->last;
         walk->osts += walk->component++->stripe_count) {
        const rks_darshan_component *component = walk->component;
        uint64_t start = (uint64_t)component->extent_start;
        uint64_t end = (uint64_t)component->extent_end; /* -1 becomes the largest */
        uint64_t size = (uint64_t)component->stripe_size;
        uint64_t count = (uint64_t)component->stripe_count;
        if (count == 0 || component->stripe_size <= 0 || walk->position < start ||
            walk->position >= end)
            continue;
        uint64_t stripe = quotient_of(walk->position - start, size);
        walk->position = ++walk->listed >= count ? end : start + (stripe + 1) * size;
        return &walk->osts[remainder_of(stripe, count)];
    }
    return NULL;
}
