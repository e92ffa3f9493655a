/* What cost a job's I/O time, as figures alone: no text and no report, so it suits many logs.
 *
 * Causes are tried in turn, each on the time that the earlier ones left, and each is worth what the
 * slowest rank would gain. So the findings never add up to more than the I/O time. */
#ifndef RKS_ANALYSIS_IO_DIAGNOSIS_H
#define RKS_ANALYSIS_IO_DIAGNOSIS_H

#include "analysis/io/causes.h"
#include "analysis/io/job.h"
#include "report/tree.h"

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
    double kinds[RKS_IO_KINDS]; /* what it takes of each kind of time, over all records */
    rks_io_blame uses;          /* by index; at least one if `seconds` is not 0 */
    rks_io_blame ranks;         /* by number; a shared record names its slowest */
    /* Over the blamed files. */
    rks_io_sums outer, posix;
    struct rks_supplement_tally other_calls[RKS_SUPPLEMENT_CALLS]; /* where they were recorded */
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

/* Why a job may have spent far more time in I/O than its logs show. */
typedef enum rks_io_doubt {
    RKS_IO_NO_DOUBT,
    RKS_IO_DOUBT_DAMAGED,
    RKS_IO_DOUBT_PARTIAL,
    RKS_IO_DOUBT_UNSEEN,
    RKS_IO_DOUBT_EXCLUDED,
    RKS_IO_DOUBT_TURNS,
} rks_io_doubt;

typedef struct rks_io_diagnosis {
    bool seems_negligible;         /* by what the logs show */
    bool negligible;               /* and there is no doubt */
    rks_io_doubt doubt;            /* the gravest */
    bool has_unseen, has_excluded; /* enough of it to matter */
    double io_share;               /* of the run time; NaN if that is unknown */
    double lost_seconds;           /* of the listed findings */
    rks_io_finding findings[RKS_IO_CAUSES];
    rks_io_outliers osts, hosts;
} rks_io_diagnosis;

/* Whether calls are missing from the logs, rather than just their place in time. */
static inline bool rks_io_misses_time(const rks_io_diagnosis *diagnosis)
{
    return diagnosis->doubt && diagnosis->doubt != RKS_IO_DOUBT_TURNS;
}

/* The result holds no resources. */
rks_status rks_io_diagnose(const rks_io_job *job, const rks_io_thresholds *thresholds,
                           rks_io_diagnosis *diagnosis, rks_error *err);

/* The costliest listed cause, or RKS_IO_CAUSES. */
rks_io_cause rks_io_main_cause(const rks_io_diagnosis *diagnosis);

#endif
