#include "trace/calls_state.h"
#include "trace/gpu.h"
#include <stdlib.h>

/* How far down the stack a misplaced Leave looks for its call. */
enum { SEARCH_DEPTH = 256 };

rks_status rks_calls_open(rks_trace *trace, rks_calls **out, rks_error *err)
{
    *out = NULL;
    rks_calls *calls = calloc(1, sizeof *calls);
    if (!calls) return rks_fail_memory(err);
    calls->trace = trace;
    calls->defs = rks_trace_defs(trace);
    rks_status status = rks_reader_open(trace, &calls->reader, err);
    if (status == RKS_OK && calls->defs->context_count > 0 && !rks_unfolding_open(calls))
        status = rks_fail_memory(err);
    if (status == RKS_OK)
        *out = calls;
    else
        rks_calls_close(calls);
    return status;
}

rks_reader *rks_calls_reader(const rks_calls *calls)
{
    return calls->reader;
}

void rks_calls_keep_input(rks_calls *calls)
{
    calls->keeps_input = true;
}

static void forget_tasks(rks_calls *calls)
{
    for (size_t at = 0; at < calls->suspended.count; at++)
        free(calls->suspended.items[at].items);
    calls->suspended.count = calls->free_slots.count = calls->outer_teams.count = 0;
    rks_map_release(&calls->suspended_by_task);
    calls->current = (running){0};
}

void rks_calls_close(rks_calls *calls)
{
    if (!calls) return;
    forget_tasks(calls);
    rks_unfolding_close(calls);
    rks_reader_close(calls->reader);
    free(calls->notes.items);
    rks_events_release(&calls->output);
    free(calls->open.items);
    free(calls->outer_teams.items);
    free(calls->suspended.items);
    free(calls->free_slots.items);
    free(calls->repairs.items);
    free(calls);
}

rks_status rks_calls_start(rks_calls *calls, uint32_t location, rks_error *err)
{
    forget_tasks(calls);
    rks_events_clear(&calls->output);
    calls->location = location;
    calls->dropped = 0;
    calls->ended = calls->out_of_memory = false;
    calls->open.count = calls->input.count = calls->input_at = calls->output_at = 0;
    if (calls->unfolding) rks_unfolding_start(calls);
    return rks_reader_start(calls->reader, location, err);
}

uint64_t rks_calls_dropped(const rks_calls *calls)
{
    return calls->dropped;
}

void rks_calls_warn(rks_trace *trace, uint32_t location)
{
    if (rks_trace_is_damaged(trace, location) ||
        !rks_trace_notice(trace, RKS_NONE, RKS_NOTICE_NESTING))
        return;
    rks_warn(rks_trace_context(trace),
             "%s: some calls are never left or are badly nested; each ends with the call around "
             "it, or with its location's last event",
             rks_trace_name(trace));
}

/* EZTrace ends each thread inside its own last region or one of OpenMP's, which is no damage. */
static void warn_about(const rks_calls *calls, uint32_t region)
{
    if (!rks_region_has(&calls->defs->regions[region], RKS_IS_TRACER | RKS_IS_OPENMP))
        rks_calls_warn(calls->trace, calls->location);
}

/* Follows a batch as far as it needs no repair, and returns how far that is. */
static size_t follow_sound(rks_calls *calls, const rks_batch *batch)
{
    static const bool needs_care[RKS_EVENT_LIMIT] = {[RKS_EVENT_OMP_TASK_SWITCH] = true,
                                                     [RKS_EVENT_THREAD_TASK_SWITCH] = true,
                                                     [RKS_EVENT_CALLING_CONTEXT_ENTER] = true,
                                                     [RKS_EVENT_CALLING_CONTEXT_LEAVE] = true};
    if (calls->unfolding || calls->current.in_task || calls->outer_teams.count > 0) return 0;
    const uint8_t *kinds = batch->kinds;
    const uint32_t *args = batch->args;
    uint32_t *open = calls->open.items;
    size_t depth = calls->open.count;
    size_t most = depth;
    size_t at = 0;
    for (size_t count = batch->count; at < count; at++) {
        if (kinds[at] == RKS_EVENT_ENTER) {
            open[depth++] = args[at];
            most = RKS_MAX(most, depth);
        } else if (kinds[at] == RKS_EVENT_LEAVE) {
            if (depth == 0 || open[depth - 1] != args[at]) break;
            depth--;
        } else if (needs_care[kinds[at]]) {
            break;
        }
    }
    calls->open.count = depth;
    calls->most_depth = most;
    return at;
}

