/* A trace's calls, messages and counter samples as columns. */
#include "base/budget.h"
#include "binding/rows.h"
#include "trace/align.h"
#include "trace/match.h"
#include "trace/pass.h"
#include "trace/scope.h"
#include "trace/source.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct interval_row {
    double start;
    double end;
    double exclusive;
    uint32_t region;
    uint32_t depth;
    uint32_t parent; /* among the rows of its location, until number_parents() */
} interval_row;

typedef struct open_call {
    uint32_t row; /* RKS_NONE if it begins after the window */
    uint64_t start;
    uint64_t in_children; /* ticks */
} open_call;

typedef struct message_row {
    double send_time;
    double receive_time;
    uint64_t bytes;
    uint32_t sender;
    uint32_t receiver;
    uint32_t communicator;
    uint32_t tag;
} message_row;

typedef struct counter_row {
    double time;
    double value;
    uint32_t metric;
} counter_row;

enum { INTERVALS, MESSAGES, COUNTERS, TABLE_LIMIT };
enum { RUN_MESSAGES = 2048 };

static const struct table {
    size_t row_size;
    rks_row_column columns[8];
} tables[TABLE_LIMIT] = {
    {sizeof(interval_row),
     {{"intervals.location", 'I', RKS_ROW_KEY},
      {"intervals.region", 'I', offsetof(interval_row, region)},
      {"intervals.depth", 'I', offsetof(interval_row, depth)},
      {"intervals.start", 'd', offsetof(interval_row, start)},
      {"intervals.end", 'd', offsetof(interval_row, end)},
      {"intervals.parent", 'I', offsetof(interval_row, parent)},
      {"intervals.exclusive", 'd', offsetof(interval_row, exclusive)}}},
    {sizeof(message_row),
     {{"messages.sender", 'I', offsetof(message_row, sender)},
      {"messages.receiver", 'I', offsetof(message_row, receiver)},
      {"messages.communicator", 'I', offsetof(message_row, communicator)},
      {"messages.tag", 'I', offsetof(message_row, tag)},
      {"messages.bytes", 'Q', offsetof(message_row, bytes)},
      {"messages.send_time", 'd', offsetof(message_row, send_time)},
      {"messages.receive_time", 'd', offsetof(message_row, receive_time)}}},
    {sizeof(counter_row),
     {{"counters.location", 'I', RKS_ROW_KEY},
      {"counters.metric", 'I', offsetof(counter_row, metric)},
      {"counters.time", 'd', offsetof(counter_row, time)},
      {"counters.value", 'd', offsetof(counter_row, value)}}},
};

/* Its arrays hold the rows of one location, or some messages of one part. */
typedef struct worker {
    _Alignas(64) RKS_ARRAY(open_call) open;
    RKS_ARRAY(interval_row) intervals;
    RKS_ARRAY(message_row) messages;
    RKS_ARRAY(counter_row) counters;
    size_t part;
} worker;

typedef struct job {
    rks_trace *trace;
    const rks_defs *defs;
    rks_scope scope;
    rks_matcher *matcher;
    worker *workers;
    rks_row_pile *piles; /* by table, then worker */
    unsigned threads;
} job;

static double seconds(const job *all, uint64_t time)
{
    return rks_table_time(all->defs, time);
}

static bool in_window(const job *all, uint64_t time)
{
    return time >= all->scope.begin && time <= all->scope.end;
}

static bool add_samples(const job *all, worker *own, uint64_t time, const uint64_t *fields)
{
    if (fields[0] == RKS_NONE || !in_window(all, time)) return true;
    const rks_metric *metric = &all->defs->metrics[fields[0]];
    for (size_t at = 0; at < RKS_MIN(fields[1], metric->member_count); at++) {
        uint32_t member = metric->members[at];
        double value = rks_value_number((rks_type)fields[2 + 2 * at], fields[3 + 2 * at]) *
                       all->defs->metric_members[member].scale;
        if (!rks_array_push(&own->counters, (counter_row){seconds(all, time), value, member}))
            return false;
    }
    return true;
}

