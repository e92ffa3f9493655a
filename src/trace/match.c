#include "trace/match.h"
#include "base/parallel.h"
#include "base/team.h"
#include "trace/events.h"
#include "trace/match_ends.h"
#include "trace/match_join.h"
#include "trace/match_overflow.h"
#include <stdlib.h>
#include <wchar.h>

enum { CACHE_LINE = 64, MOST_MRECV_REGIONS = 8 };

/* The threads of a rank share its requests, so their events are brought into one order first. */
enum {
    RAW_TIME,
    RAW_THREAD,
    RAW_UNUSED_KEY,
    RAW_KIND,
    RAW_ENTER,
    RAW_LEAVE,
    RAW_LABEL,
    RAW_EARLIER_LEAVE,
    RAW_REQUEST,
    RAW_MESSAGE,
    RAW_WORDS = RAW_MESSAGE + sizeof(struct rks_MpiSend) / sizeof(uint64_t),
};

struct feeder {
    rks_ends ends;
    uint32_t location;
    bool threaded;
    rks_message_call receiving; /* the latest call that received */
    uint64_t earlier_leave;     /* the end of the one before */
    uint8_t last_kind;          /* before the batch in hand, metrics aside */
    uint64_t bare_receives;
    char apart[CACHE_LINE];
};

struct rks_matcher {
    rks_context *ctx;
    const rks_defs *defs;
    rks_shuffle *raw;
    rks_shuffle *overflow;
    rks_shuffle *sends;
    rks_shuffle *receives;
    struct feeder *feeders;
    unsigned workers;
    uint32_t mrecv_regions[MOST_MRECV_REGIONS];
    unsigned mrecv_count;
    uint64_t bare_receives; /* of the team */
    rks_message_fn *take;
    void *user;
};

static void find_mrecv_regions(rks_matcher *matcher)
{
    const rks_defs *defs = matcher->defs;
    for (uint32_t at = 0; at < defs->region_count && matcher->mrecv_count < MOST_MRECV_REGIONS;
         at++)
        if (defs->regions[at].role == RKS_ROLE_MPI_MRECV ||
            defs->regions[at].role == RKS_ROLE_MPI_IMRECV)
            matcher->mrecv_regions[matcher->mrecv_count++] = at;
}

rks_status rks_matcher_open(rks_context *ctx, const rks_defs *defs, uint64_t memory,
                            rks_matcher **out, rks_error *err)
{
    *out = NULL;
    for (uint32_t rank = 0; rank < defs->rank_count; rank++)
        if (defs->ranks[rank].location_count >> RKS_THREAD_BITS)
            return rks_fail(err, RKS_ERR_LIMIT, "rank %u has more than %u threads", rank,
                            (1U << RKS_THREAD_BITS) - 1);
    rks_matcher *matcher = calloc(1, sizeof *matcher);
    if (!matcher) return rks_fail_memory(err);
    *matcher = (rks_matcher){.ctx = ctx, .defs = defs, .workers = rks_workers(ctx)};
    matcher->feeders = calloc(matcher->workers, sizeof *matcher->feeders);
    find_mrecv_regions(matcher);

    uint32_t ranks = defs->rank_count;
    bool has_threads = defs->location_count > ranks;
    uint64_t share = (memory - memory / 8) / (has_threads ? 3 : 2);
    rks_status st = matcher->feeders ? RKS_OK : rks_fail_memory(err);
    /* The first is idle unless a rank has threads, and the second nearly always. */
    if (st == RKS_OK)
        st = rks_shuffle_open(ctx, ranks, has_threads ? share : 0, &matcher->raw, err);
    if (st == RKS_OK) st = rks_shuffle_open(ctx, ranks, memory / 8, &matcher->overflow, err);
    if (st == RKS_OK) st = rks_shuffle_open(ctx, ranks, share, &matcher->sends, err);
    if (st == RKS_OK) st = rks_shuffle_open(ctx, ranks, share, &matcher->receives, err);
    if (st != RKS_OK) {
        rks_matcher_close(matcher);
        return st;
    }
    for (unsigned worker = 0; worker < matcher->workers; worker++) {
        rks_run_writer *runs = &matcher->feeders[worker].ends.runs;
        matcher->feeders[worker].ends.overflow = matcher->overflow;
        runs->defs = defs;
        runs->sends = matcher->sends;
        runs->receives = matcher->receives;
        runs->worker = worker;
    }
    *out = matcher;
    return RKS_OK;
}

void rks_matcher_close(rks_matcher *matcher)
{
    if (!matcher) return;
    for (unsigned worker = 0; matcher->feeders && worker < matcher->workers; worker++)
        rks_ends_release(&matcher->feeders[worker].ends);
    free(matcher->feeders);
    rks_shuffle_close(matcher->raw);
    rks_shuffle_close(matcher->overflow);
    rks_shuffle_close(matcher->sends);
    rks_shuffle_close(matcher->receives);
    free(matcher);
}

