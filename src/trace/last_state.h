/* What a recording says beyond its events, such as where an unfinished job was last. These are OTF2
 * properties, so they stay with the trace in every format. docs/tracer.md describes them for users.
 */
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
/* How its process ended, if that is known and was not as it should be. */
#define RKS_PROPERTY_SIGNAL "rankscope::signal"
#define RKS_PROPERTY_EXIT_STATUS "rankscope::exit status"
#define RKS_PROPERTY_ABORTED "rankscope::aborted" /* the thread is in MPI_Abort */

/* Of a main thread, for its whole process and without the start and end of MPI. */
#define RKS_PROPERTY_QUEUED "rankscope::queued" /* ticks in which threads waited for a core */
#define RKS_PROPERTY_CORES "rankscope::cores"   /* that its threads may run on */
/* Of each thread: its part of those ticks that lay outside any call. */
#define RKS_PROPERTY_QUEUED_IN_WORK "rankscope::queued in work"

/* Of a calling context: what the size limit left out, summed over all threads. */
#define RKS_PROPERTY_DROPPED_CALLS "rankscope::dropped calls"
#define RKS_PROPERTY_DROPPED_TICKS "rankscope::dropped time"
#define RKS_PROPERTY_DROPPED_BYTES "rankscope::dropped bytes"

/* The attribute of an MpiRequestCancelled that stands for a receive whose message was dropped. */
#define RKS_ATTRIBUTE_WITHDRAWN_NAME "rankscope::dropped"

/* These numbers are stored. */
typedef enum rks_last_state {
    RKS_LAST_UNKNOWN,
    RKS_LAST_ENDED,   /* its process has exited */
    RKS_LAST_WORKING, /* outside MPI */
    RKS_LAST_BLOCKED, /* inside a call of MPI */
    RKS_LAST_POLLING, /* its only calls of MPI were tests and probes that failed */
} rks_last_state;

#endif
