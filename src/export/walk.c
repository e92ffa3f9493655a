#include "export/walk.h"

#include "base/digits.h"
#include <math.h>
#include <stdlib.h>

enum { NANOSECONDS = 1000000000 };

struct rks_walk_frame {
    uint64_t enter;
    uint64_t in_children;
    size_t first_attribute;
    uint32_t region;
    bool is_resumed;
};

static uint64_t into_window(const rks_scope *scope, uint64_t time)
{
    return RKS_MIN(RKS_MAX(time, scope->begin), scope->end);
}

static void end_call(rks_walk *walk, uint64_t leave, const rks_walk_visitor *visitor, void *user)
{
    const struct rks_walk_frame *frame = &walk->stack.items[--walk->stack.count];
    rks_walk_call call = {.region = frame->region,
                          .caller = walk->stack.count ? frame[-1].region : RKS_NONE,
                          .depth = (uint32_t)walk->stack.count,
                          .is_resumed = frame->is_resumed,
                          .begin = into_window(walk->scope, frame->enter),
                          .end = into_window(walk->scope, leave),
                          .attributes = walk->attributes.items + frame->first_attribute,
                          .attribute_count = walk->attributes.count - frame->first_attribute};
    call.is_chosen = call.end > call.begin || (call.begin == frame->enter && call.end == leave);
    call.exclusive = call.end - call.begin - frame->in_children;
    if (call.depth) walk->stack.items[call.depth - 1].in_children += call.end - call.begin;
    if (visitor->call) visitor->call(user, &call);
    walk->attributes.count = frame->first_attribute;
}

static rks_status visit_batch(rks_walk *walk, const rks_batch *batch,
                              const rks_walk_visitor *visitor, void *user, rks_error *err)
{
    if (!rks_array_reserve(&walk->stack, batch->count) ||
        !rks_array_reserve(&walk->attributes, batch->attribute_count + 1))
        return rks_fail_memory(err);
    for (size_t i = 0, attribute = 0; i < batch->count; i++) {
        bool is_call = rks_event_is_call(batch->kinds[i]);
        if (batch->kinds[i] == RKS_EVENT_ENTER)
            walk->stack.items[walk->stack.count++] = (struct rks_walk_frame){
                .enter = batch->times[i],
                .first_attribute = walk->attributes.count,
                .region = batch->args[i],
                .is_resumed = batch->repairs && batch->repairs[i] == RKS_REPAIR_RESUMED};
        for (; attribute < batch->attribute_count && batch->attributes[attribute].event == i;
             attribute++)
            if (is_call)
                walk->attributes.items[walk->attributes.count++] = batch->attributes[attribute];
        if (batch->kinds[i] == RKS_EVENT_LEAVE) end_call(walk, batch->times[i], visitor, user);
        if (!is_call && visitor->event) visitor->event(user, batch, i, (uint32_t)walk->stack.count);
    }
    return RKS_OK;
}

rks_status rks_walk_location(rks_walk *walk, uint32_t location, const rks_walk_visitor *visitor,
                             void *user, rks_error *err)
{
    if (!walk->reader) RKS_TRY(rks_calls_open(walk->trace, &walk->reader, err));
    RKS_TRY(rks_calls_start(walk->reader, location, err));
    walk->stack.count = walk->attributes.count = 0;
    for (rks_batch batch = {.count = 1}; batch.count > 0;) {
        RKS_TRY(rks_calls_next(walk->reader, &batch, err));
        if (visitor->batch) RKS_TRY(visitor->batch(user, location, &batch, err));
        RKS_TRY(visit_batch(walk, &batch, visitor, user, err));
    }
    return RKS_OK;
}

void rks_walk_release(rks_walk *walk)
{
    rks_calls_close(walk->reader);
    free(walk->stack.items);
    free(walk->attributes.items);
}

rks_status rks_walk_all(rks_context *ctx, rks_trace *trace, const rks_scope *scope,
                        const rks_walk_visitor *visitor, void *user, rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_walk walk = {.trace = trace, .scope = scope};
    rks_status status = RKS_OK;
    rks_progress_begin(ctx, "Exporting", scope->location_count);
    for (uint32_t row = 0; status == RKS_OK && row < defs->location_count; row++) {
        if (!rks_scope_has(scope, defs, defs->locations_by_rank[row])) continue;
        status = rks_walk_location(&walk, defs->locations_by_rank[row], visitor, user, err);
        rks_progress_add(ctx, 1);
    }
    rks_walk_release(&walk);
    return status;
}

int64_t rks_nanoseconds(const rks_defs *defs, uint64_t ticks)
{
    unsigned __int128 count = ticks;
    if (defs->ticks_per_second != NANOSECONDS) count = count * NANOSECONDS / defs->ticks_per_second;
    return (int64_t)RKS_MIN(count, INT64_MAX);
}

int64_t rks_nanoseconds_since_origin(const rks_defs *defs, uint64_t time)
{
    return time >= defs->origin ? rks_nanoseconds(defs, time - defs->origin)
                                : -rks_nanoseconds(defs, defs->origin - time);
}

const char *rks_attribute_text(const rks_defs *defs, const rks_attribute_value *attribute)
{
    if (!rks_type_is_reference(attribute->type)) return NULL;
    return attribute->type == RKS_TYPE_STRING
               ? rks_defs_string(defs, attribute->value)
               : rks_defs_name(defs, attribute->type, attribute->value);
}

char *rks_write_value(char *at, rks_type type, uint64_t value)
{
    if (rks_types[type].form == RKS_FORM_SIGNED) return rks_write_i64(at, (int64_t)value);
    if (rks_types[type].form != RKS_FORM_FLOATING) return rks_write_u64(at, value);
    double number = rks_value_number(type, value);
    return isfinite(number) ? rks_write_number(at, number) : at;
}