static void check(rks_calls *calls, bool allocated)
{
    if (!allocated) calls->out_of_memory = true;
}

static void emit_call(rks_calls *calls, rks_event_kind kind, uint64_t region, rks_repair repair)
{
    check(calls, rks_events_add(&calls->output, kind, calls->now, &region) &&
                     rks_array_push(&calls->repairs, (uint8_t)repair));
}

static void emit_input(rks_calls *calls, size_t at)
{
    check(calls, rks_events_copy(&calls->output, &calls->input, at, &calls->input_attribute) &&
                     rks_array_push(&calls->repairs, RKS_REPAIR_NONE));
}

void rks_calls_enter(rks_calls *calls, uint32_t region, rks_repair repair)
{
    size_t depth = calls->open.count;
    if (calls->unfolding) {
        size_t floor = repair == RKS_REPAIR_SAMPLED ? rks_calls_floor(calls) : depth + 1;
        calls->notes.count = depth;
        check(calls, rks_array_push(&calls->notes, (frame_note){RKS_NONE, (uint32_t)floor}));
        if (calls->out_of_memory) return;
    }
    check(calls, rks_array_push(&calls->open, region));
    calls->most_depth = RKS_MAX(calls->most_depth, calls->open.count);
    emit_call(calls, RKS_EVENT_ENTER, region, repair);
}

static bool is_recorded(const rks_calls *calls, size_t depth)
{
    return !calls->unfolding || calls->notes.items[depth - 1].floor == depth;
}

void rks_calls_leave_down_to(rks_calls *calls, size_t depth, rks_repair repair)
{
    for (size_t at = depth; repair == RKS_REPAIR_CLOSED && at < rks_calls_floor(calls); at++)
        warn_about(calls, calls->open.items[at]);
    while (calls->open.count > depth) {
        rks_repair own = is_recorded(calls, calls->open.count) ? repair : RKS_REPAIR_SAMPLED;
        emit_call(calls, RKS_EVENT_LEAVE, calls->open.items[--calls->open.count], own);
    }
}

/* False if no such call is open. `*overlapping` kernels, which began later, are left for now. */
static bool leave(rks_calls *calls, uint32_t region, size_t *overlapping)
{
    const rks_region *regions = calls->defs->regions;
    size_t top = rks_calls_floor(calls);
    for (size_t depth = top; depth > 0 && top - depth < SEARCH_DEPTH; depth--) {
        if (regions[calls->open.items[depth - 1]].same_as != regions[region].same_as ||
            !is_recorded(calls, depth))
            continue;
        if (!calls->unfolding && rks_location_is_stream(&calls->defs->locations[calls->location]))
            *overlapping = calls->open.count - depth;
        rks_calls_leave_down_to(calls, depth,
                                *overlapping ? RKS_REPAIR_SUSPENDED : RKS_REPAIR_CLOSED);
        rks_calls_leave_down_to(calls, depth - 1, RKS_REPAIR_NONE);
        calls->current.base = RKS_MIN(calls->current.base, depth - 1);
        return true;
    }
    warn_about(calls, region);
    return false;
}

static void suspend_task(rks_calls *calls)
{
    size_t base = RKS_MIN(calls->current.base, calls->open.count);
    size_t depth = calls->open.count - base;
    if (!calls->current.in_task || depth == 0) return;
    uint32_t slot = (uint32_t)calls->suspended.count;
    if (calls->free_slots.count > 0)
        slot = calls->free_slots.items[--calls->free_slots.count];
    else
        check(calls, rks_array_push(&calls->suspended, (region_stack){0}));
    if (calls->out_of_memory) return;
    region_stack *saved = &calls->suspended.items[slot];
    saved->count = 0;
    check(calls, rks_array_reserve(saved, depth) &&
                     rks_map_put(&calls->suspended_by_task, calls->current.task, slot));
    if (calls->out_of_memory) return;
    for (size_t at = base; at < calls->open.count; at++)
        if (is_recorded(calls, at + 1)) saved->items[saved->count++] = calls->open.items[at];
    rks_calls_leave_down_to(calls, base, RKS_REPAIR_SUSPENDED);
}

