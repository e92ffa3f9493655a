#include "support/memory_trace.h"
#include <stdlib.h>

typedef struct store {
    rks_events *locations;
    uint32_t count;
} store;

typedef struct cursor {
    const store *store;
    rks_batch all;
    size_t event;
    size_t attribute;
} cursor;

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    cursor *place = calloc(1, sizeof *place);
    if (!place) return rks_fail_memory(err);
    place->store = state;
    *out = place;
    return RKS_OK;
}

static rks_status start(void *opaque, uint32_t location, rks_error *err)
{
    (void)err;
    cursor *place = opaque;
    *place = (cursor){place->store, rks_events_batch(&place->store->locations[location]), 0, 0};
    return RKS_OK;
}

static rks_status next(void *opaque, rks_events *events, rks_error *err)
{
    cursor *place = opaque;
    while (place->event < place->all.count && events->count < RKS_BATCH_EVENTS)
        if (!rks_events_copy(events, &place->all, place->event++, &place->attribute))
            return rks_fail_memory(err);
    return RKS_OK;
}

static uint64_t estimate(void *state, uint32_t location)
{
    return ((const store *)state)->locations[location].count;
}

static void release_locations(rks_events *locations, uint32_t count)
{
    for (uint32_t at = 0; at < count; at++)
        rks_events_release(&locations[at]);
    free(locations);
}

static void close_store(void *state)
{
    store *kept = state;
    release_locations(kept->locations, kept->count);
    free(kept);
}

static const rks_source memory_source = {.open_cursor = open_cursor,
                                         .start = start,
                                         .next = next,
                                         .close_cursor = free,
                                         .estimate = estimate,
                                         .close = close_store};

rks_status test_trace_from_memory(rks_context *ctx, const char *name, rks_defs *defs,
                                  rks_events *locations, rks_trace **out, rks_error *err)
{
    store *kept = malloc(sizeof *kept);
    if (!kept) {
        *out = NULL;
        release_locations(locations, defs->location_count);
        rks_defs_close(defs);
        return rks_fail_memory(err);
    }
    *kept = (store){locations, defs->location_count};
    return rks_trace_create(ctx, name, defs, &memory_source, kept, out, err);
}
