/* Every wait with its cause, and the critical path, as columns.
 *
 * The analysis gives both as an overlay, which knows locations and times but not the program's
 * calls. So each wait asks two questions, "which call was this location in at this time?", one for
 * itself and one for its cause. They are sorted by location and time, and one more reading of the
 * trace answers them all. The same reading cuts the critical path wherever the innermost call
 * changes. */
#include "analysis/trace/analysis.h"
#include "analysis/trace/wait_states.h"
#include "binding/innermost.h"
#include "binding/python.h"
#include "binding/rows.h"
#include "report/tree.h"
#include "trace/source.h"
#include <math.h>
#include <stdlib.h>

typedef struct place {
    uint32_t location;
    uint32_t region;
    uint32_t interval; /* among the rows of its location, until number_interval() */
} place;

typedef struct wait_row {
    double start;
    double end;
    double cause_time;
    uint32_t kind;
    place own;
    place cause;
} wait_row;

typedef struct path_row {
    uint64_t first_tick;
    double start;
    double end;
    place own;
} path_row;

static const rks_row_column wait_columns[] = {
    {"waits.location", 'I', offsetof(wait_row, own.location)},
    {"waits.kind", 'I', offsetof(wait_row, kind)},
    {"waits.start", 'd', offsetof(wait_row, start)},
    {"waits.end", 'd', offsetof(wait_row, end)},
    {"waits.region", 'I', offsetof(wait_row, own.region)},
    {"waits.interval", 'I', offsetof(wait_row, own.interval)},
    {"waits.cause_location", 'I', offsetof(wait_row, cause.location)},
    {"waits.cause_time", 'd', offsetof(wait_row, cause_time)},
    {"waits.cause_region", 'I', offsetof(wait_row, cause.region)},
    {"waits.cause_interval", 'I', offsetof(wait_row, cause.interval)},
    {0},
};

static const rks_row_column path_columns[] = {
    {"critical_path.location", 'I', offsetof(path_row, own.location)},
    {"critical_path.start", 'd', offsetof(path_row, start)},
    {"critical_path.end", 'd', offsetof(path_row, end)},
    {"critical_path.region", 'I', offsetof(path_row, own.region)},
    {"critical_path.interval", 'I', offsetof(path_row, own.interval)},
    {0},
};

typedef struct question {
    uint64_t time;
    size_t wait;
    bool is_about_cause;
} question;

typedef struct ticks {
    uint64_t begin;
    uint64_t end;
} ticks;

/* What is to be found out about one location. */
typedef struct inquiry {
    RKS_ARRAY(question) questions;
    size_t answered;
    RKS_ARRAY(ticks) critical;
    size_t passed;
    RKS_ARRAY(path_row) path;
} inquiry;

typedef struct job {
    const rks_defs *defs;
    rks_scope scope;
    RKS_ARRAY(wait_row) waits;
    RKS_ARRAY(path_row) path;
    inquiry *by_location;
    uint32_t *first_rows;
    /* The overlay's call that is open. */
    uint64_t entered;
    uint32_t cause;
    uint64_t cause_time;
} job;

/* The overlay's first regions are the kinds of waits; the one after them is the critical path. */
static bool add_overlay_call(job *all, uint32_t location, uint32_t region, uint64_t left)
{
    ticks span = {RKS_MAX(all->entered, all->scope.begin), RKS_MIN(left, all->scope.end)};
    if (span.begin >= span.end) return true;
    inquiry *own = &all->by_location[location];
    if (region >= RKS_WAIT_KINDS) return rks_array_push(&own->critical, span);

    bool has_cause = all->cause != RKS_NONE;
    wait_row row = {rks_table_time(all->defs, span.begin),
                    rks_table_time(all->defs, span.end),
                    has_cause ? rks_table_time(all->defs, all->cause_time) : (double)NAN,
                    region,
                    {location, RKS_NONE, RKS_NONE},
                    {all->cause, RKS_NONE, RKS_NONE}};
    question where = {span.begin + (span.end - span.begin) / 2, all->waits.count, false};
    question why = {all->cause_time, all->waits.count, true};
    return rks_array_push(&all->waits, row) && rks_array_push(&own->questions, where) &&
           (!has_cause || rks_array_push(&all->by_location[all->cause].questions, why));
}

static rks_status take_overlay(void *user, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    job *all = user;
    for (size_t at = 0, next = 0; at < batch->count; at++) {
        if (batch->kinds[at] == RKS_EVENT_ENTER) {
            all->entered = batch->times[at];
            all->cause = RKS_NONE;
        } else if (batch->kinds[at] == RKS_EVENT_PARAMETER_UNSIGNED_INT) {
            /* The overlay's only attribute is "cause_time", and each of these events has it. */
            all->cause = (uint32_t)RKS_FIELDS(ParameterUnsignedInt, batch, at)->value;
            all->cause_time = batch->attributes[next++].value;
        } else if (!add_overlay_call(all, visit->location, batch->args[at], batch->times[at])) {
            return rks_fail_memory(err);
        }
    }
    return RKS_OK;
}

