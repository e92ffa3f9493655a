#include "formats/pv3d/ext/flows.h"

#include "base/parallel.h"
#include "base/shuffle.h"
#include "base/team.h"
#include <stdlib.h>

enum {
    SHIFT_STEP = 2,
    COARSEST_BITS = 5,       /* the coarsest levels have up to 32 spans or groups */
    MESSAGES_PER_CELL = 128, /* with fewer per group and span, the messages are a small fetch */
    TILE_BITS = 6,           /* a tile has 64 spans of 64 groups of receivers */
    TILE_ENTRIES = 1 << 14,
    SHRINK = 4,
    MOST_LEVELS = 16 * 32,
    CACHE_SLOTS = 1024,
};

typedef struct flow {
    uint64_t receiver; /* the first row of the group, as for the sender */
    uint64_t sender;
    uint64_t span; /* its start */
    uint64_t count;
    uint64_t bytes;
    uint64_t sent; /* summed from the start of the span */
    uint64_t flight;
} flow;

enum { FLOW_WORDS = sizeof(flow) / sizeof(uint64_t) };

typedef struct level {
    unsigned row_shift;
    unsigned time_shift;
    uint32_t first_bucket;
    uint32_t stripes;
} level;

typedef struct flow_worker {
    RKS_ARRAY(flow) flows;
    rks_ext_table table;
    uint64_t entries[MOST_LEVELS];
    uint32_t cache[CACHE_SLOTS];
} flow_worker;

struct rks_ext_flows {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    uint64_t messages;
    level levels[MOST_LEVELS]; /* by row shift, then from fine to coarse */
    size_t level_count;
    rks_shuffle *shuffle;
    flow_worker *workers;
};

static uint32_t choose_levels(rks_ext_flows *flows)
{
    const rks_ext_plan *plan = flows->plan;
    unsigned coarsest = RKS_MAX(rks_bit_length(plan->end), COARSEST_BITS) - COARSEST_BITS;
    uint32_t buckets = 0;
    for (unsigned row_shift = 0; flows->messages; row_shift += SHIFT_STEP) {
        uint64_t groups = ((plan->rows - 1) >> row_shift) + 1;
        uint64_t most_spans = flows->messages / MESSAGES_PER_CELL / groups;
        uint32_t stripes = (uint32_t)((groups - 1) >> TILE_BITS) + 1;
        for (unsigned shift = coarsest % SHIFT_STEP; shift <= coarsest; shift += SHIFT_STEP) {
            if (plan->end >> shift >= most_spans) continue;
            flows->levels[flows->level_count++] = (level){row_shift, shift, buckets, stripes};
            buckets += stripes * ((uint32_t)(plan->end >> shift >> TILE_BITS) + 1);
        }
        if (groups <= 1U << COARSEST_BITS) break;
    }
    return buckets;
}

rks_status rks_ext_flows_open(const rks_ext_plan *plan, uint64_t messages, rks_ext_flows **out,
                              rks_error *err)
{
    rks_ext_flows *flows = *out = calloc(1, sizeof *flows);
    if (!flows) return rks_fail_memory(err);
    flows->plan = plan;
    flows->messages = messages;
    flows->workers = calloc(rks_workers(plan->ctx), sizeof *flows->workers);
    if (!flows->workers) return rks_fail_memory(err);
    uint32_t buckets = choose_levels(flows);
    return rks_shuffle_open(plan->ctx, buckets + 1, rks_budget_share(plan->ctx, RKS_USE_SUMMARIES),
                            &flows->shuffle, err);
}

void rks_ext_flows_close(rks_ext_flows *flows)
{
    if (!flows) return;
    for (unsigned worker = 0; flows->workers && worker < rks_workers(flows->plan->ctx); worker++) {
        free(flows->workers[worker].flows.items);
        rks_ext_table_release(&flows->workers[worker].table);
    }
    free(flows->workers);
    rks_shuffle_close(flows->shuffle);
    free(flows);
}

