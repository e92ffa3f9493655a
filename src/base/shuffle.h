/* Brings records to their buckets and sorts them there, across threads and the processes of a
 * team, spilling what does not fit in memory.
 *
 * A record is a list of words; small values take less room. Records come back ordered by bucket,
 * then by their first three words. Equal ones from one worker keep their order. */
#ifndef RKS_BASE_SHUFFLE_H
#define RKS_BASE_SHUFFLE_H

#include "base/budget.h"
#include "base/packed.h"

enum { RKS_SHUFFLE_KEY = 3, RKS_SHUFFLE_WORDS = RKS_PACKED_WORDS - 1 };

typedef struct rks_shuffle rks_shuffle;

/* Process p reads the buckets of its rks_team_share(). `memory` covers buffers and records. */
rks_status rks_shuffle_open(rks_context *ctx, uint32_t buckets, uint64_t memory, rks_shuffle **out,
                            rks_error *err);
/* The same, but process 0 reads them all: with worker 0, or by rks_shuffle_read_in_order(). */
rks_status rks_shuffle_open_gathered(rks_context *ctx, uint32_t buckets, uint64_t memory,
                                     rks_shuffle **out, rks_error *err);
void rks_shuffle_close(rks_shuffle *shuffle);

/* Adds RKS_SHUFFLE_KEY to RKS_SHUFFLE_WORDS words. A failure is kept for rks_shuffle_seal(). */
void rks_shuffle_put(rks_shuffle *shuffle, unsigned worker, uint32_t bucket, const uint64_t *words,
                     size_t count);
/* Ends the writing. A team step. */
rks_status rks_shuffle_seal(rks_shuffle *shuffle, rks_error *err);

/* This process's buckets are read in parts, which make good parallel tasks. Shuffles with the
 * same number of buckets have the same parts. */
size_t rks_shuffle_parts(const rks_shuffle *shuffle);
/* Part n has the buckets from start(n) up to start(n + 1). */
uint32_t rks_shuffle_part_start(const rks_shuffle *shuffle, size_t part);

#define RKS_SHUFFLE_END UINT32_MAX

typedef struct rks_shuffled {
    uint32_t bucket; /* RKS_SHUFFLE_END after the last record, or after a failure */
    uint32_t count;
    uint64_t words[RKS_SHUFFLE_WORDS];
} rks_shuffled;

/* The first record of a part. A worker reads one part of a shuffle at a time. */
rks_shuffled *rks_shuffle_read(rks_shuffle *shuffle, unsigned worker, size_t part);
/* Replaces the record with the next one. */
void rks_shuffle_next(rks_shuffled *record);
/* Whether all that was read so far is sound. */
rks_status rks_shuffle_check(const rks_shuffled *record, rks_error *err);

/* Takes the records of a part, from the first one on. */
typedef rks_status rks_part_fn(void *user, rks_shuffled *first, rks_error *err);
/* Hands out all parts in order, one at a time, though not always on the caller's thread. */
rks_status rks_shuffle_read_in_order(rks_shuffle *shuffle, rks_part_fn *take, void *user,
                                     rks_error *err);

#endif
