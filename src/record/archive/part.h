/* A part is one process's share of the archive: a folder with an OTF2 event file for each thread,
 * and a summary. The events use the numbers of the process's own definitions. Parts last only until
 * the archive is finished, and can be made again from the raw trace. */
#ifndef RKS_RECORD_ARCHIVE_PART_H
#define RKS_RECORD_ARCHIVE_PART_H

#include "record/archive/channels.h"
#include "record/raw_trace.h"
#include "trace/defs.h"

enum { RKS_PART_TICKS_PER_SECOND = 1000000000 };

/* The path of an event file, from the part's folder and the thread. */
#define RKS_PART_EVENTS "%s/%u.evt"

/* One thing that a thread was waiting for when the recording ended. */
typedef struct rks_part_wait {
    rks_channel_id channel;
    uint32_t thread;
    uint32_t comm;     /* a definition of the part */
    uint32_t number;   /* of a collective on its communicator */
    uint16_t function; /* that began it */
    uint8_t is_send;
    uint8_t is_rooted; /* a collective that may not need every member */
} rks_part_wait;

typedef struct rks_part_thread {
    uint64_t events; /* 0: it is left out */
    uint64_t last;
    uint32_t state; /* rks_last_state */
    uint32_t context;
    uint64_t since;
    uint64_t longest;
    uint64_t mpi_calls;
    uint64_t unseen_ns;     /* the time between calls that no sample accounts for */
    uint32_t waits_for_any; /* one of its waits is enough */
    uint32_t has_aborted;
} rks_part_thread;

/* What gaps held of one calling context. */
typedef struct rks_part_total {
    uint64_t context;
    uint64_t calls;
    uint64_t ns;
    uint64_t bytes;
} rks_part_total;

typedef struct rks_part_head {
    uint32_t version;
    uint8_t has_gaps;
    uint8_t is_damaged;
    uint8_t began_mpi; /* also if MPI_Init has not returned */
    uint8_t ended_mpi;
    uint32_t kept_threads;
    uint32_t unused;
    rks_raw_process process;
    rks_raw_anchor first_anchor;
    rks_raw_anchor last_anchor;
    uint64_t world; /* the key of MPI_COMM_WORLD */
    uint64_t cpu_ns;
} rks_part_head;

/* In its definitions, the members of an MPI group are runs of first, step and count, and those of
 * an OpenMP group are the part's threads. Starts as {0}. */
typedef struct rks_part {
    rks_part_head head;
    RKS_ARRAY(rks_part_thread) threads;
    RKS_ARRAY(rks_part_wait) waits;
    RKS_ARRAY(rks_part_total) totals;
    RKS_ARRAY(rks_channel) channels; /* only of a process that did not exit */
    RKS_ARRAY(uint64_t) comm_keys;   /* per communicator */
    rks_defs *defs;
} rks_part;

rks_status rks_part_store(const rks_part *part, const char *folder, rks_error *err);
/* Both fail with RKS_ERR_FORMAT if the summary is damaged or of another version. */
rks_status rks_part_load_head(const char *folder, rks_part_head *head, rks_error *err);
rks_status rks_part_load(const char *folder, rks_part *part, rks_error *err);
void rks_part_release(rks_part *part);

#endif
