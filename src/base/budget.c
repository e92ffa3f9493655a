#include "base/budget.h"

#include "base/context_state.h"
#include "base/text.h"
#include <inttypes.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    PROGRAM_BYTES = 8 * MIB, /* code, stacks and the libraries' own data */
    LEAST_WORKING = 4 * MIB,
};

/* In 32nds. The uses that are live together add up to at most 32: a PV3D file is written with
 * STORED_EVENTS, MATCHING, OUTPUT, and either WORKERS or MESSAGE_SORT and SUMMARIES. */
static const uint8_t shares[RKS_USE_LIMIT] = {
    [RKS_USE_WHOLE_JOB] = 32, [RKS_USE_HALF_JOB] = 16, [RKS_USE_STORED_EVENTS] = 4,
    [RKS_USE_INPUT_SORT] = 8, [RKS_USE_MATCHING] = 10, [RKS_USE_MESSAGE_SORT] = 10,
    [RKS_USE_WORKERS] = 14,   [RKS_USE_OUTPUT] = 4,    [RKS_USE_SUMMARIES] = 4,
};

struct rks_budget {
    pthread_mutex_t lock;
    atomic_uint holders; /* contexts and reservations */
    uint64_t needed;
    uint64_t optional;
    unsigned keepers;
    uint64_t keepers_memory; /* a reservation may be released without a context */
    rks_page_pool pool;
};

rks_budget *rks_budget_open(void)
{
    rks_budget *budget = malloc(sizeof *budget);
    if (budget) *budget = (rks_budget){.lock = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    return budget;
}

rks_budget *rks_budget_hold(rks_budget *budget)
{
    budget->holders++;
    return budget;
}

void rks_budget_drop(rks_budget *budget)
{
    if (!budget || --budget->holders > 0) return;
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

static rks_budget *lock_for(const rks_context *ctx, rks_reservation *reservation)
{
    if (!reservation->budget) reservation->budget = rks_budget_hold(ctx->budget);
    pthread_mutex_lock(&reservation->budget->lock);
    return reservation->budget;
}

static uint64_t left_after(const rks_context *ctx, uint64_t taken)
{
    return ctx->memory - RKS_MIN(ctx->memory, PROGRAM_BYTES + taken);
}

/* Small things are not booked, so the pool leaves them half of what is free. */
static void trim_pool(rks_budget *budget, uint64_t unbooked)
{
    uint64_t taken = PROGRAM_BYTES + budget->needed + budget->optional + unbooked;
    rks_pool_trim(&budget->pool, (RKS_MAX(budget->keepers_memory, taken) - taken) / 2);
}

static uint64_t needed_now(const rks_context *ctx)
{
    pthread_mutex_lock(&ctx->budget->lock);
    uint64_t needed = ctx->budget->needed;
    pthread_mutex_unlock(&ctx->budget->lock);
    return needed;
}

static rks_status refuse(const char *input, const char *what, uint64_t bytes, uint64_t enough,
                         rks_error *err)
{
    return rks_fail(
        err, RKS_ERR_LIMIT,
        "%s: %s take %s, for which --memory leaves no room; give at least --memory %" PRIu64 "M",
        input, what, rks_bytes((double)bytes).text, (enough + PROGRAM_BYTES) / MIB + 1);
}

rks_status rks_reserve(const rks_context *ctx, rks_reservation *reservation, uint64_t bytes,
                       const char *input, const char *what, rks_error *err)
{
    rks_budget *budget = lock_for(ctx, reservation);
    uint64_t needed = budget->needed - reservation->needed + RKS_MIN(bytes, UINT64_MAX / 2);
    bool fits = bytes <= reservation->needed || left_after(ctx, needed) >= LEAST_WORKING;
    if (fits) {
        budget->needed = needed;
        reservation->needed = bytes;
        trim_pool(budget, 0);
    }
    pthread_mutex_unlock(&budget->lock);
    if (fits) return RKS_OK;
    /* Later steps build tables of their own on what is needed, so the advice leaves them room. */
    return refuse(input, what, bytes,
                  needed + RKS_MIN(needed, (uint64_t)64 * MIB) * 3 + 4 * LEAST_WORKING, err);
}

rks_status rks_budget_check(const rks_context *ctx, uint64_t bytes, const char *input,
                            const char *what, rks_error *err)
{
    uint64_t needed = needed_now(ctx);
    return left_after(ctx, needed) >= bytes ? RKS_OK
                                            : refuse(input, what, bytes, needed + bytes, err);
}

void rks_reserve_working(const rks_context *ctx, rks_reservation *reservation, uint64_t bytes)
{
    rks_budget *budget = lock_for(ctx, reservation);
    budget->optional += bytes;
    reservation->optional += bytes;
    trim_pool(budget, 0);
    pthread_mutex_unlock(&budget->lock);
}

rks_slab rks_reserve_pages(const rks_context *ctx, rks_reservation *reservation, size_t least,
                           size_t most)
{
    rks_budget *budget = lock_for(ctx, reservation);
    most = RKS_MIN(most, left_after(ctx, budget->needed + budget->optional) / RKS_PAGE * RKS_PAGE);
    rks_slab slab = rks_pool_take(&budget->pool, least, most);
    if (!slab.bytes && most >= least) slab = (rks_slab){rks_pages_alloc(most), most};
    budget->optional += slab.size;
    reservation->optional += slab.size;
    trim_pool(budget, 0);
    pthread_mutex_unlock(&budget->lock);
    return slab;
}

void rks_return_pages(rks_reservation *reservation, rks_slab slab)
{
    rks_budget *budget = reservation->budget;
    pthread_mutex_lock(&budget->lock);
    bool keeps = budget->keepers > 0;
    if (keeps) rks_pool_keep(&budget->pool, slab);
    pthread_mutex_unlock(&budget->lock);
    if (!keeps) rks_pages_release(slab.bytes, slab.size);
}

void rks_budget_keep_pages(const rks_context *ctx)
{
    pthread_mutex_lock(&ctx->budget->lock);
    ctx->budget->keepers++;
    ctx->budget->keepers_memory = ctx->memory;
    pthread_mutex_unlock(&ctx->budget->lock);
}

void rks_budget_drop_pages(const rks_context *ctx)
{
    pthread_mutex_lock(&ctx->budget->lock);
    if (--ctx->budget->keepers == 0) rks_pool_trim(&ctx->budget->pool, 0);
    pthread_mutex_unlock(&ctx->budget->lock);
}

void rks_reservation_release(rks_reservation *reservation)
{
    rks_budget *budget = reservation->budget;
    if (!budget) return;
    pthread_mutex_lock(&budget->lock);
    budget->needed -= reservation->needed;
    budget->optional -= reservation->optional;
    trim_pool(budget, 0);
    pthread_mutex_unlock(&budget->lock);
    rks_budget_drop(budget);
    *reservation = (rks_reservation){0};
}

uint64_t rks_budget_share(const rks_context *ctx, rks_use use)
{
    uint64_t working = left_after(ctx, needed_now(ctx));
    return RKS_MAX(working, (uint64_t)LEAST_WORKING) / 32 * shares[use];
}

unsigned rks_workers_within(const rks_context *ctx, rks_use use, uint64_t bytes)
{
    uint64_t fitting = RKS_MAX(rks_budget_share(ctx, use) / RKS_MAX(bytes, 1), 1);
    unsigned workers = (unsigned)RKS_MIN(fitting, rks_workers(ctx));
    pthread_mutex_lock(&ctx->budget->lock);
    trim_pool(ctx->budget, workers * bytes);
    pthread_mutex_unlock(&ctx->budget->lock);
    return workers;
}