void rks_matcher_count_within(rks_matcher *matcher, const rks_scope *scope)
{
    for (unsigned worker = 0; worker < matcher->workers; worker++)
        matcher->feeders[worker].ends.scope = scope;
}

void rks_matcher_omit_calls(rks_matcher *matcher)
{
    for (unsigned worker = 0; worker < matcher->workers; worker++)
        matcher->feeders[worker].ends.runs.omits_calls = true;
}

void rks_matcher_begin(rks_matcher *matcher, unsigned worker, uint32_t location)
{
    const rks_defs *defs = matcher->defs;
    struct feeder *feeder = &matcher->feeders[worker];
    feeder->location = location;
    feeder->threaded = defs->ranks[defs->locations[location].rank].location_count > 1;
    feeder->receiving = (rks_message_call){0};
    feeder->earlier_leave = 0;
    feeder->last_kind = 0;
}

void rks_matcher_end(rks_matcher *matcher, unsigned worker)
{
    struct feeder *feeder = &matcher->feeders[worker];
    if (!feeder->threaded)
        rks_ends_finish_rank(&feeder->ends, matcher->defs->locations[feeder->location].rank);
}

static void put_raw(rks_matcher *matcher, unsigned worker, const rks_message_event *event)
{
    const rks_location *location = &matcher->defs->locations[event->location];
    uint64_t words[RAW_WORDS] = {
        [RAW_TIME] = event->time,
        [RAW_THREAD] = location->thread,
        [RAW_KIND] = event->kind,
        [RAW_ENTER] = rks_fold_difference(event->call.enter, event->time),
        [RAW_LEAVE] = rks_fold_difference(event->call.leave, event->time),
        [RAW_LABEL] = event->call.label,
        [RAW_EARLIER_LEAVE] = rks_fold_difference(event->earlier_leave, event->time),
        [RAW_REQUEST] = event->request,
    };
    if (event->message) memcpy(words + RAW_MESSAGE, event->message, sizeof(struct rks_MpiSend));
    rks_shuffle_put(matcher->raw, worker, location->rank, words,
                    event->message ? RAW_WORDS : RAW_MESSAGE);
}

static rks_status replay_raw(void *job, size_t part, unsigned worker, rks_error *err)
{
    rks_matcher *matcher = job;
    rks_ends *ends = &matcher->feeders[worker].ends;
    rks_shuffled *raw = rks_shuffle_read(matcher->raw, worker, part);
    while (raw->bucket != RKS_SHUFFLE_END) {
        const uint64_t *words = raw->words;
        uint32_t rank = raw->bucket;
        uint64_t time = words[RAW_TIME];
        rks_message_event event = {
            .kind = (uint8_t)words[RAW_KIND],
            .location = matcher->defs->ranks[rank].locations[words[RAW_THREAD]],
            .time = time,
            .message = raw->count == RAW_WORDS ? (const void *)(words + RAW_MESSAGE) : NULL,
            .request = words[RAW_REQUEST],
            .call = {rks_unfold_difference(words[RAW_ENTER], time),
                     rks_unfold_difference(words[RAW_LEAVE], time), (uint32_t)words[RAW_LABEL]},
            .earlier_leave = rks_unfold_difference(words[RAW_EARLIER_LEAVE], time),
        };
        rks_ends_add(ends, &event);
        rks_shuffle_next(raw);
        if (raw->bucket != rank) rks_ends_finish_rank(ends, rank);
    }
    return rks_shuffle_check(raw, err);
}

void rks_matcher_event(rks_matcher *matcher, unsigned worker, uint8_t kind, uint64_t time,
                       const uint64_t *fields, const rks_message_call *call)
{
    if (!rks_matcher_wants(kind)) return;
    struct feeder *feeder = &matcher->feeders[worker];
    rks_message_event event = rks_message_event_of(kind, feeder->location, time, fields, *call);
    if (kind == RKS_EVENT_MPI_RECV || kind == RKS_EVENT_MPI_IRECV) {
        if (call->enter != feeder->receiving.enter || call->leave != feeder->receiving.leave) {
            feeder->earlier_leave = feeder->receiving.leave;
            feeder->receiving = *call;
        }
        event.earlier_leave = feeder->earlier_leave;
    }
    if (feeder->threaded)
        put_raw(matcher, worker, &event);
    else
        rks_ends_add(&feeder->ends, &event);
}

void rks_matcher_bare_receive(rks_matcher *matcher, unsigned worker, uint64_t time)
{
    struct feeder *feeder = &matcher->feeders[worker];
    const uint64_t mark[RKS_RUN_HEAD] = {
        [RKS_RUN_CHANNEL] = RKS_CHANNEL_BARE, [RKS_RUN_TAG] = time};
    rks_shuffle_put(matcher->receives, worker, matcher->defs->locations[feeder->location].rank,
                    mark, RKS_RUN_HEAD);
    feeder->bare_receives++;
}

