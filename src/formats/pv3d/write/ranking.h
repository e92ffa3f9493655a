/* Percentiles of 8 bits, as the format defines them. */
#ifndef RKS_FORMATS_PV3D_WRITE_RANKING_H
#define RKS_FORMATS_PV3D_WRITE_RANKING_H

#include <rankscope/core.h>

/* Of the item at `position` in a sorted pool. `last` is the pool's last position. */
static inline uint8_t rks_v3_percentile(uint64_t position, double last)
{
    /* These very operations decide the ties. Adding 2^52 rounds half to even. */
    double scaled = (double)(int64_t)position / last * 100.0 * 2.55;
    return last > 0 ? (uint8_t)(int64_t)(scaled + 0x1p52) : UINT8_MAX;
}

enum { RKS_V3_MOST_DIGIT_BITS = 13 };

/* One thread's means to rank short lists. */
typedef struct rks_v3_ranker {
    size_t table_size;
    uint8_t *table; /* the percentile of each position, for lists of that size */
    uint32_t *order[2];
    uint32_t *digits;
    uint32_t counts[1 << RKS_V3_MOST_DIGIT_BITS];
} rks_v3_ranker;

/* For lists of up to `most` keys. NULL if memory is short. Release it with free(). */
rks_v3_ranker *rks_v3_ranker_open(size_t most);

/* Sets each key's percentile among all; equal keys rank in their order. It overwrites the keys,
 * which are signed and less than 2^63 apart. */
void rks_v3_rank_keys(rks_v3_ranker *ranker, uint64_t *keys, size_t count, uint8_t *percentiles);

#endif