static void enter(const job *all, worker *own, uint64_t time, uint32_t region)
{
    uint32_t depth = (uint32_t)own->open.count++;
    bool is_late = time > all->scope.end;
    own->open.items[depth] = (open_call){is_late ? RKS_NONE : (uint32_t)own->intervals.count, time};
    if (is_late) return;
    own->intervals.items[own->intervals.count++] =
        (interval_row){.start = seconds(all, time),
                       .region = all->defs->regions[region].same_as,
                       .depth = depth,
                       .parent = depth ? own->open.items[depth - 1].row : RKS_NONE};
}

/* A call that ends before the window is the last row, as all inside it are gone. */
static void leave(const job *all, worker *own, uint64_t time)
{
    const open_call *call = &own->open.items[--own->open.count];
    uint64_t ticks = time - call->start;
    if (own->open.count) own->open.items[own->open.count - 1].in_children += ticks;
    if (time < all->scope.begin) {
        own->intervals.count--;
    } else if (call->row != RKS_NONE) {
        interval_row *row = &own->intervals.items[call->row];
        row->end = seconds(all, time);
        row->exclusive = rks_defs_seconds(all->defs, (double)(ticks - call->in_children));
    }
}

static bool add_rows(const job *all, worker *own, const rks_batch *batch)
{
    if (!rks_array_reserve(&own->intervals, batch->count) ||
        !rks_array_reserve(&own->open, batch->count))
        return false;
    for (size_t at = 0; at < batch->count; at++) {
        uint64_t time = batch->times[at];
        if (batch->kinds[at] == RKS_EVENT_ENTER) {
            enter(all, own, time, batch->args[at]);
        } else if (batch->kinds[at] == RKS_EVENT_LEAVE) {
            leave(all, own, time);
        } else if (batch->kinds[at] == RKS_EVENT_METRIC &&
                   !add_samples(all, own, time, batch->fields + batch->args[at])) {
            return false;
        }
    }
    return true;
}

static rks_status pile_up(const job *all, unsigned table, unsigned number, size_t key,
                          const void *rows, size_t count, rks_error *err)
{
    rks_row_pile *pile = &all->piles[table * all->threads + number];
    return rks_rows_add(pile, key, rows, count, tables[table].row_size) ? RKS_OK
                                                                        : rks_fail_memory(err);
}

/* Python reads row numbers as signed. */
static rks_status check_row_count(const job *all, size_t count, rks_error *err)
{
    if (count <= INT32_MAX) return RKS_OK;
    return rks_fail(err, RKS_ERR_LIMIT,
                    "%s has more than two billion calls; choose a part with begin, end or ranks",
                    rks_trace_name(all->trace));
}

/* Other ranks are read too: their records complete the chosen ranks' messages. */
static rks_status take_batch(void *opaque, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    job *all = opaque;
    if (!rks_scope_has(&all->scope, all->defs, visit->location)) return RKS_OK;
    worker *own = &all->workers[visit->worker];
    RKS_TRY(check_row_count(all, own->intervals.count + batch->count, err));
    return add_rows(all, own, batch) ? RKS_OK : rks_fail_memory(err);
}

static rks_status end_location(void *opaque, const rks_visit *visit, rks_error *err)
{
    job *all = opaque;
    worker *own = &all->workers[visit->worker];
    RKS_TRY(pile_up(all, INTERVALS, visit->worker, visit->location, own->intervals.items,
                    own->intervals.count, err));
    RKS_TRY(pile_up(all, COUNTERS, visit->worker, visit->location, own->counters.items,
                    own->counters.count, err));
    own->intervals.count = own->counters.count = 0;
    return RKS_OK;
}

static bool is_in_scope(const job *all, const rks_message_end *end)
{
    return end->location != RKS_NONE && all->scope.ranks[end->rank] && in_window(all, end->time);
}

static double time_of(const job *all, const rks_message_end *end)
{
    return end->location == RKS_NONE ? (double)NAN : seconds(all, end->time);
}

static rks_status flush_messages(const job *all, unsigned number, rks_error *err)
{
    worker *own = &all->workers[number];
    size_t count = own->messages.count;
    own->messages.count = 0;
    return pile_up(all, MESSAGES, number, own->part, own->messages.items, count, err);
}

