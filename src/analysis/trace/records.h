/* The records that pass between the steps of a study. They are made of words, and a shuffle
 * sorts them by the first three. */
#ifndef RKS_ANALYSIS_TRACE_RECORDS_H
#define RKS_ANALYSIS_TRACE_RECORDS_H

#include "base/shuffle.h"

#define RKS_WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))
#define RKS_PUT(shuffle, worker, bucket, record)                                                   \
    rks_shuffle_put(shuffle, worker, bucket, (const uint64_t *)(record), RKS_WORDS_OF(*(record)))
/* The fields of what a shuffle is reading. They change with each rks_shuffle_next(). */
#define RKS_RECORD(type, shuffled) ((const type *)(shuffled)->words)

/* What is known of a wait beside its kind. */
typedef enum rks_wait_flag {
    /* The trace has no record of whom it waited for; that follows from the order of the calls. */
    RKS_INFERRED = 1 << 0,
    /* All members of a group waited for the last. */
    RKS_COUPLED = 1 << 1,
    /* No wait at all, but time in which there may have been one. */
    RKS_UNTOLD = 1 << 2,
    /* The call takes its messages in any order. */
    RKS_ANY_ORDER = 1 << 3,
    /* No wait at all, but a message that was there while an earlier call received. */
    RKS_OVERTAKEN = 1 << 4,
    /* The waiter has done work that its causer still has before it, or the other way round. */
    RKS_STAGGERED = 1 << 5,
    /* An overtaken message that could not have been taken sooner, since its receiver sent first. */
    RKS_NEXT_STEP = 1 << 6,
} rks_wait_flag;

/* By waiting location: a reason for which a call may have waited. */
typedef struct rks_candidate {
    uint64_t begin;
    uint64_t precedence;
    uint64_t causer; /* plus 1 */
    uint64_t length;
    uint64_t kind : 8;
    uint64_t flags : 56;
    uint64_t since; /* as in rks_found_wait, folded as a difference from `begin` */
} rks_candidate;

/* Contacts of one moment are taken in this order. */
typedef enum rks_contact_role {
    RKS_CONTACT_WAITED,
    RKS_CONTACT_CAUSED,
    RKS_CONTACT_RANKS,   /* all members of a communicator are in step */
    RKS_CONTACT_THREADS, /* those of a team */
    RKS_CONTACT_OPENS,   /* from here on it holds the peer up, in a one-sided wait */
} rks_contact_role;

/* By location: a moment at which it is in step with others. */
typedef struct rks_contact {
    uint64_t time; /* the beginning of the wait for the one who waited, its end for the causer */
    uint64_t role;
    uint64_t peer;     /* a location or a communicator, plus 1 */
    uint64_t kind : 8; /* this and the rest only in the first two roles */
    uint64_t flags : 56;
    uint64_t length;
} rks_contact;

/* On process 0, latest first: a wait, and how it is explained. Buckets are ranges of time. */
typedef struct rks_traced_wait {
    uint64_t age; /* from its end to the end of the run */
    uint64_t waiter;
    uint64_t causer;
    uint64_t length;
    uint64_t kind;
    uint64_t number;        /* among the waiter's waits */
    uint64_t by_work;       /* the part of `length` that the causer's extra work explains */
    uint64_t by_waits;      /* the part that its own waiting explains */
    uint64_t excess;        /* the sum of its excesses, which share the first part */
    uint64_t inherit_first; /* the numbers of its own waits, which share the second */
    uint64_t inherit_count;
    uint64_t inherited; /* their length */
    uint64_t suspect;   /* how long before the end the stay with most excess began; 0 for none */
} rks_traced_wait;

/* By causer, a list about one wait starts with this. The next record may go on with the list. */
typedef struct rks_wait_key {
    uint64_t end;
    uint64_t waiter;
    uint64_t unused;
} rks_wait_key;

/* An item of such a list: a call path in which the causer spent more time than the waiter. */
typedef struct rks_excess {
    uint64_t blame : 4;
    uint64_t path : 60;
    uint64_t ticks;
    uint64_t suspect; /* as above; 0 if the excess is spread over much of the run */
    uint64_t stay;    /* the suspect's length */
} rks_excess;

/* By causer: what each tick of a wait's excesses costs, as the bits of doubles. */
typedef struct rks_verdict {
    rks_wait_key key;
    uint64_t direct; /* in that wait itself */
    uint64_t passed; /* in the waits that followed from it */
    uint64_t idle;   /* in idle threads */
} rks_verdict;

/* By location: a piece of the critical path. */
typedef struct rks_piece_of_path {
    uint64_t begin;
    uint64_t length;
    uint64_t unused;
} rks_piece_of_path;

/* By waiting location, for the overlay: a wait with the place to look for its cause. */
typedef struct rks_link {
    uint64_t end;
    uint64_t length;
    uint64_t kind;
    uint64_t causer; /* plus 1 */
    uint64_t cause_time;
} rks_link;

#endif