static bool has_same_key(const flow *a, const flow *b)
{
    return a->receiver == b->receiver && a->sender == b->sender && a->span == b->span;
}

static void add_flow(flow *sum, const flow *part)
{
    sum->count += part->count;
    sum->bytes += part->bytes;
    sum->sent += part->sent;
    sum->flight += part->flight;
}

/* Adds `part` to the first `*count` flows. A key that the cache has lost gets a second entry, which
 * the shuffle brings back together. */
static inline void absorb(flow_worker *own, size_t *count, flow part, const level *into)
{
    uint64_t offset = part.span & ((UINT64_C(1) << into->time_shift) - 1);
    part.receiver = part.receiver >> into->row_shift << into->row_shift;
    part.sender = part.sender >> into->row_shift << into->row_shift;
    part.span -= offset;
    part.sent += part.count * offset;
    flow *sums = own->flows.items;
    if (*count && has_same_key(&sums[*count - 1], &part)) {
        add_flow(&sums[*count - 1], &part);
        return;
    }
    uint64_t key = (part.span >> into->time_shift) + (part.sender << 20) + (part.receiver << 42);
    uint32_t *cached = &own->cache[rks_scramble(key) / (UINT64_MAX / CACHE_SLOTS + 1)];
    if (*cached < *count && has_same_key(&sums[*cached], &part)) {
        add_flow(&sums[*cached], &part);
    } else {
        *cached = (uint32_t)*count;
        sums[(*count)++] = part;
    }
}

rks_status rks_ext_flows_add(rks_ext_flows *flows, unsigned worker, const rks_ext_message *messages,
                             size_t count, rks_error *err)
{
    flow_worker *own = &flows->workers[worker];
    if (!rks_array_reserve(&own->flows, count)) return rks_fail_memory(err);
    size_t sums = 0;
    for (const level *into = flows->levels; into < flows->levels + flows->level_count; into++) {
        size_t finer = sums;
        sums = 0;
        if (into > flows->levels && into[-1].row_shift == into->row_shift) {
            for (size_t i = 0; i < finer; i++)
                absorb(own, &sums, own->flows.items[i], into);
        } else {
            for (const rks_ext_message *m = messages; m < messages + count; m++)
                absorb(own, &sums,
                       (flow){m->receiver, m->sender, m->sent, 1, m->bytes, 0, m->flight}, into);
        }
        for (const flow *sum = own->flows.items; sum < own->flows.items + sums; sum++) {
            uint64_t tile = (sum->span >> into->time_shift >> TILE_BITS) * into->stripes +
                            (sum->receiver >> into->row_shift >> TILE_BITS);
            rks_shuffle_put(flows->shuffle, worker, into->first_bucket + (uint32_t)tile,
                            (const uint64_t *)sum, FLOW_WORDS);
        }
    }
    return RKS_OK;
}

void rks_ext_box_include(rks_ext_box *box, uint64_t sender, uint64_t receiver, uint64_t rows,
                         uint64_t sent, uint64_t flight)
{
    uint64_t received = (int64_t)(sent + flight) < 0 ? 0 : sent + flight;
    uint64_t begin = RKS_MIN(sent, received);
    uint64_t end = RKS_MAX(sent, received) + 1;
    uint64_t first = RKS_MIN(sender, receiver);
    uint64_t after = RKS_MAX(sender, receiver) + rows;
    if (box->count) {
        end = RKS_MAX(end, box->begin + box->length);
        begin = RKS_MIN(begin, box->begin);
        after = RKS_MAX(after, (uint64_t)box->first + box->count);
        first = RKS_MIN(first, box->first);
    }
    *box = (rks_ext_box){begin, end - begin, (uint32_t)first, (uint32_t)(after - first)};
}

