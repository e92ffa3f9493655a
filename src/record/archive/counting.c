/* Counts a process's messages and collectives, and deals with its gaps. See channels.h. */
#include "record/archive/converter.h"
#include "trace/last_state.h"

static bool is_send(const rks_raw_event *event)
{
    return event->kind == RKS_RAW_SEND || event->kind == RKS_RAW_ISEND ||
           event->kind == RKS_RAW_ISEND_DONE;
}

static bool is_receive(const rks_raw_event *event)
{
    return event->kind == RKS_RAW_RECV || event->kind == RKS_RAW_IRECV ||
           event->kind == RKS_RAW_IRECV_DONE || event->kind == RKS_RAW_PROBE;
}

rks_channel_id rks_channel_of(const converter *c, const rks_raw_event *event)
{
    uint64_t comm = c->raw->objects[event->object].key;
    if (!is_send(event) && !is_receive(event))
        return (rks_channel_id){comm, RKS_RAW_NOBODY, RKS_RAW_NOBODY, RKS_RAW_NOBODY};
    int32_t own = c->raw->process.rank;
    int32_t peer = rks_object_world_rank(c, event->object, event->peer);
    return is_send(event) ? (rks_channel_id){comm, own, peer, event->tag}
                          : (rks_channel_id){comm, peer, own, event->tag};
}

/* Adds `count` operations to the event's channel. False if they are not of a kind that pairs up
 * with others; otherwise `*first` is the number of the first. */
static bool add(converter *c, const rks_raw_event *event, uint64_t count, uint64_t *first)
{
    rks_channel *channel = rks_channels_add(&c->channels, rks_channel_of(c, event));
    if (!converter_check(c, channel)) return false;
    if (event->kind == RKS_RAW_RECV || event->kind == RKS_RAW_IRECV) channel->asked += count;
    if (event->kind == RKS_RAW_IRECV) return false;
    uint64_t *counter = is_receive(event) ? &channel->received : &channel->begun;
    if (!is_send(event) && !is_receive(event) && event->tag >= 0) *counter = (uint64_t)event->tag;
    *first = *counter;
    *counter += count;
    return true;
}

bool rks_count_operation(converter *c, const rks_raw_event *event)
{
    uint64_t number;
    return !add(c, event, 1, &number) || !c->omissions ||
           !rks_omissions_have(c->omissions, rks_channel_of(c, event), number);
}

void rks_add_pending(converter *c, const rks_raw_event *event)
{
    rks_take_pending(c, event->request);
    converter_check(
        c, rks_array_push(&c->pending, *event) &&
               rks_map_put(&c->pending_by_request, event->request, (uint32_t)c->pending.count - 1));
}

bool rks_take_pending(converter *c, uint32_t request)
{
    uint32_t at = rks_map_remove(&c->pending_by_request, request);
    if (at == RKS_NONE) return false;
    c->pending.items[at] = c->pending.items[--c->pending.count];
    if (at < c->pending.count)
        converter_check(c, rks_map_put(&c->pending_by_request, c->pending.items[at].request, at));
    return true;
}

static bool pairs_up(const rks_raw_event *total)
{
    switch (total->kind) {
    case RKS_RAW_SEND:
    case RKS_RAW_ISEND:
    case RKS_RAW_RECV:
    case RKS_RAW_IRECV:
    case RKS_RAW_COLLECTIVE:
    case RKS_RAW_ICOLLECTIVE: return true;
    case RKS_RAW_IRECV_DONE: return !(total->flags & (RKS_RAW_CANCELLED | RKS_RAW_FREED));
    default: return false;
    }
}