static uint8_t kind_before(const struct feeder *feeder, const rks_batch *batch, size_t event)
{
    while (event > 0 && batch->kinds[event - 1] == RKS_EVENT_METRIC)
        event--;
    return event > 0 ? batch->kinds[event - 1] : feeder->last_kind;
}

/* Score-P defines these regions in every trace, so the search has to be as fast as wmemchr(). */
static void find_bare_receives(rks_matcher *matcher, unsigned worker, const rks_batch *batch)
{
    _Static_assert(sizeof(wchar_t) == sizeof *batch->args, "regions are searched as characters");
    struct feeder *feeder = &matcher->feeders[worker];
    const wchar_t *args = (const wchar_t *)batch->args;
    for (unsigned i = 0; i < matcher->mrecv_count; i++) {
        wchar_t region = (wchar_t)matcher->mrecv_regions[i];
        for (const wchar_t *at = args;
             (at = wmemchr(at, region, batch->count - (size_t)(at - args))); at++) {
            size_t event = (size_t)(at - args);
            if (batch->kinds[event] == RKS_EVENT_LEAVE &&
                kind_before(feeder, batch, event) == RKS_EVENT_ENTER)
                rks_matcher_bare_receive(matcher, worker, batch->times[event]);
        }
    }
    feeder->last_kind = kind_before(feeder, batch, batch->count);
}

void rks_matcher_feed(rks_matcher *matcher, unsigned worker, const rks_batch *batch)
{
    struct feeder *feeder = &matcher->feeders[worker];
    find_bare_receives(matcher, worker, batch);
    if (!feeder->threaded && feeder->ends.runs.omits_calls) {
        rks_ends_add_batch(&feeder->ends, feeder->location, batch);
        return;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (!rks_matcher_wants(batch->kinds[i])) continue;
        uint64_t time = batch->times[i];
        rks_matcher_event(matcher, worker, batch->kinds[i], time, batch->fields + batch->args[i],
                          &(rks_message_call){time, time, 0});
    }
}

static rks_status pair_overflow(void *job, size_t part, unsigned worker, rks_error *err)
{
    return rks_overflow_pair(&((rks_matcher *)job)->feeders[worker].ends, part, err);
}

static rks_status join_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    rks_matcher *matcher = job;
    rks_ends *ends = &matcher->feeders[worker].ends;
    rks_join join = {&ends->runs, matcher->take, matcher->user,
                     part,        &ends->totals, matcher->bare_receives > 0};
    return rks_join_part(&join, err);
}

rks_status rks_matcher_run(rks_matcher *matcher, rks_message_fn *take, void *user,
                           rks_match_totals *totals, rks_error *err)
{
    rks_context *ctx = matcher->ctx;
    size_t parts = rks_shuffle_parts(matcher->sends);
    matcher->take = take;
    matcher->user = user;
    RKS_TRY(rks_shuffle_seal(matcher->raw, err));
    RKS_TRY(rks_parallel(ctx, matcher->workers, parts, replay_raw, matcher, err));
    rks_shuffle_close(matcher->raw);
    matcher->raw = NULL;
    for (unsigned worker = 0; worker < matcher->workers; worker++)
        if (matcher->feeders[worker].ends.out_of_memory) return rks_fail_memory(err);

    RKS_TRY(rks_shuffle_seal(matcher->overflow, err));
    RKS_TRY(rks_parallel(ctx, matcher->workers, parts, pair_overflow, matcher, err));
    rks_shuffle_close(matcher->overflow);
    matcher->overflow = NULL;
    RKS_TRY(rks_shuffle_seal(matcher->sends, err));
    RKS_TRY(rks_shuffle_seal(matcher->receives, err));
    for (unsigned worker = 0; worker < matcher->workers; worker++)
        matcher->bare_receives += matcher->feeders[worker].bare_receives;
    RKS_TRY(rks_team_sum(ctx, &matcher->bare_receives, 1, err));
    RKS_TRY(rks_parallel(ctx, matcher->workers, parts, join_part, matcher, err));

    uint64_t sums[sizeof *totals / sizeof(uint64_t)] = {0};
    for (unsigned worker = 0; worker < matcher->workers; worker++) {
        uint64_t own[RKS_COUNT(sums)];
        memcpy(own, &matcher->feeders[worker].ends.totals, sizeof own);
        for (size_t i = 0; i < RKS_COUNT(sums); i++)
            sums[i] += own[i];
    }
    RKS_TRY(rks_team_sum(ctx, sums, RKS_COUNT(sums), err));
    memcpy(totals, sums, sizeof sums);
    return RKS_OK;
}
