#include "formats/pv3d/ext/messages.h"

#include "base/parallel.h"
#include "base/shuffle.h"
#include "formats/pv3d/ext/flows.h"
#include <stdlib.h>

enum {
    BUCKET_MESSAGES = 1 << 13,
    TILE_MESSAGES = 1 << 15,
    MESSAGE_WORDS = sizeof(rks_ext_message) / sizeof(uint64_t),
};

/* Messages are sorted in runs that differ only in time and size. A run's first words are its order
 * within a bucket. Each message follows, with its send time as a step from the one before. */
enum { ROWS, FIRST_SENT, CHANNEL, RUN_HEAD };
enum { SENT_STEP, FLIGHT, BYTES, PER_MESSAGE };
enum { RUN_MESSAGES = (RKS_SHUFFLE_WORDS - RUN_HEAD) / PER_MESSAGE };

/* The highest part of ROWS, so that each kind has tiles of its own. A message with one end is
 * sorted as if that end had received it from the other; an unknown other is the row after the last.
 */
typedef enum ends { BOTH_ENDS, ONLY_SEND, ONLY_RECEIVE } ends;

typedef struct message_run {
    uint32_t bucket;
    uint32_t count; /* of words */
    uint64_t last_sent;
    uint64_t words[RKS_SHUFFLE_WORDS];
} message_run;

typedef struct message_worker {
    _Alignas(64) rks_ext_message *messages;
    rks_ext_table table;
    /* The period of the last message, which the next is likely to share. */
    uint32_t period;
    uint64_t period_start;
    uint64_t period_length;
    message_run run;
    rks_order_check order;
} message_worker;

/* A bucket holds what a stripe of rows receives of the messages sent in a period. */
typedef struct rks_ext_messages {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    unsigned row_bits;
    uint32_t stripes;
    uint32_t period_slices;
    rks_shuffle *shuffle;
    rks_ext_flows *flows;
    message_worker *workers;
} sorter;

static uint64_t period_start(const rks_ext_plan *plan, const sorter *work, uint32_t period)
{
    return plan->slice_starts[RKS_MIN((uint64_t)period * work->period_slices, plan->slices)];
}

static void send_run(sorter *work, unsigned worker)
{
    const message_run *run = &work->workers[worker].run;
    if (run->count) rks_shuffle_put(work->shuffle, worker, run->bucket, run->words, run->count);
}

static uint32_t row_of(const rks_ext_plan *plan, const rks_message_end *end)
{
    if (end->location != RKS_NONE) return plan->row_of_location[end->location];
    if (end->rank >= plan->defs->rank_count) return plan->rows;
    return plan->row_of_location[plan->defs->ranks[end->rank].locations[0]];
}

rks_status rks_ext_messages_take(void *job, unsigned worker, size_t part,
                                 const rks_message *message, rks_error *err)
{
    (void)part;
    (void)err;
    sorter *work = job;
    const rks_ext_plan *plan = work->plan;
    message_worker *own = &work->workers[worker];
    ends kind = message->send.location == RKS_NONE      ? ONLY_RECEIVE
                : message->receive.location == RKS_NONE ? ONLY_SEND
                                                        : BOTH_ENDS;
    const rks_message_end *to = kind == ONLY_SEND ? &message->send : &message->receive;
    const rks_message_end *from = kind == ONLY_SEND ? &message->receive : &message->send;
    uint32_t receiver = plan->row_of_location[to->location];
    uint64_t sent = (kind == BOTH_ENDS ? from : to)->time - plan->origin;
    if (kind == BOTH_ENDS) rks_order_note(&own->order, from->time, to->time);
    if (sent - own->period_start >= own->period_length) {
        own->period = rks_ext_slice_at(plan, sent) / work->period_slices;
        own->period_start = period_start(plan, work, own->period);
        own->period_length = period_start(plan, work, own->period + 1) - own->period_start;
    }
    uint32_t bucket = own->period * work->stripes + receiver / RKS_EXT_STRIPE_ROWS;
    uint64_t rows = (uint64_t)(kind * RKS_EXT_STRIPE_ROWS + receiver % RKS_EXT_STRIPE_ROWS)
                        << work->row_bits |
                    row_of(plan, from);
    uint64_t channel = (uint64_t)message->communicator << 32 | message->tag;
    message_run *run = &own->run;
    if (!run->count || run->count + PER_MESSAGE > RKS_SHUFFLE_WORDS || run->bucket != bucket ||
        run->words[ROWS] != rows || run->words[CHANNEL] != channel) {
        send_run(work, worker);
        run->bucket = bucket;
        run->count = RUN_HEAD;
        run->words[ROWS] = rows;
        run->words[FIRST_SENT] = run->last_sent = sent;
        run->words[CHANNEL] = channel;
    }
    uint64_t *words = run->words + run->count;
    words[SENT_STEP] = rks_fold_difference(sent, run->last_sent);
    words[FLIGHT] = rks_fold_difference(to->time - plan->origin, sent);
    words[BYTES] = message->bytes;
    run->count += PER_MESSAGE;
    run->last_sent = sent;
    return RKS_OK;
}

