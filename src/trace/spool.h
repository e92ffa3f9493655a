/* Events that are kept to be read again, for inputs that cannot be read one location at a time.
 * A spool holds one location's events, packed into chunks of a store. Several threads may each
 * fill spools of their own in the same store. */
#ifndef RKS_TRACE_SPOOL_H
#define RKS_TRACE_SPOOL_H

#include "base/store.h"
#include "trace/source.h"

typedef RKS_ARRAY(uint8_t) rks_spool_bytes;

typedef struct rks_spool_chunk {
    rks_place place;
    size_t size;
} rks_spool_chunk;

/* Starts as {0}. Until it is finished it holds up to 64 KiB. */
typedef struct rks_spool {
    RKS_ARRAY(rks_spool_chunk) chunks;
    uint64_t events;
    rks_spool_bytes pending;
    size_t pending_events;
    uint64_t time;
} rks_spool;

/* Adds one event, which must keep the promises of rks_batch. Enter and Leave have their region as
 * their one field. The `event` of each attribute is ignored. */
rks_status rks_spool_put(rks_spool *spool, rks_store *store, rks_event_kind kind, uint64_t time,
                         const uint64_t *fields, const rks_attribute_value *attributes,
                         size_t attribute_count, rks_error *err);
rks_status rks_spool_add(rks_spool *spool, rks_store *store, const rks_events *events,
                         rks_error *err);
/* Stores what is pending. More may be added afterwards. */
rks_status rks_spool_finish(rks_spool *spool, rks_store *store, rks_error *err);
/* Moves the events of `from` to the end of `to`. Both are finished. False if memory is short. */
RKS_NODISCARD bool rks_spool_append(rks_spool *to, rks_spool *from);
void rks_spool_release(rks_spool *spool);

/* Reads one spool after another. Starts as {0}; the owner frees `scratch.items`. */
typedef struct rks_spool_reader {
    const rks_spool *spool;
    size_t next_chunk;
    rks_spool_bytes scratch;
} rks_spool_reader;

/* As `next` of rks_source. */
rks_status rks_spool_read(rks_spool_reader *reader, const rks_store *store, rks_events *events,
                          rks_error *err);

/* A whole trace being collected: one spool for each location. Starts as {0}. */
typedef struct rks_spools {
    rks_store *store;
    RKS_ARRAY(rks_spool) by_location;
} rks_spools;

rks_status rks_spools_open(rks_context *ctx, rks_spools *spools, rks_error *err);
void rks_spools_release(rks_spools *spools);
/* Finishes the spools and makes them a trace, as rks_trace_create() does. It takes over `defs` and
 * what `spools` holds, also on failure. */
rks_status rks_spools_into_trace(rks_context *ctx, const char *name, rks_defs *defs,
                                 rks_spools *spools, rks_trace **out, rks_error *err);

#endif
