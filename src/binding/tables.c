/* A trace's calls, messages and counter samples as columns. */
#include "base/parallel.h"
#include "binding/vectors.h"
#include "trace/calls.h"
#include "trace/match.h"
#include "trace/scope.h"
#include "trace/source.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct interval_row {
    double start;
    double end;
    uint32_t region;
    uint32_t depth;
} interval_row;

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

typedef enum table { INTERVALS, MESSAGES, COUNTERS, TABLE_LIMIT } table;

/* The column that holds the key of a row's run. */
#define KEY SIZE_MAX

static const struct column {
    const char *name;
    table owner;
    char format;
    size_t offset;
} columns[] = {
    {"intervals.location", INTERVALS, 'I', KEY},
    {"intervals.region", INTERVALS, 'I', offsetof(interval_row, region)},
    {"intervals.depth", INTERVALS, 'I', offsetof(interval_row, depth)},
    {"intervals.start", INTERVALS, 'd', offsetof(interval_row, start)},
    {"intervals.end", INTERVALS, 'd', offsetof(interval_row, end)},
    {"messages.sender", MESSAGES, 'I', offsetof(message_row, sender)},
    {"messages.receiver", MESSAGES, 'I', offsetof(message_row, receiver)},
    {"messages.communicator", MESSAGES, 'I', offsetof(message_row, communicator)},
    {"messages.tag", MESSAGES, 'I', offsetof(message_row, tag)},
    {"messages.bytes", MESSAGES, 'Q', offsetof(message_row, bytes)},
    {"messages.send_time", MESSAGES, 'd', offsetof(message_row, send_time)},
    {"messages.receive_time", MESSAGES, 'd', offsetof(message_row, receive_time)},
    {"counters.location", COUNTERS, 'I', KEY},
    {"counters.metric", COUNTERS, 'I', offsetof(counter_row, metric)},
    {"counters.time", COUNTERS, 'd', offsetof(counter_row, time)},
    {"counters.value", COUNTERS, 'd', offsetof(counter_row, value)},
};

/* A worker's consecutive rows of one location, or of one part of the messages. */
typedef struct run {
    size_t key;
    size_t first;
    size_t count;
    const char *rows; /* set once they no longer move */
} run;

typedef RKS_ARRAY(run) run_list;

typedef struct worker {
    _Alignas(64) rks_calls *reader;
    RKS_ARRAY(size_t) open; /* rows of the open calls */
    RKS_ARRAY(interval_row) intervals;
    RKS_ARRAY(message_row) messages;
    RKS_ARRAY(counter_row) counters;
    run_list runs[TABLE_LIMIT];
} worker;

typedef struct job {
    rks_trace *trace;
    const rks_defs *defs;
    rks_scope scope;
    rks_matcher *matcher;
    worker *workers;
    unsigned threads;
} job;

