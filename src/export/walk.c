#include "export/walk.h"

#include "base/digits.h"
#include <math.h>
#include <stdlib.h>

enum { NANOSECONDS = 1000000000 };

struct frame {
    uint64_t enter;
    uint64_t in_children;
    size_t first_attribute;
    uint32_t region;
};

typedef struct walker {
    const rks_scope *scope;
    const rks_walk_visitor *visitor;
    void *user;
    RKS_ARRAY(struct frame) stack;
    RKS_ARRAY(rks_attribute_value) attributes;
} walker;

static uint64_t into_window(const rks_scope *scope, uint64_t time)
{
    return RKS_MIN(RKS_MAX(time, scope->begin), scope->end);
}

static void end_call(walker *walk, uint64_t leave)
{
    const struct frame *frame = &walk->stack.items[--walk->stack.count];
    rks_walk_call call = {.region = frame->region,
                          .depth = (uint32_t)walk->stack.count,
                          .begin = into_window(walk->scope, frame->enter),
                          .end = into_window(walk->scope, leave),
                          .attributes = walk->attributes.items + frame->first_attribute,
                          .attribute_count = walk->attributes.count - frame->first_attribute};
    call.is_chosen = call.end > call.begin || (call.begin == frame->enter && call.end == leave);
    call.exclusive = call.end - call.begin - frame->in_children;
    if (call.depth) walk->stack.items[call.depth - 1].in_children += call.end - call.begin;
    if (walk->visitor->call) walk->visitor->call(walk->user, &call);
    walk->attributes.count = frame->first_attribute;
}

static rks_status visit_batch(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    walker *walk = user;
    const rks_walk_visitor *visitor = walk->visitor;
    if (visitor->batch) RKS_TRY(visitor->batch(walk->user, visit->location, batch, err));
    if (!rks_array_reserve(&walk->stack, batch->count) ||
        !rks_array_reserve(&walk->attributes, batch->attribute_count + 1))
        return rks_fail_memory(err);
    for (size_t i = 0, attribute = 0; i < batch->count; i++) {
        bool is_call = rks_event_is_call(batch->kinds[i]);
        if (batch->kinds[i] == RKS_EVENT_ENTER)
            walk->stack.items[walk->stack.count++] =
                (struct frame){.enter = batch->times[i],
                               .first_attribute = walk->attributes.count,
                               .region = batch->args[i]};
        for (; attribute < batch->attribute_count && batch->attributes[attribute].event == i;
             attribute++)
            if (is_call)
                walk->attributes.items[walk->attributes.count++] = batch->attributes[attribute];
        if (batch->kinds[i] == RKS_EVENT_LEAVE) end_call(walk, batch->times[i]);
        if (!is_call && visitor->event)
            visitor->event(walk->user, batch, i, (uint32_t)walk->stack.count);
    }
    return RKS_OK;
}

static rks_status end_location(void *user, const rks_visit *visit, rks_error *err)
{
    const walker *walk = user;
    if (!walk->visitor->batch) return RKS_OK;
    return walk->visitor->batch(walk->user, visit->location, &(rks_batch){0}, err);
}

rks_status rks_walk_all(rks_context *ctx, rks_trace *trace, const rks_scope *scope,
                        rks_matcher *matcher, const rks_walk_visitor *visitor, void *user,
                        rks_error *err)
{
    const rks_defs *defs = rks_trace_defs(trace);
    uint32_t *chosen = calloc((size_t)scope->location_count + 1, sizeof *chosen);
    if (!chosen) return rks_fail_memory(err);
    walker walk = {scope, visitor, user};
    rks_pass pass = {trace,
                     {&walk, visit_batch, .end = end_location},
                     RKS_PASS_CALLS,
                     "Exporting",
                     .threads = 1,
                     .locations = chosen,
                     .matcher = matcher};
    for (uint32_t row = 0; row < defs->location_count; row++)
        if (rks_scope_has(scope, defs, defs->locations_by_rank[row]))
            chosen[pass.location_count++] = defs->locations_by_rank[row];
    rks_status status = rks_pass_run(ctx, &pass, err);
    free(walk.stack.items);
    free(walk.attributes.items);
    free(chosen);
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
