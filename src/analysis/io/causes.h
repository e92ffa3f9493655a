/* The causes of slow I/O. To add one, give it a line here, a row in causes.c, a rule in rules.c
 * and a function that tells it (see tell.h). */
#ifndef RKS_ANALYSIS_IO_CAUSES_H
#define RKS_ANALYSIS_IO_CAUSES_H

/* Stores keep the findings of the rules that judged each log. Raise this when a change gives some
 * log other findings or another I/O time, so that `fleet add` judges those logs anew. */
enum { RKS_IO_RULES_VERSION = 2 };

/* X(CAUSE, id) for those that lie in a record, in the order in which they are tried: roots before
 * their symptoms. */
#define RKS_IO_RULED_CAUSES(X)                                                                     \
    X(SLOW_OST, slow_ost)                                                                          \
    X(SLOW_HOST, slow_host)                                                                        \
    X(FEW_STRIPES, few_stripes)                                                                    \
    X(ONE_WRITER, one_writer)                                                                      \
    X(DATASET_LAYOUT, dataset_layout)                                                              \
    X(REPEATED_READS, repeated_reads)                                                              \
    X(FREQUENT_SYNCS, frequent_syncs)                                                              \
    X(RANDOM_ACCESS, random_access)                                                                \
    X(SMALL_REQUESTS, small_requests)                                                              \
    X(INSIDE_MPIIO, inside_mpiio)                                                                  \
    X(EXTRA_TRAFFIC, extra_traffic)                                                                \
    X(REPEATED_WRITES, repeated_writes)                                                            \
    X(INDEPENDENT_CALLS, independent_calls)                                                        \
    X(MISALIGNED, misaligned)                                                                      \
    X(METADATA, metadata)                                                                          \
    X(SLOW_STREAMS, slow_streams)                                                                  \
    X(IMBALANCE, imbalance)                                                                        \
    X(STRAGGLERS, stragglers)

/* The same for those whose time lies between the records. */
#define RKS_IO_JOB_CAUSES(X)                                                                       \
    X(INSIDE_LIBRARY, inside_library)                                                              \
    X(TAKING_TURNS, taking_turns)

#define RKS_IO_CAUSE_NAME(CAUSE, id) RKS_IO_##CAUSE,

typedef enum rks_io_cause {
    RKS_IO_RULED_CAUSES(RKS_IO_CAUSE_NAME) RKS_IO_JOB_CAUSES(RKS_IO_CAUSE_NAME) RKS_IO_CAUSES,
} rks_io_cause;

/* What a log must hold for a cause to be looked for. */
typedef enum rks_io_need {
    RKS_IO_NEEDS_NOTHING,
    RKS_IO_NEEDS_LUSTRE,
    RKS_IO_NEEDS_LIKE_FILES, /* on Lustre */
    RKS_IO_NEEDS_HOSTS,
    RKS_IO_NEEDS_POSIX,
    RKS_IO_NEEDS_MPIIO,
    RKS_IO_NEEDS_LIBRARY,
    RKS_IO_NEEDS_RANKS, /* several in one log */
} rks_io_need;

/* The part of the system that a cause blames. */
typedef enum rks_io_place { RKS_IO_NO_PLACE, RKS_IO_ON_OST, RKS_IO_ON_HOST } rks_io_place;

/* The ranks with whose mean a cause compares each rank. Idle ranks could take a part of the data,
 * but say nothing of how fast it should move. */
typedef enum rks_io_mean { RKS_IO_NO_MEAN, RKS_IO_MEAN_OF_ALL, RKS_IO_MEAN_OF_ACTIVE } rks_io_mean;

typedef struct rks_io_cause_info {
    const char *id; /* stable: reports and stores hold it */
    const char *title;
    const char *owner; /* who can change it: "code", "settings" or "system" */
    const char *basis; /* "measured", "estimated" or "upper bound" */
    const char *formula;
    const char *counters;
    rks_io_need needs;
    rks_io_place place;
    rks_io_mean mean;
} rks_io_cause_info;

extern const rks_io_cause_info rks_io_causes[RKS_IO_CAUSES];

#endif