static rks_status analyse(job *all, rks_trace *trace, rks_error *err)
{
    rks_context *ctx = rks_trace_context(trace);
    rks_report *report;
    rks_pass pass = {.consumer = {all, take_overlay},
                     .threads = 1,
                     .locations = all->scope.locations,
                     .location_count = all->scope.location_count};
    RKS_TRY(rks_report_open(&report, err));
    rks_status status = rks_analysis_overlay(ctx, trace, NULL, report, &pass.trace, err);
    rks_report_close(report);
    if (status == RKS_OK) status = rks_pass_run(ctx, &pass, err);
    rks_trace_close(pass.trace);
    return status;
}

static bool take_span(void *user, unsigned worker, const rks_innermost *span)
{
    (void)worker;
    job *all = user;
    inquiry *own = &all->by_location[span->location];
    const place here = {span->location, span->region, span->call};
    for (; own->answered < own->questions.count; own->answered++) {
        const question *asked = &own->questions.items[own->answered];
        if (asked->time >= span->end) break;
        wait_row *wait = &all->waits.items[asked->wait];
        *(asked->is_about_cause ? &wait->cause : &wait->own) = here;
    }
    for (; own->passed < own->critical.count; own->passed++) {
        ticks piece = own->critical.items[own->passed];
        uint64_t begin = RKS_MAX(piece.begin, span->begin);
        uint64_t end = RKS_MIN(piece.end, span->end);
        if (begin < end &&
            !rks_array_push(&own->path, (path_row){begin, rks_table_time(all->defs, begin),
                                                   rks_table_time(all->defs, end), here}))
            return false;
        if (piece.end > span->end) break;
    }
    return true;
}

static int by_time(const void *left, const void *right)
{
    uint64_t a = ((const question *)left)->time;
    uint64_t b = ((const question *)right)->time;
    return (a > b) - (a < b);
}

static int by_start(const void *left, const void *right)
{
    const path_row *a = left;
    const path_row *b = right;
    if (a->first_tick != b->first_tick) return a->first_tick > b->first_tick ? 1 : -1;
    return (a->own.location > b->own.location) - (a->own.location < b->own.location);
}

static void number_interval(const job *all, place *found)
{
    if (found->interval != RKS_NONE) found->interval += all->first_rows[found->location];
}

static rks_status find_calls(job *all, rks_trace *trace, rks_error *err)
{
    inquiry *const end = all->by_location + all->defs->location_count;
    for (inquiry *own = all->by_location; own < end; own++)
        if (own->questions.count)
            qsort(own->questions.items, own->questions.count, sizeof(question), by_time);
    RKS_TRY(rks_each_innermost(trace, &all->scope, take_span, all, all->first_rows, err));
    for (size_t at = 0; at < all->waits.count; at++) {
        number_interval(all, &all->waits.items[at].own);
        number_interval(all, &all->waits.items[at].cause);
    }
    for (inquiry *own = all->by_location; own < end; own++)
        for (size_t at = 0; at < own->path.count; at++) {
            number_interval(all, &own->path.items[at].own);
            if (!rks_array_push(&all->path, own->path.items[at])) return rks_fail_memory(err);
        }
    if (all->path.count) qsort(all->path.items, all->path.count, sizeof(path_row), by_start);
    return RKS_OK;
}

static void add_kinds(rks_vectors *vectors)
{
    const rks_wait_state *states = rks_wait_states;
    RKS_TEXTS("wait_kinds.key", RKS_WAIT_KINDS, states[at].key);
    RKS_TEXTS("wait_kinds.name", RKS_WAIT_KINDS, states[at].name);
    RKS_TEXTS("wait_kinds.meaning", RKS_WAIT_KINDS, states[at].meaning);
}

static rks_status tabulate(job *all, rks_trace *trace, rks_vectors *vectors, rks_error *err)
{
    rks_context *ctx = rks_trace_context(trace);
    if (!all->by_location || !all->first_rows) return rks_fail_memory(err);
    RKS_TRY(rks_scope_read(ctx, all->defs, &all->scope, err));
    RKS_TRY(analyse(all, trace, err));
    RKS_TRY(find_calls(all, trace, err));
    add_kinds(vectors);
    RKS_TRY(rks_array_to_columns(ctx, all->waits.items, all->waits.count, wait_columns,
                                 sizeof(wait_row), vectors, err));
    return rks_array_to_columns(ctx, all->path.items, all->path.count, path_columns,
                                sizeof(path_row), vectors, err);
}

rks_status rks_trace_waits(rks_trace *trace, rks_vectors **out, rks_error *err)
{
    job all = {rks_trace_defs(trace)};
    size_t locations = all.defs->location_count;
    all.by_location = calloc(locations + 1, sizeof *all.by_location);
    all.first_rows = calloc(locations + 1, sizeof *all.first_rows);
    rks_vectors vectors = {0};
    rks_status status = tabulate(&all, trace, &vectors, err);
    for (size_t at = 0; all.by_location && at < locations; at++) {
        free(all.by_location[at].questions.items);
        free(all.by_location[at].critical.items);
        free(all.by_location[at].path.items);
    }
    free(all.by_location);
    free(all.first_rows);
    free(all.waits.items);
    free(all.path.items);
    rks_scope_release(&all.scope);
    return rks_vectors_finish(&vectors, status, out, err);
}
