/* The one account of memory, which keeps a job within --memory. A job holds two sorts:
 *
 * - What it needs, such as definitions and call paths. rks_reserve() books that, and refuses an
 *   input whose needs pass the cap. What is not needed is the working memory.
 * - What only saves time, because the disk can stand in for it. rks_budget_share() says how much of
 * the working memory one use may have, and stores and shuffles book what they take of it.
 *
 * The copies of a context share its budget. All of this is safe from any thread. */
#ifndef RKS_BASE_BUDGET_H
#define RKS_BASE_BUDGET_H

#include "base/context.h"
#include "base/pages.h"

typedef struct rks_budget rks_budget;

/* Starts as {0}, and may outlive its context. */
typedef struct rks_reservation {
    rks_budget *budget;
    uint64_t needed;
    uint64_t optional;
} rks_reservation;

/* Makes `bytes` the needs of this reservation. If they do not fit it stays as it was, and the
 * RKS_ERR_LIMIT reads "INPUT: WHAT take 200 MiB" and names a --memory that is enough. */
rks_status rks_reserve(const rks_context *ctx, rks_reservation *reservation, uint64_t bytes,
                       const char *input, const char *what, rks_error *err);
/* Fails in the same way unless `bytes` of working memory are to be had. It books nothing. */
rks_status rks_budget_check(const rks_context *ctx, uint64_t bytes, const char *input,
                            const char *what, rks_error *err);
/* Adds working memory that the caller is about to use, as its share allows. */
void rks_reserve_working(const rks_context *ctx, rks_reservation *reservation, uint64_t bytes);
/* Adds pages of between `least` and `most` bytes, both whole numbers of pages. Their size is 0 if
 * that much is not free, and they are NULL if the system has none. They need not be zeroed. */
rks_slab rks_reserve_pages(const rks_context *ctx, rks_reservation *reservation, size_t least,
                           size_t most);
/* Gives them back, before the reservation is released. */
void rks_return_pages(rks_reservation *reservation, rks_slab slab);
void rks_reservation_release(rks_reservation *reservation);

/* Between these two, which nest, returned pages are handed out again: the kernel takes as long over
 * a fresh page as we do to fill it. They are kept only in memory that nothing has booked. */
void rks_budget_keep_pages(const rks_context *ctx);
void rks_budget_drop_pages(const rks_context *ctx);

/* What working memory is for. budget.c has each one's share. */
typedef enum rks_use {
    RKS_USE_WHOLE_JOB,     /* by a step beside which nothing else runs */
    RKS_USE_HALF_JOB,      /* by one of two such, as the sides of a diff */
    RKS_USE_STORED_EVENTS, /* an input that is kept as events, to be read again */
    RKS_USE_INPUT_SORT,    /* putting an input in order, or a batch of inputs */
    RKS_USE_MATCHING,      /* pairing sends with receives */
    RKS_USE_MESSAGE_SORT,  /* putting the pairs in another order */
    RKS_USE_WORKERS,       /* the state of the threads of a pass */
    RKS_USE_OUTPUT,        /* finished pieces of a file that wait for their place */
    RKS_USE_SUMMARIES,     /* sums beside the main work */
    RKS_USE_LIMIT,
} rks_use;

uint64_t rks_budget_share(const rks_context *ctx, rks_use use);
/* How many workers fit in a share at `bytes` each: at least 1, and at most rks_workers(). */
unsigned rks_workers_within(const rks_context *ctx, rks_use use, uint64_t bytes);

#endif