static double seconds(const job *all, uint64_t time)
{
    return rks_defs_seconds(all->defs, (double)(int64_t)(time - all->defs->origin));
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

/* A call outside the window has no row, or is the last row when it ends, as all inside it are gone.
 */
static bool add_rows(const job *all, worker *own, const rks_batch *batch)
{
    if (!rks_array_reserve(&own->intervals, batch->count) ||
        !rks_array_reserve(&own->open, batch->count))
        return false;
    for (size_t at = 0; at < batch->count; at++) {
        uint64_t time = batch->times[at];
        if (batch->kinds[at] == RKS_EVENT_ENTER) {
            bool is_late = time > all->scope.end;
            own->open.items[own->open.count++] = is_late ? SIZE_MAX : own->intervals.count;
            if (is_late) continue;
            own->intervals.items[own->intervals.count++] =
                (interval_row){.start = seconds(all, time),
                               .region = all->defs->regions[batch->args[at]].same_as,
                               .depth = (uint32_t)own->open.count - 1};
        } else if (batch->kinds[at] == RKS_EVENT_LEAVE) {
            size_t row = own->open.items[--own->open.count];
            if (time < all->scope.begin)
                own->intervals.count--;
            else if (row != SIZE_MAX)
                own->intervals.items[row].end = seconds(all, time);
        } else if (batch->kinds[at] == RKS_EVENT_METRIC &&
                   !add_samples(all, own, time, batch->fields + batch->args[at])) {
            return false;
        }
    }
    return true;
}

/* Other ranks are read too: their records complete the chosen ranks' messages. */
static rks_status read_location(void *opaque, size_t location, unsigned number, rks_error *err)
{
    job *all = opaque;
    worker *own = &all->workers[number];
    if (!own->reader) RKS_TRY(rks_calls_open(all->trace, &own->reader, err));
    RKS_TRY(rks_calls_start(own->reader, (uint32_t)location, err));
    if (!rks_array_push(&own->runs[INTERVALS], (run){location, own->intervals.count}) ||
        !rks_array_push(&own->runs[COUNTERS], (run){location, own->counters.count}))
        return rks_fail_memory(err);
    bool is_chosen = rks_scope_has(&all->scope, all->defs, (uint32_t)location);
    rks_matcher_begin(all->matcher, number, (uint32_t)location);
    for (;;) {
        rks_batch batch;
        RKS_TRY(rks_calls_next(own->reader, &batch, err));
        if (batch.count == 0) break;
        rks_matcher_feed(all->matcher, number, &batch);
        if (is_chosen && !add_rows(all, own, &batch)) return rks_fail_memory(err);
    }
    rks_matcher_end(all->matcher, number);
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

static rks_status add_message(void *opaque, unsigned number, size_t part,
                              const rks_message *message, rks_error *err)
{
    job *all = opaque;
    worker *own = &all->workers[number];
    run_list *runs = &own->runs[MESSAGES];
    if (!is_in_scope(all, &message->send) && !is_in_scope(all, &message->receive)) return RKS_OK;
    bool has_run = (runs->count > 0 && runs->items[runs->count - 1].key == part) ||
                   rks_array_push(runs, (run){part, own->messages.count});
    message_row row = {time_of(all, &message->send),
                       time_of(all, &message->receive),
                       message->bytes,
                       message->send.rank,
                       message->receive.rank,
                       message->communicator,
                       message->tag};
    return has_run && rks_array_push(&own->messages, row) ? RKS_OK : rks_fail_memory(err);
}

static int by_key(const void *left, const void *right)
{
    size_t a = ((const run *)left)->key;
    size_t b = ((const run *)right)->key;
    return (a > b) - (a < b);
}

static const size_t row_sizes[] = {sizeof(interval_row), sizeof(message_row), sizeof(counter_row)};

/* Lists every worker's runs in an order that does not depend on who made them. */
static bool gather_runs(const job *all, table which, run_list *runs, size_t *rows)
{
    for (const worker *own = all->workers; own < all->workers + all->threads; own++) {
        const void *items[] = {own->intervals.items, own->messages.items, own->counters.items};
        const size_t counts[] = {own->intervals.count, own->messages.count, own->counters.count};
        size_t end = counts[which];
        *rows += end;
        for (size_t at = own->runs[which].count; at-- > 0;) {
            run next = own->runs[which].items[at];
            if (next.first == end) continue;
            next.count = end - next.first;
            next.rows = (const char *)items[which] + next.first * row_sizes[which];
            end = next.first;
            if (!rks_array_push(runs, next)) return false;
        }
    }
    if (runs->count > 0) qsort(runs->items, runs->count, sizeof *runs->items, by_key);
    return true;
}

static void copy_column(const struct column *column, const run_list *runs, char *out)
{
    size_t stride = row_sizes[column->owner];
    for (size_t index = 0; index < runs->count; index++) {
        const run next = runs->items[index];
        uint32_t key = (uint32_t)next.key;
        const char *from = column->offset == KEY ? (const char *)&key : next.rows + column->offset;
        size_t step = column->offset == KEY ? 0 : stride;
        if (column->format == 'I')
            for (size_t at = 0; at < next.count; at++, out += 4)
                memcpy(out, from + at * step, 4);
        else
            for (size_t at = 0; at < next.count; at++, out += 8)
                memcpy(out, from + at * step, 8);
    }
}

typedef struct transposer {
    run_list runs[TABLE_LIMIT];
    rks_vectors *vectors;
} transposer;

static rks_status fill_column(void *opaque, size_t index, unsigned number, rks_error *err)
{
    (void)number, (void)err;
    const transposer *work = opaque;
    copy_column(&columns[index], &work->runs[columns[index].owner],
                work->vectors->all.items[index].items);
    return RKS_OK;
}

static rks_status make_columns(const job *all, rks_vectors *vectors, rks_error *err)
{
    transposer work = {.vectors = vectors};
    size_t rows[TABLE_LIMIT] = {0};
    bool fine = true;
    for (table which = 0; which < TABLE_LIMIT; which++)
        fine = fine && gather_runs(all, which, &work.runs[which], &rows[which]);
    for (const struct column *column = columns; column < columns + RKS_COUNT(columns); column++)
        fine = fine && rks_vectors_add(vectors, column->name, column->format,
                                       rows[column->owner] * (column->format == 'I' ? 4 : 8));
    rks_status status = fine ? rks_parallel(rks_trace_context(all->trace), all->threads,
                                            RKS_COUNT(columns), fill_column, &work, err)
                             : rks_fail_memory(err);
    for (table which = 0; which < TABLE_LIMIT; which++)
        free(work.runs[which].items);
    return status;
}

static rks_status collect(job *all, rks_error *err)
{
    rks_context *ctx = rks_trace_context(all->trace);
    if (rks_trace_is_lossy(all->trace))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s has only simplified levels; open the trace that it was made from",
                        rks_trace_name(all->trace));
    RKS_TRY(rks_scope_read(ctx, all->defs, &all->scope, err));
    RKS_TRY(rks_matcher_open(ctx, all->defs, rks_memory(ctx) / 2, &all->matcher, err));
    RKS_TRY(rks_parallel(ctx, all->threads, all->defs->location_count, read_location, all, err));
    rks_match_totals totals;
    return rks_matcher_run(all->matcher, add_message, all, &totals, err);
}

rks_status rks_trace_tables(rks_trace *trace, rks_vectors **out, rks_error *err)
{
    job all = {.trace = trace,
               .defs = rks_trace_defs(trace),
               .threads = rks_workers(rks_trace_context(trace))};
    *out = NULL;
    all.workers = aligned_alloc(_Alignof(worker), all.threads * sizeof *all.workers);
    if (!all.workers) return rks_fail_memory(err);
    memset(all.workers, 0, all.threads * sizeof *all.workers);
    rks_vectors vectors = {0};
    rks_status status = collect(&all, err);
    rks_matcher_close(all.matcher);
    if (status == RKS_OK) status = make_columns(&all, &vectors, err);
    for (worker *own = all.workers; own < all.workers + all.threads; own++) {
        rks_calls_close(own->reader);
        free(own->open.items);
        free(own->intervals.items);
        free(own->messages.items);
        free(own->counters.items);
        for (table which = 0; which < TABLE_LIMIT; which++)
            free(own->runs[which].items);
    }
    free(all.workers);
    rks_scope_release(&all.scope);
    return rks_vectors_finish(&vectors, status, out, err);
}