static void add_total(converter *c, uint32_t context, const rks_raw_event *total)
{
    uint32_t at = rks_map_get(&c->totals_by_context, context);
    if (at == RKS_NONE) {
        at = (uint32_t)c->part.totals.count;
        if (!converter_check(c, rks_array_push(&c->part.totals, (rks_part_total){context}) &&
                                    rks_map_put(&c->totals_by_context, context, at)))
            return;
    }
    rks_part_total *sum = &c->part.totals.items[at];
    bool counts_time = total->kind == RKS_RAW_SAMPLE || total->kind == RKS_RAW_POLLS;
    sum->calls += total->kind == RKS_RAW_SAMPLE ? 0 : total->total_count;
    sum->ns += total->total_ns;
    sum->bytes += counts_time || total->kind == RKS_RAW_SLEEP ? 0 : total->bytes;
}

void rks_count_dropped(converter *c, thread *t, const rks_raw_event *total)
{
    if (!(total->flags & RKS_RAW_TOTAL)) return;
    uint64_t first;
    if (c->counts && pairs_up(total) && add(c, total, total->total_count, &first) && c->survey)
        converter_check(
            c, rks_omissions_add(c->survey, rks_channel_of(c, total), first, total->total_count));
    if (total->path == 0 || (total->kind != RKS_RAW_SAMPLE && total->function == 0)) return;
    uint32_t context = total->kind == RKS_RAW_SAMPLE
                           ? rks_sample_context(c, t, total->path)
                           : rks_call_context(c, t, total->path, total->function);
    if (context != RKS_NONE) add_total(c, context, total);
}

void rks_withdraw_receive(converter *c, thread *t, uint32_t request, uint64_t time)
{
    if (!c->withdrawn_attribute)
        c->withdrawn_attribute = RKS_INTERN(
            &c->table, ATTRIBUTE, rks_define_string(c->table.defs, RKS_ATTRIBUTE_WITHDRAWN_NAME),
            rks_define_string(c->table.defs,
                              "The program did not cancel this; its message was not kept"),
            RKS_TYPE_UINT64);
    rks_otf2_encode_attribute(&t->out, advance(t, time), c->withdrawn_attribute, 1);
    EMIT(t, MPI_REQUEST_CANCELLED, time, request);
}

/* The ends of open requests may lie in the gap. A receive that ends later is written as a plain
 * one. */
static void drop_pending(converter *c, thread *t, uint64_t time)
{
    for (; c->pending.count > 0; c->pending.count--) {
        const rks_raw_event *open = &c->pending.items[c->pending.count - 1];
        if (open->kind == RKS_RAW_IRECV) rks_withdraw_receive(c, t, open->request, time);
        if (open->kind == RKS_RAW_ISEND) EMIT(t, MPI_ISEND_COMPLETE, time, open->request);
        if (open->kind == RKS_RAW_ICOLLECTIVE && c->survey)
            converter_check(
                c, rks_omissions_add(c->survey, rks_channel_of(c, open), (uint32_t)open->tag, 1));
    }
    rks_map_release(&c->pending_by_request);
}

void rks_convert_gap(converter *c, thread *t, const rks_raw_event *gap)
{
    c->part.head.has_gaps = true;
    c->gaps++;
    rks_book_between_calls(c, t, gap->start);
    rks_close_scopes(c, t, 0, gap->start);
    if (t->mpi_calls > 0) drop_pending(c, t, gap->start);
    EMIT(t, MEASUREMENT_ON_OFF, gap->start, OTF2_MEASUREMENT_OFF);
    for (rks_raw_event total; take_detail(c, t, &total);)
        rks_count_dropped(c, t, &total);
    /* The samples' own stream may have kept some of this time. */
    for (const rks_raw_event *next; (next = stream_peek(&t->samples)) &&
                                    (next->flags & RKS_RAW_DETAIL || next->start < gap->end);
         stream_advance(c, &t->samples)) {
        rks_raw_event total = *next;
        if (next->kind == RKS_RAW_SAMPLE && !(next->flags & RKS_RAW_DETAIL)) {
            total.flags |= RKS_RAW_TOTAL;
            total.total_ns = next->ns;
        }
        rks_count_dropped(c, t, &total);
    }
    EMIT(t, MEASUREMENT_ON_OFF, gap->end, OTF2_MEASUREMENT_ON);
    c->part.threads.items[t->number].since = t->booked_until = t->now;
}