static rks_status add_message(void *opaque, unsigned number, size_t part,
                              const rks_message *message, rks_error *err)
{
    job *all = opaque;
    worker *own = &all->workers[number];
    if (!is_in_scope(all, &message->send) && !is_in_scope(all, &message->receive)) return RKS_OK;
    if (part != own->part || own->messages.count == RUN_MESSAGES)
        RKS_TRY(flush_messages(all, number, err));
    own->part = part;
    message_row row = {time_of(all, &message->send),
                       time_of(all, &message->receive),
                       message->bytes,
                       message->send.rank,
                       message->receive.rank,
                       message->communicator,
                       message->tag};
    return rks_array_push(&own->messages, row) ? RKS_OK : rks_fail_memory(err);
}

static rks_status collect(job *all, rks_error *err)
{
    rks_context *ctx = rks_trace_context(all->trace);
    if (rks_trace_is_lossy(all->trace))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s has only simplified levels; open the trace that it was made from",
                        rks_trace_name(all->trace));
    /* The analyses that follow must find the times as they are in these tables. */
    RKS_TRY(rks_trace_repair_clocks(ctx, all->trace, err));
    rks_trace_keep_clocks(all->trace);
    RKS_TRY(rks_scope_read(ctx, all->defs, &all->scope, err));
    RKS_TRY(rks_matcher_open(ctx, all->defs, rks_budget_share(ctx, RKS_USE_MATCHING), &all->matcher,
                             err));
    rks_matcher_omit_calls(all->matcher);
    rks_pass pass = {all->trace,
                     {all, take_batch, .end = end_location},
                     RKS_PASS_CALLS,
                     .matcher = all->matcher};
    RKS_TRY(rks_pass_run(ctx, &pass, err));
    rks_match_totals totals;
    RKS_TRY(rks_matcher_run(all->matcher, add_message, all, &totals, err));
    for (unsigned number = 0; number < all->threads; number++)
        RKS_TRY(flush_messages(all, number, err));
    return RKS_OK;
}

static rks_status number_parents(const job *all, const rks_vectors *vectors, rks_error *err)
{
    const rks_vector *column = rks_vectors_find(vectors, "intervals.location");
    const uint32_t *locations = column->items;
    uint32_t *parents = rks_vectors_find(vectors, "intervals.parent")->items;
    size_t count = column->size / sizeof *locations;
    RKS_TRY(check_row_count(all, count, err));
    for (uint32_t row = 0, first = 0; row < count; row++) {
        if (locations[row] != locations[first]) first = row;
        if (parents[row] != RKS_NONE) parents[row] += first;
    }
    return RKS_OK;
}

rks_status rks_trace_tables(rks_trace *trace, rks_vectors **out, rks_error *err)
{
    job all = {.trace = trace,
               .defs = rks_trace_defs(trace),
               .threads = rks_workers(rks_trace_context(trace))};
    *out = NULL;
    all.workers = aligned_alloc(_Alignof(worker), all.threads * sizeof *all.workers);
    all.piles = calloc((size_t)TABLE_LIMIT * all.threads, sizeof *all.piles);
    if (!all.workers || !all.piles) {
        free(all.workers);
        free(all.piles);
        return rks_fail_memory(err);
    }
    memset(all.workers, 0, all.threads * sizeof *all.workers);
    rks_vectors vectors = {0};
    rks_status status = collect(&all, err);
    rks_matcher_close(all.matcher);
    for (size_t table = 0; table < TABLE_LIMIT; table++) {
        rks_row_pile *piles = all.piles + table * all.threads;
        if (status == RKS_OK)
            status =
                rks_rows_to_columns(rks_trace_context(trace), piles, all.threads,
                                    tables[table].columns, tables[table].row_size, &vectors, err);
        for (unsigned number = 0; number < all.threads; number++)
            rks_rows_release(&piles[number]);
    }
    if (status == RKS_OK) status = number_parents(&all, &vectors, err);
    for (worker *own = all.workers; own < all.workers + all.threads; own++) {
        free(own->open.items);
        free(own->intervals.items);
        free(own->messages.items);
        free(own->counters.items);
    }
    free(all.workers);
    free(all.piles);
    rks_scope_release(&all.scope);
    return rks_vectors_finish(&vectors, status, out, err);
}
