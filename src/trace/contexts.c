/* Turns calling contexts into a stack of calls, and shares time out among samples.
 *
 * The recorded calls cut a thread's time into gaps. Inside a gap, each moment belongs to the
 * nearest sample. That alone would starve the sampled functions of a program that calls MPI much
 * more often than it is sampled, because most of its gaps hold no sample. So a gap without samples
 * takes one of the latest samples that fell between the same two calls. Each kind of gap is then
 * shared in proportion to its own samples, and one that was never sampled stays with the caller.
 * Taking always the very latest would not do: in a regular loop, where a sample falls decides how
 * many gaps pass before the next.
 *
 * The ends of a gap need the same help. A function that starts a gap and is shorter than the
 * spacing of the samples is often missed, and the next function would get its time. So a sample
 * reaches only half a spacing towards an end, and the rest goes to what was seen that close to the
 * same call.
 *
 * All this needs the time of the next sample or call, which may lie in the next batch. */
#include "trace/calls_state.h"
#include <stdlib.h>

/* Longer paths lose their outer frames. The look ahead counts events, so that the result does not
 * depend on where batches end. */
enum { MOST_FRAMES = 1024, LOOK_AHEAD = 256, RECENT = 8 };

typedef enum mark_kind {
    MARK_NONE,
    MARK_SAMPLE,
    MARK_CALL, /* a gap ends and the next one begins */
    MARK_STOP, /* the thread stops running this code, and no sample reaches across */
} mark_kind;

typedef struct mark {
    mark_kind kind;
    uint32_t id; /* a sample's context, or what tells a call's event from others */
    uint64_t time;
} mark;

typedef struct change {
    uint64_t time;
    uint32_t context;
} change;

/* The latest samples of one kind of gap. */
typedef struct recent {
    uint32_t contexts[RECENT];
    uint64_t count;
} recent;

typedef struct rks_unfolding {
    uint32_t *depths; /* per context, where on the stack it was put last */

    mark gap_start;
    mark latest;
    uint64_t reach; /* half the latest spacing of samples */
    rks_map recent_by_gap;
    RKS_ARRAY(recent) recents;
    uint64_t draws;
    change next_change; /* its context is RKS_NONE if there is none */

    /* Events are copied here when the reader has to move on before they are used. */
    rks_events held[2];
    unsigned holding;
    rks_batch upcoming;
    bool has_upcoming;
} rks_unfolding;

bool rks_unfolding_open(rks_calls *calls)
{
    rks_unfolding *own = calls->unfolding = calloc(1, sizeof *own);
    return own && (own->depths = calloc(calls->defs->context_count, sizeof *own->depths));
}

void rks_unfolding_start(rks_calls *calls)
{
    rks_unfolding *own = calls->unfolding;
    rks_map_release(&own->recent_by_gap);
    own->recents.count = own->draws = 0;
    own->gap_start = own->latest = (mark){MARK_STOP};
    own->next_change.context = RKS_NONE;
    own->reach = UINT64_MAX;
    own->has_upcoming = false;
}

void rks_unfolding_close(rks_calls *calls)
{
    rks_unfolding *own = calls->unfolding;
    if (!own) return;
    rks_map_release(&own->recent_by_gap);
    free(own->recents.items);
    rks_events_release(&own->held[0]);
    rks_events_release(&own->held[1]);
    free(own->depths);
    free(own);
}

rks_status rks_unfolding_read(rks_calls *calls, rks_error *err)
{
    rks_unfolding *own = calls->unfolding;
    if (!own->has_upcoming) return rks_reader_next(calls->reader, &calls->input, err);
    calls->input = own->upcoming;
    own->has_upcoming = false;
    return RKS_OK;
}

static bool is_same(const rks_calls *calls, size_t frame, uint32_t context)
{
    const rks_defs *defs = calls->defs;
    return defs->regions[calls->open.items[frame]].same_as ==
           defs->regions[defs->contexts[context].region].same_as;
}

static void label(rks_calls *calls, size_t frame, uint32_t context)
{
    calls->notes.items[frame].context = context;
    calls->unfolding->depths[context] = (uint32_t)frame;
}

/* Steps over the open frames from `depth` on that `path`, innermost first, begins with. */
static size_t skip_open(rks_calls *calls, size_t depth, const uint32_t *path, size_t *count)
{
    for (; *count > 0 && depth < calls->open.count && is_same(calls, depth, path[*count - 1]);
         depth++)
        label(calls, depth, path[--*count]);
    return depth;
}

/* Makes the stack that of `context`. Recorded calls stay open: a path that does not lead through
 * them is put on top of them. */
