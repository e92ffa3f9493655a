/* The trees that rank durations within their region, and gaps among all gaps, without sorting.
 *
 * Each pool gets a tree of histograms. A pass counts the values in the newest buckets; a bucket in
 * which the percentile changes is split for the next pass, unless all its values are equal. Then
 * every bucket knows its first position, and a last pass hands out positions in order of rank, as
 * a counting sort does. Each thread takes a fixed part of the chunks and has its own counts. */
#ifndef RKS_FORMATS_PV3D_WRITE_FOREST_H
#define RKS_FORMATS_PV3D_WRITE_FOREST_H

#include "formats/pv3d/write/ranking.h"
#include "formats/pv3d/write/scratch.h"

/* The node and bucket of what a pass does not count. */
enum { OUTSIDE = 0 };

/* In a root, `low` is a key and `shift` the digits of its keys. */
struct node {
    uint64_t low;
    uint32_t first_bucket;
    uint32_t shift;
};

/* One pool's. */
struct tree {
    struct node root;
    double last;     /* position */
    unsigned height; /* 0 outside the batch of pools that is being ranked */
};

static inline uint32_t bucket_in(const struct node *node, uint64_t value)
{
    return node->first_bucket + (uint32_t)((value - node->low) >> node->shift);
}

/* What a node needs only until its buckets are counted. */
struct new_node {
    uint64_t count, position, width; /* its values are `low` to `low + width` */
    uint64_t buckets;
    size_t pool;
};

struct leftover {
    uint64_t value;
    uint32_t bucket;
    uint32_t index; /* in its part of `reached` */
};

typedef RKS_ARRAY(struct leftover) leftovers;

struct forest {
    rks_v3_job *job;
    rks_v3_scratch *scratches;
    struct descent *descents;
    unsigned parts;
    size_t *part_starts;
    uint64_t capacity; /* in buckets; deep trees may pass it */
    size_t gap_pool;
    struct tree *trees;
    /* Per part, once they are few: the values in the newest nodes. Counting then needs no chunks.
     */
    leftovers *leftovers;
    bool keeps_leftovers, has_leftovers;
    RKS_ARRAY(struct node) nodes;
    RKS_ARRAY(struct new_node) new_nodes; /* of the last nodes */
    RKS_ARRAY(uint32_t) children;         /* per bucket, its node or 0 */
    uint64_t **counts; /* per part and bucket: values, and later the next position */
    /* If memory allows, the bucket that each value has reached, so that no pass starts again at the
     * roots: per part, each chunk's durations and then its gaps. Otherwise NULL. */
    uint32_t **reached;
    size_t reached_size; /* of all parts, in bytes */
    size_t first_new_bucket;
    unsigned depth; /* of the newest nodes */
    bool is_last_pass;
};

/* A root's buckets grow with the distance from 0, as floating-point numbers with `digits` binary
 * digits do: a few very long calls must not crowd all others into one bucket. */
static inline int64_t root_key(int64_t value, unsigned digits)
{
    int64_t sign = value >> 63;
    uint64_t size = (uint64_t)(value ^ sign);
    unsigned shift = 63U - (unsigned)__builtin_clzll(size >> (digits - 1) | 1);
    return (int64_t)(((uint64_t)shift << (digits - 1)) + (size >> shift)) ^ sign;
}

/* The durations or the gaps of one chunk, on their way down the trees. */
struct descent {
    const uint64_t *pools; /* per value; NULL for gaps */
    size_t count;
    uint64_t values[RKS_V3_MOST_ROWS];
    uint32_t *buckets; /* per value: in `reached`, or else `own_buckets` */
    uint32_t own_buckets[RKS_V3_MOST_ROWS];
    uint16_t listed[RKS_V3_MOST_ROWS];
    uint32_t nodes[RKS_V3_MOST_ROWS]; /* per listed value */
};

/* One pass over this process's `calls`: it counts, or in the last pass writes the percentiles. */
rks_status rks_v3_visit_forest(struct forest *forest, uint64_t calls, rks_error *err);

/* Does the work of the regions' trees by sorting. A team step. */
rks_status rks_v3_sort_regions(rks_v3_job *job, rks_v3_scratch *scratches, rks_error *err);

#endif
