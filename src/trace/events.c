/* The buffer that sources collect events in. */
#include "trace/source.h"
#include <stdlib.h>
#include <string.h>

static bool resize(void *address, size_t count, size_t item_size)
{
    void *items;
    memcpy(&items, address, sizeof items);
    items = count <= SIZE_MAX / item_size ? realloc(items, count * item_size) : NULL;
    if (items) memcpy(address, &items, sizeof items);
    return items != NULL;
}

bool rks_events_reserve(rks_events *events, size_t extra)
{
    if (extra <= events->capacity - events->count) return true;
    size_t capacity = RKS_MAX(events->count + extra, 2 * events->capacity);
    if (!resize(&events->kinds, capacity, sizeof *events->kinds) ||
        !resize(&events->times, capacity, sizeof *events->times) ||
        !resize(&events->args, capacity, sizeof *events->args))
        return false;
    events->capacity = capacity;
    return true;
}

bool rks_events_add(rks_events *events, rks_event_kind kind, uint64_t time, const uint64_t *fields)
{
    if (!rks_events_reserve(events, 1)) return false;
    size_t arg = events->fields.count;
    if (rks_event_is_call(kind)) {
        arg = fields[0];
    } else {
        size_t size = rks_layout_size(&rks_event_layouts[kind], fields);
        /* The spare room lets a struct of events.h cover an empty list. */
        if (arg > UINT32_MAX || !rks_array_reserve(&events->fields, size + 2)) return false;
        if (size > 0) memcpy(events->fields.items + arg, fields, size * sizeof *fields);
        events->fields.count += size;
    }
    events->kinds[events->count] = (uint8_t)kind;
    events->times[events->count] = time;
    events->args[events->count++] = (uint32_t)arg;
    return true;
}

bool rks_events_attach(rks_events *events, uint32_t attribute, rks_type type, uint64_t value)
{
    return rks_array_push(
        &events->attributes,
        (rks_attribute_value){(uint32_t)events->count - 1, attribute, (uint8_t)type, value});
}

bool rks_events_attach_from(rks_events *events, const rks_batch *batch, size_t at,
                            size_t *attribute)
{
    for (; *attribute < batch->attribute_count; ++*attribute) {
        const rks_attribute_value *next = &batch->attributes[*attribute];
        if (next->event > at) break;
        if (next->event == at &&
            !rks_events_attach(events, next->attribute, next->type, next->value))
            return false;
    }
    return true;
}

bool rks_events_copy(rks_events *events, const rks_batch *batch, size_t at, size_t *attribute)
{
    uint64_t region;
    return rks_events_add(events, batch->kinds[at], batch->times[at],
                          rks_batch_fields(batch, at, &region)) &&
           rks_events_attach_from(events, batch, at, attribute);
}

void rks_events_clear(rks_events *events)
{
    events->count = 0;
    events->fields.count = 0;
    events->attributes.count = 0;
}

rks_batch rks_events_batch(const rks_events *events)
{
    return (rks_batch){.count = events->count,
                       .kinds = events->kinds,
                       .times = events->times,
                       .args = events->args,
                       .fields = events->fields.items,
                       .attributes = events->attributes.items,
                       .attribute_count = events->attributes.count};
}

void rks_events_release(rks_events *events)
{
    free(events->kinds);
    free(events->times);
    free(events->args);
    free(events->fields.items);
    free(events->attributes.items);
    *events = (rks_events){0};
}