static void move_to(rks_calls *calls, uint32_t context)
{
    const rks_calling_context *contexts = calls->defs->contexts;
    uint32_t path[MOST_FRAMES];
    size_t count = 0;
    size_t depth = 0;
    for (size_t steps = 0; context != RKS_NONE && steps < MOST_FRAMES; steps++) {
        uint32_t frame = calls->unfolding->depths[context];
        if (frame < calls->open.count && calls->notes.items[frame].context == context) {
            depth = frame + 1;
            break;
        }
        if (contexts[context].region != RKS_NONE) path[count++] = context;
        context = contexts[context].parent;
    }
    size_t floor = rks_calls_floor(calls);
    depth = skip_open(calls, depth, path, &count);
    if (depth < floor) {
        size_t inside = 0;
        while (inside < count && !is_same(calls, floor - 1, path[inside]))
            inside++;
        count = inside;
        depth = skip_open(calls, floor, path, &count);
    }
    rks_calls_leave_down_to(calls, depth, RKS_REPAIR_SAMPLED);
    while (count > 0 && !calls->out_of_memory) {
        rks_calls_enter(calls, contexts[path[--count]].region, RKS_REPAIR_SAMPLED);
        if (!calls->out_of_memory) label(calls, calls->open.count - 1, path[count]);
    }
}

__attribute__((always_inline)) static inline mark mark_of(const rks_calls *calls,
                                                          const rks_batch *batch, size_t at)
{
    unsigned kind = batch->kinds[at];
    uint64_t time = batch->times[at];
    uint32_t arg = batch->args[at];
    switch (kind) {
    case RKS_EVENT_CALLING_CONTEXT_SAMPLE:
        if (batch->fields[arg] == RKS_NONE) break;
        return (mark){MARK_SAMPLE, (uint32_t)batch->fields[arg], time};
    case RKS_EVENT_CALLING_CONTEXT_ENTER:
    case RKS_EVENT_CALLING_CONTEXT_LEAVE:
        return (mark){MARK_CALL, (uint32_t)batch->fields[arg] << 2 | (kind & 1), time};
    case RKS_EVENT_ENTER:
    case RKS_EVENT_LEAVE: return (mark){MARK_CALL, arg << 2 | 2 | (kind & 1), time};
    case RKS_EVENT_THREAD_TEAM_END:
        /* A worker now waits for the next team. */
        if (calls->defs->locations[calls->location].thread == 0) break;
        return (mark){MARK_STOP, 0, time};
    case RKS_EVENT_MEASUREMENT_ON_OFF:
    case RKS_EVENT_OMP_TASK_SWITCH:
    case RKS_EVENT_THREAD_TASK_SWITCH:
    case RKS_EVENT_THREAD_END:
    case RKS_EVENT_PROGRAM_END: return (mark){MARK_STOP, 0, time};
    default: break;
    }
    return (mark){MARK_NONE};
}

void rks_unfold_before(rks_calls *calls, size_t at)
{
    const rks_batch *input = &calls->input;
    change *next = &calls->unfolding->next_change;
    if (next->context != RKS_NONE && next->time <= input->times[at]) {
        calls->now = next->time;
        move_to(calls, next->context);
        next->context = RKS_NONE;
    }
    calls->now = input->times[at];
    mark now = mark_of(calls, input, at);
    if (now.kind == MARK_SAMPLE) {
        move_to(calls, now.id);
    } else if (input->kinds[at] == RKS_EVENT_CALLING_CONTEXT_ENTER) {
        uint64_t context = input->fields[input->args[at]];
        if (context != RKS_NONE) move_to(calls, calls->defs->contexts[context].parent);
    } else if (now.kind == MARK_STOP || input->kinds[at] == RKS_EVENT_ENTER) {
        move_to(calls, RKS_NONE);
    }
}

static bool hold(rks_events *held, const rks_batch *batch, size_t from)
{
    size_t attribute = 0;
    for (size_t at = from; at < batch->count; at++)
        if (!rks_events_copy(held, batch, at, &attribute)) return false;
    return true;
}

/* Copies all that was read and not used, which becomes the input, and reads another batch. */
static rks_status read_ahead(rks_calls *calls, rks_error *err)
{
    rks_unfolding *own = calls->unfolding;
    rks_events *held = &own->held[own->holding ^= 1];
    rks_events_clear(held);
    if (!hold(held, &calls->input, calls->input_at) ||
        (own->has_upcoming && !hold(held, &own->upcoming, 0)))
        return rks_fail_memory(err);
    calls->input = rks_events_batch(held);
    calls->input_at = calls->input_attribute = 0;
    own->has_upcoming = true;
    return rks_reader_next(calls->reader, &own->upcoming, err);
}

