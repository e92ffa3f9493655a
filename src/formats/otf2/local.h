/* A location's own definitions: how its ids and its clock translate to the trace's. */
#ifndef RKS_FORMATS_OTF2_LOCAL_H
#define RKS_FORMATS_OTF2_LOCAL_H

#include "formats/otf2/chunks.h"
#include "trace/defs.h"

typedef struct rks_id_pair {
    uint64_t local;
    uint64_t global;
} rks_id_pair;

typedef struct rks_clock_offset {
    uint64_t time;
    int64_t offset;
} rks_clock_offset;

/* Starts as {0} and serves one location after another. */
typedef struct rks_local {
    RKS_ARRAY(rks_id_pair) pairs;
    struct rks_id_table {
        size_t first; /* in `pairs`, which ascend by local id */
        size_t count;
    } tables[OTF2_MAPPING_MAX];
    RKS_ARRAY(rks_clock_offset) offsets;
    size_t interval; /* where the last time was */
    uint64_t latest; /* the last corrected time */
} rks_local;

/* Reads a file that was just opened, as far as it is sound. False if memory is short. */
RKS_NODISCARD bool rks_local_read(rks_local *local, rks_chunks *file);
void rks_local_release(rks_local *local);

/* The index of the definition that the location calls `id`, or RKS_NONE. */
uint32_t rks_local_index(const rks_local *local, const rks_defs *defs, rks_type space, uint64_t id);

/* Corrects the location's next times, which ascend. */
void rks_local_correct_times(rks_local *local, uint64_t *times, size_t count);
uint64_t rks_local_correct_time(const rks_local *local, uint64_t time);

#endif