static ends ends_of(const sorter *work, const rks_shuffled *run)
{
    return (ends)((run->words[ROWS] >> work->row_bits) / RKS_EXT_STRIPE_ROWS);
}

/* Returns the number of messages. */
static size_t unpack(const sorter *work, uint64_t stripe, const rks_shuffled *run,
                     rks_ext_message *messages)
{
    uint64_t rows = run->words[ROWS];
    rks_ext_message next = {.receiver = stripe * RKS_EXT_STRIPE_ROWS +
                                        (rows >> work->row_bits) % RKS_EXT_STRIPE_ROWS,
                            .sender = rows & ((UINT64_C(1) << work->row_bits) - 1),
                            .sent = run->words[FIRST_SENT],
                            .tag = (uint32_t)run->words[CHANNEL],
                            .communicator = run->words[CHANNEL] >> 32};
    size_t count = 0;
    for (size_t at = RUN_HEAD; at < run->count; at += PER_MESSAGE) {
        next.sent = rks_unfold_difference(run->words[at + SENT_STEP], next.sent);
        next.flight = rks_unzigzag(run->words[at + FLIGHT]);
        next.bytes = run->words[at + BYTES];
        messages[count++] = next;
    }
    return count;
}

static void add_envelopes(rks_ext_table *table, const rks_ext_message *all, size_t count)
{
    const size_t stride = MESSAGE_WORDS;
    rks_ext_add_numbers(table, "bytes", RKS_EXT_UNSIGNED, &all->bytes, count, stride);
    rks_ext_add_numbers(table, "tag", RKS_EXT_UNSIGNED, &all->tag, count, stride);
    rks_ext_add_numbers(table, "communicator", RKS_EXT_UNSIGNED, &all->communicator, count, stride);
}

static rks_status write_unmatched_tile(sorter *work, unsigned worker, ends kind, size_t count,
                                       uint64_t order, rks_error *err)
{
    const rks_ext_message *all = work->workers[worker].messages;
    rks_ext_table *table = &work->workers[worker].table;
    rks_ext_entry entry = {.level = rks_ext_level(RKS_EXT_UNMATCHED, 0, 0), .order = order};
    for (const rks_ext_message *one = all; one < all + count; one++)
        rks_ext_box_include(&entry.box, one->receiver, one->receiver, 1, one->sent, 0);
    rks_ext_add_number(table, "receives", RKS_EXT_UNSIGNED, kind == ONLY_RECEIVE);
    rks_ext_add_numbers(table, "row", RKS_EXT_UNSIGNED, &all->receiver, count, MESSAGE_WORDS);
    rks_ext_add_numbers(table, "peer", RKS_EXT_UNSIGNED, &all->sender, count, MESSAGE_WORDS);
    rks_ext_add_numbers(table, "time", RKS_EXT_UNSIGNED, &all->sent, count, MESSAGE_WORDS);
    add_envelopes(table, all, count);
    return rks_ext_sink_put(work->sink, table, entry, err);
}

