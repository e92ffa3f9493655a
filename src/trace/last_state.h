/* How a recording says where an unfinished job was at its last moment. These are OTF2 properties,
 * so they stay with the trace in every format. docs/tracing.md describes them for users. */
#ifndef RKS_TRACE_LAST_STATE_H
#define RKS_TRACE_LAST_STATE_H

/* Of the archive: "running" or "killed". A job that ended by itself has none. */
#define RKS_PROPERTY_UNFINISHED "RANKSCOPE::UNFINISHED"

/* Of each thread on which its rank's progress depends. Durations are in ticks. */
#define RKS_PROPERTY_STATE "rankscope::last state"  /* rks_last_state */
#define RKS_PROPERTY_PATH "rankscope::last path"    /* a calling context */
#define RKS_PROPERTY_SEEN "rankscope::last seen"    /* ticks from the origin */
#define RKS_PROPERTY_LASTED "rankscope::last for"   /* how long it had been in that state */
#define RKS_PROPERTY_LONGEST "rankscope::longest"   /* the longest earlier stretch without a call */
#define RKS_PROPERTY_ALL_OF "rankscope::awaits all" /* a group of locations */
#define RKS_PROPERTY_ANY_OF "rankscope::awaits any" /* the same */

/* Of a calling context: what the size limit left out, summed over all threads. */
#define RKS_PROPERTY_DROPPED_CALLS "rankscope::dropped calls"
#define RKS_PROPERTY_DROPPED_TICKS "rankscope::dropped time"
#define RKS_PROPERTY_DROPPED_BYTES "rankscope::dropped bytes"

/* These numbers are stored. */
typedef enum rks_last_state {
    RKS_LAST_UNKNOWN,
    RKS_LAST_ENDED,   /* its process has exited */
    RKS_LAST_WORKING, /* outside MPI */
    RKS_LAST_BLOCKED, /* inside a call of MPI */
    RKS_LAST_POLLING, /* its only calls of MPI were tests and probes that failed */
} rks_last_state;

#endif