static void resume_task(rks_calls *calls, uint64_t task)
{
    calls->current = (running){true, task, calls->open.count};
    uint32_t slot = rks_map_get(&calls->suspended_by_task, task);
    if (slot == RKS_NONE) return;
    rks_map_remove(&calls->suspended_by_task, task);
    const region_stack *saved = &calls->suspended.items[slot];
    for (size_t at = 0; at < saved->count; at++)
        rks_calls_enter(calls, saved->items[at], RKS_REPAIR_RESUMED);
    check(calls, rks_array_push(&calls->free_slots, slot));
}

/* Number 0 is the thread's implicit task. */
static void switch_task(rks_calls *calls, size_t at, uint64_t number, uint64_t task)
{
    suspend_task(calls);
    emit_input(calls, at);
    calls->current.in_task = false;
    if (number != 0) resume_task(calls, task);
}

/* For a reader that keeps its input: notes an event that no Enter or Leave just made equals. */
static void keep_call(rks_calls *calls, size_t at, bool made_call)
{
    if (calls->out_of_memory) return;
    if (made_call) calls->repairs.items[calls->repairs.count - 1] = RKS_REPAIR_DERIVED;
    emit_input(calls, at);
    if (calls->input.kinds[at] == RKS_EVENT_LEAVE && !calls->out_of_memory)
        calls->repairs.items[calls->repairs.count - 1] = RKS_REPAIR_STRAY;
}

static void repair_call(rks_calls *calls, size_t at, bool enters, uint32_t region)
{
    if (enters && region != RKS_NONE) rks_calls_enter(calls, region, RKS_REPAIR_NONE);
    size_t overlapping = 0;
    bool made_call = region != RKS_NONE && (enters || leave(calls, region, &overlapping));
    if (calls->out_of_memory) return;
    if (calls->keeps_input && !(made_call && rks_event_is_call(calls->input.kinds[at]) &&
                                calls->output.args[calls->output.count - 1] == region))
        keep_call(calls, at, made_call);
    else if (made_call)
        check(calls,
              rks_events_attach_from(&calls->output, &calls->input, at, &calls->input_attribute));
    else
        calls->dropped++;
    /* Their regions still lie above the one that was left. */
    for (; overlapping > 0; overlapping--)
        rks_calls_enter(calls, calls->open.items[calls->open.count + 1], RKS_REPAIR_RESUMED);
}

static void repair_event(rks_calls *calls, size_t at)
{
    const rks_batch *input = &calls->input;
    uint64_t region;
    const uint64_t *fields = rks_batch_fields(input, at, &region);
    unsigned kind = input->kinds[at];
    calls->now = input->times[at];
    switch (kind) {
    case RKS_EVENT_ENTER:
    case RKS_EVENT_LEAVE: repair_call(calls, at, kind == RKS_EVENT_ENTER, input->args[at]); return;
    case RKS_EVENT_CALLING_CONTEXT_ENTER:
    case RKS_EVENT_CALLING_CONTEXT_LEAVE:
        repair_call(calls, at, kind == RKS_EVENT_CALLING_CONTEXT_ENTER,
                    fields[0] == RKS_NONE ? RKS_NONE : calls->defs->contexts[fields[0]].region);
        return;
    case RKS_EVENT_OMP_TASK_SWITCH: switch_task(calls, at, fields[0], fields[0]); return;
    case RKS_EVENT_THREAD_TASK_SWITCH:
        switch_task(calls, at, fields[2], fields[0] << 48 ^ fields[1] << 32 ^ fields[2]);
        return;
    case RKS_EVENT_THREAD_TEAM_BEGIN:
        /* A team started inside a task runs on top of it. */
        if (!calls->current.in_task && calls->outer_teams.count == 0) break;
        check(calls, rks_array_push(&calls->outer_teams, calls->current));
        calls->current.in_task = false;
        break;
    case RKS_EVENT_THREAD_TEAM_END:
        if (calls->outer_teams.count > 0)
            calls->current = calls->outer_teams.items[--calls->outer_teams.count];
        break;
    default: break;
    }
    emit_input(calls, at);
}

