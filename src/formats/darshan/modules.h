/* What each module's records hold. Reading, writing, folding and printing all follow this table. */
#ifndef RKS_FORMATS_DARSHAN_MODULES_H
#define RKS_FORMATS_DARSHAN_MODULES_H

#include "formats/darshan/counters.h"
#include <rankscope/darshan.h>

enum { RKS_DARSHAN_MODULE_COUNT = RKS_DARSHAN_DAOS + 1 };

/* How a counter of several records becomes one. */
typedef enum rks_darshan_rule {
    RKS_RULE_SUM,
    RKS_RULE_FLOOR, /* a sum that never falls below -1 */
    RKS_RULE_FIRST,
    RKS_RULE_LAST,
    RKS_RULE_MAX,
    RKS_RULE_EARLIEST, /* the smallest value above 0 */
    RKS_RULE_ANY,
    RKS_RULE_UNKNOWN, /* -1 */
    RKS_RULE_ZERO,    /* a sum that Darshan's totals leave at 0 */
    RKS_RULE_LINKED,  /* decided together with others: see rks_darshan_roles */
} rks_darshan_rule;

typedef struct rks_darshan_counter {
    const char *name;
    uint8_t name_length;
    uint8_t rule;
    uint8_t since; /* the first module version that stores it */
} rks_darshan_counter;

/* Where a module that moves data keeps the counters that all such modules have. -1: it has none. */
typedef struct rks_darshan_roles {
    /* In `ints`. */
    int bytes_read, bytes_written;
    int max_byte_read; /* then the highest byte written */
    int size_bins;     /* ten for reads, then ten for writes */
    int max_time_size; /* of the slowest read, then of the slowest write */
    int top_accesses;  /* four values of `top_width` cells, then four counts */
    int top_strides;
    int top_width;
    int fastest_rank; /* then its bytes, the slowest rank and its bytes */
    /* In `floats`. */
    int read_time, write_time, meta_time;
    int max_time;     /* of a read, then of a write */
    int fastest_time; /* then the slowest rank's */
    int variance;     /* of time, then of bytes */
} rks_darshan_roles;

typedef enum rks_darshan_shape {
    RKS_SHAPE_COUNTERS,
    RKS_SHAPE_LUSTRE,
    RKS_SHAPE_DXT,
    RKS_SHAPE_HEATMAP,
    RKS_SHAPE_AUTOPERF, /* a header, then counters */
} rks_darshan_shape;

typedef struct rks_darshan_layout {
    const char *name;
    uint32_t version; /* the newest */
    rks_darshan_shape shape;
    const rks_darshan_counter *ints, *floats;
    size_t int_count, float_count;
    const rks_darshan_roles *roles; /* NULL if it moves no data */
    bool accumulates;
    /* What is stored around the counters, in this order. */
    uint32_t file_id_since; /* 0: never */
    size_t list_before;     /* cells */
    size_t identity_bytes;  /* after: pool, container, object id */
    size_t host_bytes;
    /* AutoPerf's first record. */
    size_t header_ints, header_floats;
} rks_darshan_layout;

extern const rks_darshan_layout rks_darshan_layouts[RKS_DARSHAN_MODULE_COUNT];

/* For a number from outside: the NULL module stands for any unknown one. */
const rks_darshan_layout *rks_darshan_layout_of(rks_darshan_module module);

/* Counters of a damaged log may be anything, so their sums wrap instead of overflowing. */
static inline int64_t rks_darshan_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

#endif