static rks_status find_next_mark(rks_calls *calls, mark *next, rks_error *err)
{
    const rks_unfolding *own = calls->unfolding;
    *next = (mark){MARK_NONE};
    for (size_t ahead = 0; ahead < LOOK_AHEAD && next->kind == MARK_NONE;) {
        size_t left = calls->input.count - calls->input_at;
        if (ahead < left)
            *next = mark_of(calls, &calls->input, calls->input_at + ahead++);
        else if (own->has_upcoming && ahead - left < own->upcoming.count)
            *next = mark_of(calls, &own->upcoming, ahead++ - left);
        else if (own->has_upcoming && own->upcoming.count == 0)
            break;
        else
            RKS_TRY(read_ahead(calls, err));
    }
    return RKS_OK;
}

/* Gaps go by the calls at their two ends. RKS_NONE for one end means the part close to the other.
 * False if memory is short. */
static bool remember(rks_unfolding *own, uint32_t start, uint32_t end, uint32_t context)
{
    uint64_t key = (uint64_t)start << 32 | end;
    uint32_t index = rks_map_get(&own->recent_by_gap, key);
    if (index == RKS_NONE) {
        index = (uint32_t)own->recents.count;
        if (!rks_array_push(&own->recents, (recent){0}) ||
            !rks_map_put(&own->recent_by_gap, key, index))
            return false;
    }
    recent *samples = &own->recents.items[index];
    samples->contexts[samples->count++ % RECENT] = context;
    return true;
}

/* One of the recent samples, or RKS_NONE. Steps of the golden ratio spread the choice evenly. */
static uint32_t recall(rks_unfolding *own, uint32_t start, uint32_t end)
{
    uint32_t index = rks_map_get(&own->recent_by_gap, (uint64_t)start << 32 | end);
    if (index == RKS_NONE) return RKS_NONE;
    const recent *samples = &own->recents.items[index];
    own->draws += 0x9E3779B97F4A7C15U;
    return samples->contexts[(own->draws >> 32) * RKS_MIN(samples->count, RECENT) >> 32];
}

/* Notes what `now` tells about later gaps. False if memory is short. */
static bool learn(rks_unfolding *own, mark now)
{
    mark before = own->latest;
    bool is_close = now.time - before.time <= own->reach;
    own->latest = now;
    if (now.kind == MARK_SAMPLE) {
        /* Two samples at one place may be the ends of a time in which the thread stood still. */
        uint64_t half = (now.time - before.time) / 2;
        if (before.kind == MARK_SAMPLE && (before.id != now.id || half < own->reach))
            own->reach = half;
        return before.kind != MARK_CALL || !is_close || remember(own, before.id, RKS_NONE, now.id);
    }
    mark start = own->gap_start;
    own->gap_start = now;
    if (now.kind != MARK_CALL || before.kind != MARK_SAMPLE) return true;
    return (!is_close || remember(own, RKS_NONE, now.id, before.id)) &&
           (start.kind != MARK_CALL || remember(own, start.id, now.id, before.id));
}

/* Gives the time from `now` to `next` to one context, or to two. */
static void share(rks_calls *calls, mark now, mark next)
{
    rks_unfolding *own = calls->unfolding;
    uint64_t length = next.time - now.time;
    uint32_t first = RKS_NONE;
    change then = {.context = RKS_NONE};
    if (now.kind == MARK_SAMPLE && next.kind == MARK_SAMPLE) {
        then = (change){now.time + length / 2, next.id};
    } else if (now.kind == MARK_SAMPLE && next.kind == MARK_CALL && length > own->reach) {
        then = (change){now.time + own->reach, recall(own, RKS_NONE, next.id)};
    } else if (now.kind == MARK_CALL && next.kind == MARK_SAMPLE) {
        if (length > own->reach) first = recall(own, now.id, RKS_NONE);
        if (first == RKS_NONE)
            first = next.id;
        else
            then = (change){next.time - own->reach, next.id};
    } else if (now.kind == MARK_CALL && next.kind == MARK_CALL && length > 0) {
        first = recall(own, now.id, next.id);
    }
    if (first != RKS_NONE) move_to(calls, first);
    own->next_change = then;
}

rks_status rks_unfold_after(rks_calls *calls, size_t at, rks_error *err)
{
    const rks_batch *input = &calls->input;
    mark now = mark_of(calls, input, at);
    if (now.kind == MARK_NONE) return RKS_OK;
    if (input->kinds[at] == RKS_EVENT_CALLING_CONTEXT_ENTER) {
        uint64_t context = input->fields[input->args[at]];
        if (context != RKS_NONE && calls->defs->contexts[context].region != RKS_NONE)
            label(calls, calls->open.count - 1, (uint32_t)context);
    }
    if (!learn(calls->unfolding, now)) return rks_fail_memory(err);
    mark next;
    RKS_TRY(find_next_mark(calls, &next, err));
    share(calls, now, next);
    return RKS_OK;
}
