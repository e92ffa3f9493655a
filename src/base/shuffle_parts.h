/* What the writing and the reading half of a shuffle share. */
#ifndef RKS_BASE_SHUFFLE_PARTS_H
#define RKS_BASE_SHUFFLE_PARTS_H

#include "base/array.h"
#include "base/budget.h"
#include "base/shuffle.h"
#include "base/store.h"
#include <pthread.h>

/* Packed records whose head is their bucket, followed by RKS_PACKED_SLACK readable bytes. */
typedef struct rks_piece {
    rks_place place;
    uint32_t size;
    uint32_t records;
} rks_piece;

typedef RKS_ARRAY(rks_piece) rks_pieces;

struct rks_shuffle {
    rks_context *ctx;
    rks_store *store;
    rks_reservation buffers;
    unsigned workers;
    size_t buffer_size;  /* of one writer */
    uint64_t sort_limit; /* of one reader */

    size_t part_count; /* of all processes */
    uint32_t *part_starts;
    uint32_t *part_of_bucket;
    size_t *first_part_of_process;
    size_t first_part; /* this process's */
    size_t own_parts;

    pthread_mutex_t lock;
    rks_pieces *pieces; /* per part */
    struct rks_shuffle_writer *writers;
    struct rks_shuffle_reader **readers;
};

/* In rks_shuffle_read_in_order(), one sorts a part while the other hands out the part before. */
static inline unsigned rks_shuffle_turn_takers(const rks_shuffle *shuffle)
{
    return RKS_MIN(shuffle->workers, 2U);
}

rks_status rks_shuffle_readers_open(rks_shuffle *shuffle, rks_error *err);
void rks_shuffle_readers_close(rks_shuffle *shuffle);

#endif
