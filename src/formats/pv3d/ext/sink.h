/* Takes finished tiles from any thread and process, and lays them out in an order of their own, so
 * that the file does not depend on who made which. */
#ifndef RKS_FORMATS_PV3D_EXT_SINK_H
#define RKS_FORMATS_PV3D_EXT_SINK_H

#include "base/output.h"
#include "base/store.h"
#include "formats/pv3d/ext/encode.h"
#include <pthread.h>

/* Layers are laid out in this order. */
typedef enum rks_ext_layer {
    RKS_EXT_EVENTS,
    RKS_EXT_CALLS,
    RKS_EXT_CONTEXT,
    RKS_EXT_SAMPLES,
    RKS_EXT_SERIES,
    RKS_EXT_MESSAGES,
    RKS_EXT_UNMATCHED,
    RKS_EXT_FLOWS,
    RKS_EXT_PYRAMID,
    RKS_EXT_OVERVIEW,
    RKS_EXT_USAGE,
    RKS_EXT_ORDINALS,
    RKS_EXT_ITERATIONS,
    RKS_EXT_REGION_QUANTILES,
    RKS_EXT_CHECKPOINTS,
    RKS_EXT_STRINGS,
    RKS_EXT_ROW_NAMES,
    RKS_EXT_ROWS,
    RKS_EXT_NODES,
    RKS_EXT_REGIONS,
    RKS_EXT_COUNTERS,
    RKS_EXT_METRICS,
    RKS_EXT_ATTRIBUTES,
    RKS_EXT_COMMUNICATORS,
    RKS_EXT_TOPOLOGIES,
    RKS_EXT_DEFINITIONS,
    RKS_EXT_LAYER_LIMIT,
} rks_ext_layer;

/* A level of a layer, as one number that sorts by layer, then row shift, then time shift. */
static inline uint32_t rks_ext_level(unsigned layer, unsigned row_shift, unsigned time_shift)
{
    return layer << 16 | row_shift << 8 | time_shift;
}

typedef struct rks_ext_entry {
    rks_ext_box box;
    uint64_t order;  /* unique within the level */
    uint64_t weight; /* the maker's own: the steps of a `calls` tile */
    uint64_t offset; /* in the store until the flush, then in the file */
    uint32_t level;
    uint32_t size;
} rks_ext_entry;

typedef struct rks_ext_sink {
    rks_context *ctx;
    rks_output *output;
    uint64_t end; /* of the file so far */
    /* All flushed tiles of the team. Those of one flush are sorted by level and order. */
    RKS_ARRAY(rks_ext_entry) placed;
    RKS_ARRAY(rks_ext_entry) waiting;
    rks_store *store;
    pthread_mutex_t lock;
} rks_ext_sink;

rks_status rks_ext_sink_open(rks_ext_sink *sink, rks_context *ctx, rks_output *output,
                             uint64_t offset, rks_error *err);
void rks_ext_sink_close(rks_ext_sink *sink);

/* Seals the table and keeps it for the next flush. Safe from any thread. */
rks_status rks_ext_sink_put(rks_ext_sink *sink, rks_ext_table *table, rks_ext_entry entry,
                            rks_error *err);
/* A page of a list. */
rks_status rks_ext_sink_page(rks_ext_sink *sink, rks_ext_table *table, unsigned layer, size_t first,
                             size_t count, rks_error *err);
/* Forgets the waiting tiles of a level. */
void rks_ext_sink_drop(rks_ext_sink *sink, uint32_t level);
/* Writes what waits. A team step, after which every process can read those tiles from the file. */
rks_status rks_ext_sink_flush(rks_ext_sink *sink, rks_error *err);

/* Sorts by level and order. */
void rks_ext_sort_entries(rks_ext_entry *entries, size_t count);
/* NULL if the sorted `entries` have no such tile. */
const rks_ext_entry *rks_ext_find_entry(const rks_ext_entry *entries, size_t count, uint32_t level,
                                        uint64_t order);

#endif
