/* The mapped file through which a traced process hands its events to `record`.
 *
 * It is sparse: a header and four regions at fixed places, of which only the used part is claimed.
 * Except in MPI_Abort, the process never waits for `record`, which in turn trusts nothing in here:
 * a program may write over any of it. Times count from the header's origin. Both sides are of one
 * build. */
#ifndef RKS_RECORD_LIVE_TRACE_H
#define RKS_RECORD_LIVE_TRACE_H

#include "record/raw_trace.h"
#include "record/stacks/stacks.h"

#define RKS_LIVE_MAGIC "RKSLIVE1"
#define RKS_LIVE_SUFFIX ".live"
/* The most memory that a process may fill with events that `record` has not taken yet. */
#define RKS_ENV_TRACE_MEMORY "RANKSCOPE_TRACE_MEMORY"
#define RKS_MOST_TRACE_MEMORY (INT64_C(64) << 30)

enum {
    RKS_CHUNK_EVENTS = 1024,
    RKS_THREAD_SAMPLES = 512,
    RKS_DEFINITION_UNIT = 8,
    RKS_SAMPLE_PERIOD_NS = 4000000,
};

typedef enum rks_region_name {
    RKS_REGION_THREADS,
    RKS_REGION_PATHS,
    RKS_REGION_DEFINITIONS,
    RKS_REGION_CHUNKS,
    RKS_LIVE_REGIONS
} rks_region_name;

/* An array, numbered from 1, that only grows. */
typedef struct rks_live_region {
    uint64_t offset;
    uint32_t item_size;
    uint32_t capacity;
    uint32_t used;
    uint32_t claimed;
} rks_live_region;

typedef struct rks_live_header {
    char magic[8];
    uint64_t size;
    uint64_t address; /* of this header in the process */
    uint64_t tracer_address;
    int64_t origin; /* on CLOCK_MONOTONIC */
    rks_raw_process process;
    rks_python python;
    uint32_t unloads; /* calls of dlclose() */
    uint32_t aborts;  /* set in MPI_Abort, and cleared when `record` has stored that */
    rks_live_region regions[RKS_LIVE_REGIONS];
    /* A stack that `record` pushes to. The upper half counts changes. */
    _Alignas(64) uint64_t free_chunks;
    uint32_t chunks_in_use;
} rks_live_header;

typedef struct rks_live_path {
    rks_raw_path path; /* its module is the number of a definition */
    uint32_t same_hash;
} rks_live_path;

typedef enum rks_live_subject { RKS_LIVE_MODULE = 1, RKS_LIVE_OBJECT } rks_live_subject;

/* Takes several units. Its runs of ranks follow it, and then two texts with NULs: a module's file
 * and name, or an empty one and an object's name. */
typedef struct rks_live_definition {
    uint16_t subject;
    uint16_t kind;
    uint32_t size;
    uint64_t key;
    uint32_t parent;
    uint32_t local_runs;
    uint32_t remote_runs;
} rks_live_definition;

/* A thread's calls are a list of chunks. It writes to the last alone. */
typedef struct rks_live_chunk {
    /* The low half counts the events that are final. Those from there up to the high half are of
     * the open call. */
    uint32_t progress;
    uint32_t next;
    /* While no chunk is free, a thread sums its events in one from a reserve, as totals.h does. */
    uint64_t gap_start;
    uint64_t gap_end;
    rks_raw_event events[RKS_CHUNK_EVENTS];
} rks_live_chunk;

typedef struct rks_live_sample {
    uint64_t time;
    uint32_t path;
    uint32_t periods;
} rks_live_sample;

typedef enum rks_live_use {
    RKS_THREAD_STARTING,
    RKS_THREAD_RUNNING,
    RKS_THREAD_ENDED,
    RKS_THREAD_FREE, /* `record` has taken all that it had */
} rks_live_use;

typedef struct rks_live_thread {
    _Alignas(64) uint32_t use;
    int32_t tid;
    uint64_t start;
    uint64_t end;
    uint64_t python_state;
    int32_t timer; /* -1 if there is none */
    uint32_t first_chunk;
    uint32_t gap_chunk; /* while it has a gap */
    uint32_t team_path; /* what its paths continue */
    /* It is not sampled in a recorded call, whose frame this is, nor while it waits for a team. */
    uint64_t call_frame;
    bool idle;
    uint32_t samples_written;
    _Alignas(64) uint32_t samples_read;
    rks_live_sample samples[RKS_THREAD_SAMPLES];
} rks_live_thread;

#endif