static rks_status write_tile(rks_ext_flows *flows, flow_worker *own, uint32_t bucket,
                             uint32_t piece, rks_error *err)
{
    size_t index = flows->level_count - 1;
    while (flows->levels[index].first_bucket > bucket)
        index--;
    const level *at = &flows->levels[index];
    rks_ext_entry entry = {.level = rks_ext_level(RKS_EXT_FLOWS, at->row_shift, at->time_shift),
                           .order = (uint64_t)bucket << 32 | piece};
    flow *sums = own->flows.items;
    size_t count = own->flows.count;
    for (flow *sum = sums; sum < sums + count; sum++) {
        sum->sent = sum->span + sum->sent / sum->count;
        sum->flight = (uint64_t)((int64_t)sum->flight / (int64_t)sum->count);
        rks_ext_box_include(&entry.box, sum->sender, sum->receiver, UINT64_C(1) << at->row_shift,
                            sum->sent, sum->flight);
    }
    entry.box.count = RKS_MIN(entry.box.count, flows->plan->rows - entry.box.first);
    rks_ext_table *table = &own->table;
    rks_ext_add_numbers(table, "sender", RKS_EXT_UNSIGNED, &sums->sender, count, FLOW_WORDS);
    rks_ext_add_numbers(table, "receiver", RKS_EXT_UNSIGNED, &sums->receiver, count, FLOW_WORDS);
    rks_ext_add_numbers(table, "count", RKS_EXT_UNSIGNED, &sums->count, count, FLOW_WORDS);
    rks_ext_add_numbers(table, "bytes", RKS_EXT_UNSIGNED, &sums->bytes, count, FLOW_WORDS);
    rks_ext_add_numbers(table, "sent", RKS_EXT_UNSIGNED, &sums->sent, count, FLOW_WORDS);
    rks_ext_add_numbers(table, "flight", RKS_EXT_SIGNED, &sums->flight, count, FLOW_WORDS);
    own->entries[index] += count;
    return rks_ext_sink_put(flows->sink, table, entry, err);
}

static rks_status write_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    rks_ext_flows *flows = job;
    flow_worker *own = &flows->workers[worker];
    own->flows.count = 0;
    if (!rks_array_reserve(&own->flows, TILE_ENTRIES)) return rks_fail_memory(err);
    rks_shuffled *record = rks_shuffle_read(flows->shuffle, worker, part);
    for (uint32_t piece = 0; record->bucket != RKS_SHUFFLE_END;) {
        uint32_t bucket = record->bucket;
        for (own->flows.count = 0; record->bucket == bucket; rks_shuffle_next(record)) {
            flow next;
            memcpy(&next, record->words, sizeof next);
            flow *end = own->flows.items + own->flows.count;
            if (own->flows.count && has_same_key(end - 1, &next))
                add_flow(end - 1, &next);
            else if (own->flows.count == TILE_ENTRIES)
                break;
            else
                own->flows.items[own->flows.count++] = next;
        }
        RKS_TRY(write_tile(flows, own, bucket, piece, err));
        piece = record->bucket == bucket ? piece + 1 : 0;
    }
    return rks_shuffle_check(record, err);
}

rks_status rks_ext_flows_write(rks_ext_flows *flows, rks_ext_sink *sink, rks_error *err)
{
    rks_context *ctx = flows->plan->ctx;
    flows->sink = sink;
    RKS_TRY(rks_shuffle_seal(flows->shuffle, err));
    RKS_TRY(rks_parallel(ctx, rks_workers_within(ctx, RKS_USE_SUMMARIES, 2 << 20),
                         rks_shuffle_parts(flows->shuffle), write_part, flows, err));
    uint64_t *entries = flows->workers[0].entries;
    for (unsigned worker = 1; worker < rks_workers(ctx); worker++)
        for (size_t i = 0; i < flows->level_count; i++)
            entries[i] += flows->workers[worker].entries[i];
    RKS_TRY(rks_team_sum(ctx, entries, flows->level_count, err));
    for (size_t i = 0; i < flows->level_count; i++)
        if (entries[i] > flows->messages / SHRINK)
            rks_ext_sink_drop(sink, rks_ext_level(RKS_EXT_FLOWS, flows->levels[i].row_shift,
                                                  flows->levels[i].time_shift));
    return RKS_OK;
}
