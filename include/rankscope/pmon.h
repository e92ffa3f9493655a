/* The records and metadata of ATLAS PerfMon files: a .pmon.gz tarball, or its members alone.
 * Damage is reported through the context's warnings, and what is sound is still delivered. */
#ifndef RANKSCOPE_PMON_H
#define RANKSCOPE_PMON_H

#include <rankscope/core.h>

/* The values of a span, in the stream's order and units. */
typedef enum rks_pmon_field {
    RKS_PMON_USER,   /* ms of CPU */
    RKS_PMON_SYSTEM, /* ms of CPU */
    RKS_PMON_WALL,   /* ms */
    RKS_PMON_CLOCK,  /* ms of CPU, with a fraction */
    RKS_PMON_VMEM,   /* KiB */
    RKS_PMON_RSS,    /* KiB */
    RKS_PMON_MALLOC, /* KiB ever requested */
    RKS_PMON_ALLOCATIONS,
    RKS_PMON_FREES,
    RKS_PMON_FIELDS,
} rks_pmon_field;

/* User, system, wall and clock microseconds of reading, of ROOT's share of that, and of writing. */
enum { RKS_PMON_IO_FIELDS = 12 };

typedef enum rks_pmon_phase {
    RKS_PMON_INITIALISE,
    RKS_PMON_EVENT,
    RKS_PMON_FINALISE,
    RKS_PMON_OUTSIDE, /* in none of those, as between two events */
} rks_pmon_phase;

typedef enum rks_pmon_record_type {
    RKS_PMON_START,
    RKS_PMON_STOP,       /* its four times are durations; the rest are current values */
    RKS_PMON_UNFINISHED, /* ends a span that has no stop; it has no values */
    RKS_PMON_IO,
} rks_pmon_record_type;

/* Most spans have both roles. The monitor's own are only rows; finalisation's root only a node. */
typedef enum rks_pmon_role {
    RKS_PMON_ROW = 1 << 0,  /* has a start record in the stream */
    RKS_PMON_NODE = 1 << 1, /* belongs to the call graph, where spans nest strictly */
} rks_pmon_role;

typedef struct rks_pmon_record {
    const char *step; /* both texts last as long as the reading */
    const char *name;
    uint64_t span;  /* counts from 0 in order of start; every span ends exactly once */
    uint32_t label; /* the same for records of one step and name */
    uint8_t type;   /* rks_pmon_record_type */
    uint8_t roles;  /* rks_pmon_role bits */
    uint8_t phase;  /* rks_pmon_phase */
    double values[RKS_PMON_IO_FIELDS];
} rks_pmon_record;

/* Listeners return false to end the reading with RKS_ERR_CANCELLED. */
typedef bool rks_pmon_records_fn(void *user, const rks_pmon_record *records, size_t count);
typedef bool rks_pmon_entry_fn(void *user, const char *key, const void *pickle, size_t size);

/* Delivers the stream's records in order, in batches. A tarball without a stream has none. */
RKS_API RKS_NODISCARD rks_status rks_pmon_read_stream(rks_context *ctx, const char *path,
                                                      rks_pmon_records_fn *listener, void *user,
                                                      rks_error *err);

/* Delivers the metadata's entries whose values are Python pickles of data alone, and warns of
 * others. */
RKS_API RKS_NODISCARD rks_status rks_pmon_read_metadata(rks_context *ctx, const char *path,
                                                        rks_pmon_entry_fn *listener, void *user,
                                                        rks_error *err);

#endif
