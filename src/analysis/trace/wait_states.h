/* The accounts of the ledger, and the ways in which a thread can wait. */
#ifndef RKS_ANALYSIS_TRACE_WAIT_STATES_H
#define RKS_ANALYSIS_TRACE_WAIT_STATES_H

#include <stdbool.h>
#include <stdint.h>

/* Each moment of each thread is booked to one of these. */
typedef enum rks_account {
    RKS_USEFUL,
    RKS_WAITING,
    RKS_TRANSFER,
    RKS_IO,
    RKS_IDLE,
    RKS_OVERHEAD,
    RKS_STARTUP,
    RKS_UNKNOWN,
    RKS_ACCOUNTS,
} rks_account;

/* Their keys in JSON. */
extern const char *const rks_account_keys[RKS_ACCOUNTS];

/* The order is only that of the report's table. */
typedef enum rks_wait_kind {
    RKS_WAIT_LATE_SENDER,
    RKS_WAIT_LATE_RECEIVER,
    RKS_WAIT_PROGRESS,
    RKS_WAIT_BARRIER,
    RKS_WAIT_NXN,
    RKS_WAIT_EARLY_REDUCE,
    RKS_WAIT_LATE_BROADCAST,
    RKS_WAIT_EARLY_SCAN,
    RKS_WAIT_NEIGHBOURS,
    RKS_WAIT_NONBLOCKING,
    RKS_WAIT_FILE,
    RKS_WAIT_HANDLE,
    RKS_WAIT_FENCE,
    RKS_WAIT_LATE_POST,
    RKS_WAIT_LATE_COMPLETE,
    RKS_WAIT_WINDOW_LOCK,
    RKS_WAIT_OMP_BARRIER,
    RKS_WAIT_TASK,
    RKS_WAIT_THREAD_BARRIER,
    RKS_WAIT_THREAD_LOCK,
    RKS_WAIT_THREAD_END,
    RKS_WAIT_FINALIZE,
    RKS_WAIT_UNENDED,
    RKS_WAIT_FORK,
    RKS_WAIT_JOIN,
    RKS_WAIT_KINDS,
} rks_wait_kind;

/* How the location that was waited for held the other up. */
typedef enum rks_blame {
    RKS_BLAME_RANK,   /* a rank had more to do than the waiter */
    RKS_BLAME_THREAD, /* a thread had more to do than another of its rank */
    RKS_BLAME_LOCK,   /* it held a lock */
    RKS_BLAME_SERIAL, /* it worked while the waiter had no work */
    /* Two cases of RKS_BLAME_RANK in which the waiter did none of that work itself: */
    RKS_BLAME_TURN,    /* it waited for its turn */
    RKS_BLAME_INSTEAD, /* it did other work instead */
    RKS_BLAMES,
} rks_blame;

static inline bool rks_blame_is_of_rank(rks_blame blame)
{
    return blame == RKS_BLAME_RANK || blame == RKS_BLAME_TURN || blame == RKS_BLAME_INSTEAD;
}

typedef struct rks_wait_state {
    const char *key; /* in JSON */
    const char *name;
    const char *meaning;
    rks_account account; /* RKS_WAITING or RKS_IDLE */
    rks_blame blame;
    /* Of a call that has several reasons to wait, the lowest number gets its time first. */
    uint8_t precedence;
    bool point_to_point;
    bool within_rank;
    /* The two are always at different places in the program, as with RKS_STAGGERED. */
    bool is_staggered;
    /* The causer is charged for all that it did meanwhile, and not compared with the waiter. */
    bool one_sided;
    /* The waiter has handed its work on, so that its time is no loss. */
    bool is_free;
} rks_wait_state;

extern const rks_wait_state rks_wait_states[RKS_WAIT_KINDS];

#endif
