/* An event is packed as its kind, the ticks since the one before, and its region or its number of
 * fields and those. Each of its attributes follows as ATTRIBUTE and three numbers. A chunk holds at
 * most one batch, and decodes alone. */
#include "trace/spool.h"

#include "base/budget.h"
#include "base/varint.h"
#include <stdlib.h>

enum { END = 0, ATTRIBUTE = 1, CHUNK_BYTES = 32 << 10 };

static rks_status store_chunk(rks_spool *spool, rks_store *store, rks_error *err)
{
    if (spool->pending_events == 0) return RKS_OK;
    memset(spool->pending.items + spool->pending.count, END, RKS_VARINT_MAX);
    rks_spool_chunk chunk = {.size = spool->pending.count + RKS_VARINT_MAX};
    RKS_TRY(rks_store_put(store, spool->pending.items, chunk.size, &chunk.place, err));
    spool->pending.count = spool->pending_events = spool->time = 0;
    return rks_array_push(&spool->chunks, chunk) ? RKS_OK : rks_fail_memory(err);
}

static inline rks_status put(rks_spool *spool, rks_store *store, rks_event_kind kind, uint64_t time,
                             const uint64_t *fields, const rks_attribute_value *attributes,
                             size_t attribute_count, rks_error *err)
{
    rks_spool_bytes *bytes = &spool->pending;
    bool is_call = rks_event_is_call(kind);
    size_t size = is_call ? 0 : rks_layout_size(&rks_event_layouts[kind], fields);
    if (!rks_array_reserve(bytes, (size + 3 * attribute_count + 4) * RKS_VARINT_MAX))
        return rks_fail_memory(err);
    uint8_t *at = bytes->items + bytes->count;
    *at++ = (uint8_t)kind;
    at = rks_varint_put(at, time - spool->time);
    at = rks_varint_put_small(at, is_call ? fields[0] : size);
    for (size_t field = 0; field < size; field++)
        at = rks_varint_put_small(at, fields[field]);
    for (size_t i = 0; i < attribute_count; i++) {
        *at++ = ATTRIBUTE;
        *at++ = attributes[i].type;
        at = rks_varint_put(rks_varint_put_small(at, attributes[i].attribute), attributes[i].value);
    }
    bytes->count = (size_t)(at - bytes->items);
    spool->time = time;
    spool->events++;
    bool is_full = ++spool->pending_events == RKS_BATCH_EVENTS || bytes->count >= CHUNK_BYTES;
    return is_full ? store_chunk(spool, store, err) : RKS_OK;
}

rks_status rks_spool_put(rks_spool *spool, rks_store *store, rks_event_kind kind, uint64_t time,
                         const uint64_t *fields, const rks_attribute_value *attributes,
                         size_t attribute_count, rks_error *err)
{
    return put(spool, store, kind, time, fields, attributes, attribute_count, err);
}

rks_status rks_spool_add(rks_spool *spool, rks_store *store, const rks_events *events,
                         rks_error *err)
{
    rks_batch batch = rks_events_batch(events);
    for (size_t i = 0, first = 0, end = 0; i < batch.count; i++, first = end) {
        while (end < batch.attribute_count && batch.attributes[end].event == i)
            end++;
        uint64_t region;
        RKS_TRY(put(spool, store, batch.kinds[i], batch.times[i],
                    rks_batch_fields(&batch, i, &region),
                    end > first ? batch.attributes + first : NULL, end - first, err));
    }
    return RKS_OK;
}

rks_status rks_spool_finish(rks_spool *spool, rks_store *store, rks_error *err)
{
    RKS_TRY(store_chunk(spool, store, err));
    free(spool->pending.items);
    spool->pending = (rks_spool_bytes){0};
    return RKS_OK;
}

