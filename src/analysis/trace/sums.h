/* Figures by location and call path, of which there can be too many for a table. Each worker adds
 * to a small cache, and what drops out of it goes through a shuffle to process 0. */
#ifndef RKS_ANALYSIS_TRACE_SUMS_H
#define RKS_ANALYSIS_TRACE_SUMS_H

#include "base/shuffle.h"

typedef enum rks_measure {
    RKS_SUM_BUSY = 1, /* time in a path during the work, without waiting */
    RKS_SUM_WAITING,  /* in a path; the detail is the kind */
    RKS_SUM_UNTOLD,   /* likewise, for time in which there may have been such waiting */
    RKS_SUM_CRITICAL, /* of a path; the detail is whether it lies outside the work */
    RKS_SUM_COST,     /* of a path; the detail is the blame */
    RKS_SUM_TRAFFIC,  /* bytes from a rank, on the main thread of their receiver */
    RKS_SUM_FILE,     /* time on a file; the detail is an OTF2_IoOperationMode */
    /* gpu_sums.c and gauges.c take these. */
    RKS_SUM_DEVICE,       /* of a GPU's number; the detail is an rks_device_figure */
    RKS_SUM_GPU_IDLE,     /* while the host is in a path; the detail is an rks_idle_reason */
    RKS_SUM_GPU_GAPS,     /* of all gaps with that reason, or with the subject 1 of the longest */
    RKS_SUM_GPU_WORK,     /* kernels or copies of a path */
    RKS_SUM_GPU_LAUNCHED, /* those launched from a path */
    RKS_SUM_STEP,         /* of a step's number; the detail is an rks_step_figure */
    RKS_SUM_GAUGE,        /* of a metric member */
} rks_measure;

/* All words. */
typedef struct rks_sum {
    uint64_t measure; /* 0 in a free slot */
    uint64_t subject; /* a path, a rank or a file */
    uint64_t detail;
    uint64_t amount;
    union {
        uint64_t direct; /* of a cost */
        uint64_t transfers;
    };
    union {
        uint64_t idle; /* beside a cost */
        uint64_t bytes;
    };
} rks_sum;

enum { RKS_SUM_SLOTS = 4096 };

/* Starts as {0}, with its first two members set. */
typedef struct rks_sums {
    rks_shuffle *shuffle;
    unsigned worker;
    struct rks_sum_slot {
        uint64_t key;
        uint32_t location;
        rks_sum sum;
    } slots[RKS_SUM_SLOTS];
} rks_sums;

/* For rks_sum_for(), when its first choice of a slot holds something else. */
rks_sum *rks_sums_miss(rks_sums *sums, size_t first, uint32_t location, uint64_t key);
void rks_sums_flush(rks_sums *sums);

/* The sum to add to. It is valid until the next call. */
static inline rks_sum *rks_sum_for(rks_sums *sums, uint32_t location, rks_measure measure,
                                   uint32_t subject, uint8_t detail)
{
    uint32_t kind = (uint32_t)measure << 8 | detail;
    uint64_t key = (uint64_t)kind << 32 | subject;
    size_t first = (subject + 331 * kind) % RKS_SUM_SLOTS;
    struct rks_sum_slot *slot = &sums->slots[first];
    if (slot->key == key && slot->location == location) return &slot->sum;
    return rks_sums_miss(sums, first, location, key);
}

typedef rks_status rks_sum_fn(void *user, uint32_t location, const rks_sum *sum, rks_error *err);

/* Hands out each whole sum of a sealed shuffle once, by location, measure, subject and detail. */
rks_status rks_sums_read(rks_shuffle *shuffle, rks_sum_fn *take, void *user, rks_error *err);

#endif
