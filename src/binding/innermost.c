#include "binding/innermost.h"
#include "trace/source.h"
#include <stdlib.h>
#include <string.h>

typedef struct open_call {
    uint32_t region;
    uint32_t call;
} open_call;

typedef struct worker {
    _Alignas(64) RKS_ARRAY(open_call) open;
    uint64_t now;
    uint32_t calls; /* so far, of those that overlap the window */
} worker;

typedef struct job {
    const rks_defs *defs;
    const rks_scope *scope;
    rks_innermost_fn *take;
    void *user;
    uint32_t *call_counts;
    worker *workers;
} job;

static bool advance(const job *all, const rks_visit *visit, uint64_t time)
{
    worker *own = &all->workers[visit->worker];
    if (time == own->now) return true;
    rks_innermost span = {visit->location, RKS_NONE, RKS_NONE, own->now, time};
    own->now = time;
    if (own->open.count > 0) {
        const open_call *top = &own->open.items[own->open.count - 1];
        span.region = top->region;
        if (span.end >= all->scope->begin && span.begin <= all->scope->end &&
            rks_scope_has(all->scope, all->defs, visit->location))
            span.call = top->call;
    }
    return all->take(all->user, visit->worker, &span);
}

static rks_status take_batch(void *opaque, rks_visit *visit, const rks_batch *batch, rks_error *err)
{
    const job *all = opaque;
    worker *own = &all->workers[visit->worker];
    if (!rks_array_reserve(&own->open, batch->count)) return rks_fail_memory(err);
    for (size_t at = 0; at < batch->count; at++) {
        if (!rks_event_is_call(batch->kinds[at])) continue;
        uint64_t time = batch->times[at];
        if (!advance(all, visit, time)) return rks_fail_memory(err);
        if (batch->kinds[at] == RKS_EVENT_ENTER) {
            own->open.items[own->open.count++] =
                (open_call){all->defs->regions[batch->args[at]].same_as, own->calls};
            own->calls += time <= all->scope->end;
        } else {
            own->open.count--;
            own->calls -= time < all->scope->begin;
        }
    }
    return RKS_OK;
}

static rks_status end_location(void *opaque, const rks_visit *visit, rks_error *err)
{
    const job *all = opaque;
    worker *own = &all->workers[visit->worker];
    if (!advance(all, visit, UINT64_MAX)) return rks_fail_memory(err);
    if (all->call_counts)
        all->call_counts[visit->location] =
            rks_scope_has(all->scope, all->defs, visit->location) ? own->calls : 0;
    own->now = own->calls = 0;
    return RKS_OK;
}

rks_status rks_each_innermost(rks_trace *trace, const rks_scope *scope, rks_innermost_fn *take,
                              void *user, uint32_t *first_rows, rks_error *err)
{
    rks_context *ctx = rks_trace_context(trace);
    unsigned threads = rks_workers(ctx);
    job all = {rks_trace_defs(trace), scope, take, user, first_rows};
    all.workers = aligned_alloc(_Alignof(worker), threads * sizeof *all.workers);
    if (!all.workers) return rks_fail_memory(err);
    memset(all.workers, 0, threads * sizeof *all.workers);
    const rks_pass pass = {trace, {&all, take_batch, .end = end_location}, RKS_PASS_CALLS};
    rks_status status = rks_pass_run(ctx, &pass, err);
    for (unsigned number = 0; number < threads; number++)
        free(all.workers[number].open.items);
    free(all.workers);
    if (status != RKS_OK || !first_rows) return status;
    for (uint32_t location = 0, rows = 0; location < all.defs->location_count; location++) {
        uint32_t count = first_rows[location];
        first_rows[location] = rows;
        rows += count;
    }
    return RKS_OK;
}