bool rks_spool_append(rks_spool *to, rks_spool *from)
{
    if (!rks_array_reserve(&to->chunks, from->chunks.count)) return false;
    for (size_t i = 0; i < from->chunks.count; i++)
        to->chunks.items[to->chunks.count++] = from->chunks.items[i];
    to->events += from->events;
    rks_spool_release(from);
    return true;
}

void rks_spool_release(rks_spool *spool)
{
    free(spool->chunks.items);
    free(spool->pending.items);
    *spool = (rks_spool){0};
}

rks_status rks_spool_read(rks_spool_reader *reader, const rks_store *store, rks_events *events,
                          rks_error *err)
{
    if (reader->next_chunk == reader->spool->chunks.count) return RKS_OK;
    const rks_spool_chunk *chunk = &reader->spool->chunks.items[reader->next_chunk++];
    if (!rks_array_reserve(&reader->scratch, chunk->size) ||
        !rks_array_reserve(&events->fields, chunk->size))
        return rks_fail_memory(err);
    const void *view;
    RKS_TRY(rks_store_view(store, chunk->place, chunk->size, reader->scratch.items, &view, err));
    const uint8_t *at = view;
    uint64_t time = 0;
    for (uint8_t kind; (kind = *at++) != END;) {
        if (kind == ATTRIBUTE) {
            rks_type type = *at++;
            uint32_t attribute = (uint32_t)rks_varint_take_small(&at);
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

rks_status rks_spools_open(rks_context *ctx, rks_spools *spools, rks_error *err)
{
    return rks_store_open(ctx, rks_budget_share(ctx, RKS_USE_STORED_EVENTS), &spools->store, err);
}

void rks_spools_release(rks_spools *spools)
{
    for (size_t i = 0; i < spools->by_location.count; i++)
        rks_spool_release(&spools->by_location.items[i]);
    free(spools->by_location.items);
    rks_store_close(spools->store);
    *spools = (rks_spools){0};
}

typedef struct cursor {
    const rks_spools *spools;
    rks_spool_reader reader;
} cursor;

static rks_status open_cursor(void *state, rks_trace *trace, void **out, rks_error *err)
{
    (void)trace;
    cursor *at = *out = calloc(1, sizeof *at);
    if (!at) return rks_fail_memory(err);
    at->spools = state;
    return RKS_OK;
}

static rks_status start(void *state, uint32_t location, rks_error *err)
{
    (void)err;
    cursor *at = state;
    at->reader.spool = &at->spools->by_location.items[location];
    at->reader.next_chunk = 0;
    return RKS_OK;
}

static rks_status next(void *state, rks_events *events, rks_error *err)
{
    cursor *at = state;
    return rks_spool_read(&at->reader, at->spools->store, events, err);
}

static void close_cursor(void *state)
{
    free(((cursor *)state)->reader.scratch.items);
    free(state);
}

static uint64_t estimate(void *state, uint32_t location)
{
    return ((const rks_spools *)state)->by_location.items[location].events;
}

static void close_spools(void *state)
{
    rks_spools_release(state);
    free(state);
}

rks_status rks_spools_into_trace(rks_context *ctx, const char *name, rks_defs *defs,
                                 rks_spools *spools, rks_trace **out, rks_error *err)
{
    static const rks_source source = {.open_cursor = open_cursor,
                                      .start = start,
                                      .next = next,
                                      .close_cursor = close_cursor,
                                      .estimate = estimate,
                                      .close = close_spools};
    *out = NULL;
    rks_spools *kept = malloc(sizeof *kept);
    rks_status st = kept ? RKS_OK : rks_fail_memory(err);
    for (size_t i = 0; st == RKS_OK && i < spools->by_location.count; i++)
        st = rks_spool_finish(&spools->by_location.items[i], spools->store, err);
    if (st != RKS_OK) {
        free(kept);
        rks_spools_release(spools);
        rks_defs_close(defs);
        return st;
    }
    *kept = *spools;
    *spools = (rks_spools){0};
    return rks_trace_create(ctx, name, defs, &source, kept, out, err);
}
