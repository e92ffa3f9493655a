/* One row's events, packed into chunks of a store. Tiles hold a moment of many rows while readers
 * want all of one row, so a band is turned over once, into spools. */
#ifndef RKS_FORMATS_PV3D_EXT_SPOOL_H
#define RKS_FORMATS_PV3D_EXT_SPOOL_H

#include "base/store.h"
#include "trace/source.h"

typedef RKS_ARRAY(uint8_t) rks_ext_bytes;

typedef struct rks_ext_chunk {
    rks_place place;
    size_t size;
} rks_ext_chunk;

/* Starts as {0}. */
typedef struct rks_ext_spool {
    RKS_ARRAY(rks_ext_chunk) chunks;
    rks_ext_bytes pending;
    size_t pending_events;
    uint64_t time;
} rks_ext_spool;

rks_status rks_ext_spool_add(rks_ext_spool *spool, rks_store *store, const rks_events *events,
                             rks_error *err);
rks_status rks_ext_spool_finish(rks_ext_spool *spool, rks_store *store, rks_error *err);
void rks_ext_spool_release(rks_ext_spool *spool);

/* Adds a chunk's events, which are at most one batch, to `events`. */
rks_status rks_ext_spool_read(const rks_store *store, const rks_ext_chunk *chunk,
                              rks_ext_bytes *scratch, rks_events *events, rks_error *err);

#endif
