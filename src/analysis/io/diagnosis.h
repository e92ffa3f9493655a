/* What cost a job's I/O time, as figures alone: no text and no report, so it suits many logs.
 *
 * Causes are tried in turn, each on the time that the earlier ones left, and each is worth what the
 * slowest rank would gain. So the findings never add up to more than the I/O time. */
#ifndef RKS_ANALYSIS_IO_DIAGNOSIS_H
#define RKS_ANALYSIS_IO_DIAGNOSIS_H

#include "analysis/io/job.h"
#include "report/tree.h"

/* X(CAUSE, id) for those that lie in a record, in the order in which they are tried: roots before
 * their symptoms. */
#define RKS_IO_RULED_CAUSES(X)                                                                     \
    X(SLOW_OST, slow_ost)                                                                          \
    X(SLOW_HOST, slow_host)                                                                        \
    X(FEW_STRIPES, few_stripes)                                                                    \
    X(ONE_WRITER, one_writer)                                                                      \
    X(REPEATED_READS, repeated_reads)                                                              \
    X(FREQUENT_SYNCS, frequent_syncs)                                                              \
    X(SMALL_REQUESTS, small_requests)                                                              \
    X(INSIDE_MPIIO, inside_mpiio)                                                                  \
    X(EXTRA_TRAFFIC, extra_traffic)                                                                \
    X(REPEATED_WRITES, repeated_writes)                                                            \
    X(INDEPENDENT_CALLS, independent_calls)                                                        \
    X(RANDOM_ACCESS, random_access)                                                                \
    X(MISALIGNED, misaligned)                                                                      \
    X(METADATA, metadata)                                                                          \
    X(SLOW_STREAMS, slow_streams)                                                                  \
    X(IMBALANCE, imbalance)                                                                        \
    X(STRAGGLERS, stragglers)

#define RKS_IO_CAUSE_NAME(CAUSE, id) RKS_IO_##CAUSE,
/* For a table of the functions that are named after the causes. */
#define RKS_IO_CAUSE_FUNCTION(CAUSE, id) [RKS_IO_##CAUSE] = (id),

typedef enum rks_io_cause {
    RKS_IO_RULED_CAUSES(RKS_IO_CAUSE_NAME) RKS_IO_INSIDE_LIBRARY,
    RKS_IO_CAUSES,
} rks_io_cause;

typedef struct rks_io_cause_info {
    const char *id; /* stable: reports and stores hold it */
    const char *title;
    const char *owner; /* who can change it: "code", "settings" or "system" */
    const char *basis; /* "measured", "estimated" or "upper bound" */
    const char *formula;
    const char *counters;
} rks_io_cause_info;

extern const rks_io_cause_info rks_io_causes[RKS_IO_CAUSES];

enum { RKS_IO_BLAMED = 10 };

/* The worst few of `count`, worst first. */
typedef struct rks_io_blame {
    size_t count, listed;
    struct rks_io_culprit {
        int64_t which;
        double seconds;
    } worst[RKS_IO_BLAMED];
} rks_io_blame;

void rks_io_blame_add(rks_io_blame *blame, int64_t which, double seconds);

typedef struct rks_io_finding {
    bool listed; /* whether it is worth telling */
    rks_level level;
    double seconds;
    rks_io_blame uses;  /* by index; at least one if `seconds` is not 0 */
    rks_io_blame ranks; /* by number; a shared record names its slowest */
    /* Over the blamed files. */
    rks_io_sums outer, posix;
    double extent[2];
    double least_seconds, most_seconds; /* that one took */
    double begin, end;                  /* `end` is 0 if unknown */
} rks_io_finding;

/* What stands out among files or ranks that did the same work. */
typedef struct rks_io_outliers {
    bool compared;         /* there was enough to compare */
    rks_io_blame culprits; /* OST ids or host indices, with their worst file's or rank's time */
    size_t others;         /* peers that are not on them */
    double others_seconds; /* the most that one of those took */
} rks_io_outliers;

typedef struct rks_io_diagnosis {
    bool negligible;
    double io_share;     /* of the run time; NaN if that is unknown */
    double lost_seconds; /* of the listed findings */
    rks_io_finding findings[RKS_IO_CAUSES];
    rks_io_outliers osts, hosts;
} rks_io_diagnosis;

/* The result holds no resources. */
rks_status rks_io_diagnose(const rks_io_job *job, const rks_io_thresholds *thresholds,
                           rks_io_diagnosis *diagnosis, rks_error *err);

/* The costliest listed cause, or RKS_IO_CAUSES. */
rks_io_cause rks_io_main_cause(const rks_io_diagnosis *diagnosis);

#endif
