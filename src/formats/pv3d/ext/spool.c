/* An event is packed as its kind, the ticks since the one before, and its region or its number of
 * fields and those. Each of its attributes follows as ATTRIBUTE and three numbers. */
#include "formats/pv3d/ext/spool.h"

#include "formats/pv3d/ext/varint.h"
#include <stdlib.h>

enum { END = 0, ATTRIBUTE = 1, CHUNK_BYTES = 32 << 10 };

static rks_status flush(rks_ext_spool *spool, rks_store *store, rks_error *err)
{
    if (spool->pending_events == 0) return RKS_OK;
    memset(spool->pending.items + spool->pending.count, END, RKS_VARINT_MAX);
    rks_ext_chunk chunk = {.size = spool->pending.count + RKS_VARINT_MAX};
    RKS_TRY(rks_store_put(store, spool->pending.items, chunk.size, &chunk.place, err));
    spool->pending.count = spool->pending_events = spool->time = 0;
    return rks_array_push(&spool->chunks, chunk) ? RKS_OK : rks_fail_memory(err);
}

static bool pack_attribute(rks_ext_bytes *bytes, const rks_attribute_value *attribute)
{
    if (!rks_array_reserve(bytes, (size_t)4 * RKS_VARINT_MAX)) return false;
    uint8_t *at = bytes->items + bytes->count;
    *at++ = ATTRIBUTE;
    *at++ = attribute->type;
    at = rks_varint_put(rks_varint_put(at, attribute->attribute), attribute->value);
    bytes->count = (size_t)(at - bytes->items);
    return true;
}

rks_status rks_ext_spool_add(rks_ext_spool *spool, rks_store *store, const rks_events *events,
                             rks_error *err)
{
    rks_ext_bytes *bytes = &spool->pending;
    for (size_t i = 0, attribute = 0; i < events->count; i++) {
        uint8_t kind = events->kinds[i];
        bool is_call = rks_event_is_call(kind);
        const uint64_t *fields = is_call ? NULL : events->fields.items + events->args[i];
        size_t size = is_call ? 0 : rks_layout_size(&rks_event_layouts[kind], fields);
        if (!rks_array_reserve(bytes, (size + 4) * RKS_VARINT_MAX)) return rks_fail_memory(err);
        uint8_t *at = bytes->items + bytes->count;
        *at++ = kind;
        at = rks_varint_put(at, events->times[i] - spool->time);
        at = rks_varint_put_small(at, is_call ? events->args[i] : size);
        for (size_t field = 0; field < size; field++)
            at = rks_varint_put_small(at, fields[field]);
        bytes->count = (size_t)(at - bytes->items);
        spool->time = events->times[i];
        for (;
             attribute < events->attributes.count && events->attributes.items[attribute].event == i;
             attribute++)
            if (!pack_attribute(bytes, &events->attributes.items[attribute]))
                return rks_fail_memory(err);
        if (++spool->pending_events == RKS_BATCH_EVENTS || bytes->count >= CHUNK_BYTES)
            RKS_TRY(flush(spool, store, err));
    }
    return RKS_OK;
}

rks_status rks_ext_spool_finish(rks_ext_spool *spool, rks_store *store, rks_error *err)
{
    RKS_TRY(flush(spool, store, err));
    free(spool->pending.items);
    spool->pending = (rks_ext_bytes){0};
    return RKS_OK;
}

void rks_ext_spool_release(rks_ext_spool *spool)
{
    free(spool->chunks.items);
    free(spool->pending.items);
    *spool = (rks_ext_spool){0};
}

rks_status rks_ext_spool_read(const rks_store *store, const rks_ext_chunk *chunk,
                              rks_ext_bytes *scratch, rks_events *events, rks_error *err)
{
    if (!rks_array_reserve(scratch, chunk->size) ||
        !rks_array_reserve(&events->fields, chunk->size))
        return rks_fail_memory(err);
    const void *view;
    RKS_TRY(rks_store_view(store, chunk->place, chunk->size, scratch->items, &view, err));
    const uint8_t *at = view;
    uint64_t time = 0;
    for (uint8_t kind; (kind = *at++) != END;) {
        if (kind == ATTRIBUTE) {
            rks_type type = *at++;
            uint32_t attribute = (uint32_t)rks_varint_take(&at);
            if (!rks_events_attach(events, attribute, type, rks_varint_take(&at)))
                return rks_fail_memory(err);
            continue;
        }
        size_t index = events->count++;
        events->kinds[index] = kind;
        events->times[index] = time += rks_varint_take(&at);
        uint32_t number = (uint32_t)rks_varint_take_small(&at);
        events->args[index] = rks_event_is_call(kind) ? number : (uint32_t)events->fields.count;
        for (uint32_t size = rks_event_is_call(kind) ? 0 : number; size > 0; size--)
            events->fields.items[events->fields.count++] = rks_varint_take_small(&at);
    }
    return RKS_OK;
}