/* Hands out the next part of the output, which one event may have made longer than a batch. */
static void deliver(rks_calls *calls, rks_batch *batch)
{
    rks_events *output = &calls->output;
    size_t from = calls->output_at;
    size_t count = RKS_MIN(output->count - from, (size_t)RKS_BATCH_EVENTS);
    size_t first = calls->output_attribute;
    size_t last = first;
    for (; last < output->attributes.count && output->attributes.items[last].event < from + count;
         last++)
        output->attributes.items[last].event -= (uint32_t)from;
    *batch = (rks_batch){.count = count,
                         .kinds = output->kinds + from,
                         .times = output->times + from,
                         .args = output->args + from,
                         .fields = output->fields.items,
                         .attributes = last > first ? output->attributes.items + first : NULL,
                         .attribute_count = last - first,
                         .repairs = calls->repairs.items + from};
    calls->output_at += count;
    calls->output_attribute = last;
}

/* Reads on. A batch that needs no repair is given in `*sound`; others become the input. */
static rks_status read_input(rks_calls *calls, rks_batch *sound, rks_error *err)
{
    rks_batch *input = &calls->input;
    calls->input_at = calls->input_attribute = 0;
    RKS_TRY(calls->unfolding ? rks_unfolding_read(calls, err)
                             : rks_reader_next(calls->reader, input, err));
    if (input->count == 0) {
        calls->ended = true;
        rks_calls_leave_down_to(calls, 0, RKS_REPAIR_CLOSED);
        return RKS_OK;
    }
    if (!rks_array_reserve(&calls->open, input->count)) return rks_fail_memory(err);
    calls->input_at = follow_sound(calls, input);
    if (calls->input_at == 0) return RKS_OK;
    *sound = *input;
    sound->count = calls->input_at;
    while (sound->attribute_count > 0 &&
           sound->attributes[sound->attribute_count - 1].event >= sound->count)
        sound->attribute_count--;
    calls->now = sound->times[sound->count - 1];
    return RKS_OK;
}

static rks_status repair_input(rks_calls *calls, rks_error *err)
{
    while (calls->input_at < calls->input.count && !calls->out_of_memory &&
           calls->output.count < RKS_BATCH_EVENTS) {
        size_t at = calls->input_at++;
        if (calls->unfolding) rks_unfold_before(calls, at);
        repair_event(calls, at);
        if (calls->unfolding && !calls->out_of_memory) RKS_TRY(rks_unfold_after(calls, at, err));
    }
    return RKS_OK;
}

rks_status rks_calls_next(rks_calls *calls, rks_batch *batch, rks_error *err)
{
    *batch = (rks_batch){0};
    while (batch->count == 0) {
        if (calls->output_at < calls->output.count) {
            deliver(calls, batch);
            break;
        }
        if (calls->ended) return RKS_OK;
        rks_events_clear(&calls->output);
        calls->repairs.count = calls->output_at = calls->output_attribute = 0;
        calls->most_depth = calls->open.count;
        RKS_TRY(calls->input_at == calls->input.count ? read_input(calls, batch, err)
                                                      : repair_input(calls, err));
        if (calls->out_of_memory) return rks_fail_memory(err);
    }
    batch->most_depth = (uint32_t)calls->most_depth;
    if (calls->most_depth <= RKS_MOST_DEPTH) return RKS_OK;
    return rks_fail(err, RKS_ERR_LIMIT,
                    "%s: calls are nested more than %d deep; the tracer probably did not record "
                    "where they end",
                    rks_trace_name(calls->trace), RKS_MOST_DEPTH);
}