static rks_status write_tile(sorter *work, unsigned worker, size_t count, uint64_t order,
                             rks_error *err)
{
    const rks_ext_message *all = work->workers[worker].messages;
    rks_ext_table *table = &work->workers[worker].table;
    rks_ext_entry entry = {.level = rks_ext_level(RKS_EXT_MESSAGES, 0, 0), .order = order};
    for (const rks_ext_message *one = all; one < all + count; one++)
        rks_ext_box_include(&entry.box, one->sender, one->receiver, 1, one->sent, one->flight);
    const size_t stride = MESSAGE_WORDS;
    rks_ext_add_numbers(table, "sender", RKS_EXT_UNSIGNED, &all->sender, count, stride);
    rks_ext_add_numbers(table, "receiver", RKS_EXT_UNSIGNED, &all->receiver, count, stride);
    rks_ext_add_numbers(table, "sent", RKS_EXT_UNSIGNED, &all->sent, count, stride);
    rks_ext_add_numbers(table, "flight", RKS_EXT_SIGNED, &all->flight, count, stride);
    add_envelopes(table, all, count);
    RKS_TRY(rks_ext_sink_put(work->sink, table, entry, err));
    return rks_ext_flows_add(work->flows, worker, all, count, err);
}

static rks_status write_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    sorter *work = job;
    message_worker *own = &work->workers[worker];
    if (!own->messages) own->messages = malloc(TILE_MESSAGES * sizeof *own->messages);
    if (!own->messages) return rks_fail_memory(err);
    rks_shuffled *record = rks_shuffle_read(work->shuffle, worker, part);
    for (uint32_t piece = 0; record->bucket != RKS_SHUFFLE_END;) {
        uint32_t bucket = record->bucket;
        uint32_t stripe = bucket % work->stripes;
        size_t count = 0;
        ends kind = ends_of(work, record);
        for (; record->bucket == bucket && ends_of(work, record) == kind &&
               count + RUN_MESSAGES <= TILE_MESSAGES;
             rks_shuffle_next(record))
            count += unpack(work, stripe, record, own->messages + count);
        uint64_t order = (uint64_t)bucket << 32 | piece;
        RKS_TRY(kind == BOTH_ENDS ? write_tile(work, worker, count, order, err)
                                  : write_unmatched_tile(work, worker, kind, count, order, err));
        piece = record->bucket == bucket ? piece + 1 : 0;
    }
    return rks_shuffle_check(record, err);
}

rks_status rks_ext_messages_open(const rks_ext_plan *plan, rks_ext_sink *sink,
                                 rks_ext_messages **out, rks_error *err)
{
    size_t size = rks_workers(plan->ctx) * sizeof(message_worker);
    sorter *work = *out = malloc(sizeof *work);
    if (!work) return rks_fail_memory(err);
    *work = (sorter){.plan = plan, .sink = sink, .workers = aligned_alloc(64, size)};
    if (!work->workers) return rks_fail_memory(err);
    memset(work->workers, 0, size);
    work->row_bits = rks_bit_length(plan->rows);
    work->stripes = (RKS_MAX(plan->rows, 1) - 1) / RKS_EXT_STRIPE_ROWS + 1;
    uint64_t periods = plan->total.sends / BUCKET_MESSAGES / work->stripes + 1;
    work->period_slices = (uint32_t)((plan->slices - 1) / periods + 1);
    uint32_t buckets = ((plan->slices - 1) / work->period_slices + 1) * work->stripes;
    return rks_shuffle_open(plan->ctx, buckets, rks_budget_share(plan->ctx, RKS_USE_MESSAGE_SORT),
                            &work->shuffle, err);
}

rks_status rks_ext_messages_write(rks_ext_messages *messages, uint64_t matched,
                                  rks_order_check *order, rks_error *err)
{
    sorter *work = messages;
    rks_context *ctx = work->plan->ctx;
    for (unsigned worker = 0; worker < rks_workers(ctx); worker++) {
        send_run(work, worker);
        rks_order_add(order, &work->workers[worker].order);
    }
    RKS_TRY(rks_shuffle_seal(work->shuffle, err));
    RKS_TRY(rks_ext_flows_open(work->plan, matched, &work->flows, err));
    RKS_TRY(rks_parallel(ctx, rks_workers_within(ctx, RKS_USE_SUMMARIES, 5 << 20),
                         rks_shuffle_parts(work->shuffle), write_part, work, err));
    return rks_ext_flows_write(work->flows, work->sink, err);
}

void rks_ext_messages_close(rks_ext_messages *messages)
{
    if (!messages) return;
    for (unsigned worker = 0; messages->workers && worker < rks_workers(messages->plan->ctx);
         worker++) {
        free(messages->workers[worker].messages);
        rks_ext_table_release(&messages->workers[worker].table);
    }
    free(messages->workers);
    rks_shuffle_close(messages->shuffle);
    rks_ext_flows_close(messages->flows);
    free(messages);
}
