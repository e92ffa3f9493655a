/* How much of one record's time each cause explains. */
#ifndef RKS_ANALYSIS_IO_RULES_H
#define RKS_ANALYSIS_IO_RULES_H

#include "analysis/io/diagnosis.h"

/* Over the ranks of a step, without shared records. */
typedef struct rks_io_means {
    double left, bytes;
    double active; /* how many moved data */
} rks_io_means;

typedef struct rks_io_case {
    const rks_io_job *job;
    const rks_io_thresholds *thresholds;
    const rks_io_share *share;
    const rks_io_use *use;   /* outermost */
    const rks_io_use *posix; /* the same or under it; NULL if its records are missing */
    const rks_io_file *file;
    const double *left; /* of the share's seconds */
    /* What a slow OST or host adds to the time, as a share of it. */
    double ost_excess, host_excess;
    double rank_left;          /* for a rank's own record: the time that is left of this rank */
    const rks_io_means *means; /* by step */
    int64_t blamed_rank;       /* the share's own, unless the rule names one that it waited for */
} rks_io_case;

/* Sets `cut`, which starts as 0, to the shares of `left` that would go with the cause. */
typedef void rks_io_rule(rks_io_case *c, double cut[RKS_IO_KINDS]);

#define RKS_IO_RULE_ENTRY(CAUSE, id) [RKS_IO_##CAUSE] = (id),

/* NULL for a cause that lies in no record. */
extern rks_io_rule *const rks_io_rules[RKS_IO_CAUSES];

/* How many OSTs or writers a file that several ranks use could keep busy. */
double rks_io_useful_width(const rks_io_thresholds *thresholds, const rks_io_use *use);

/* The use itself if it is POSIX, or the POSIX use under MPI-IO. NULL if there is none, or if the
 * log may lack the records of the ranks that moved the data. */
const rks_io_use *rks_io_posix_under(const rks_io_job *job, const rks_io_use *use);

/* Whether what looks like writing the same bytes again could be appending, after which Darshan
 * counts offsets from 0 again. */
bool rks_io_may_append(const rks_io_job *job, const rks_io_use *use);

/* Whether a file's reads or writes often jump backwards, and not just to the same place. */
bool rks_io_is_random(const rks_io_thresholds *thresholds, const rks_io_use *posix, int side);

/* The POSIX calls that HDF5 made on a file for each call that it was given, opens included; 0 if
 * that was not recorded. */
double rks_io_call_growth(const rks_io_job *job, uint32_t file);
enum { RKS_IO_MANY_TIMES = 4 };

/* Whether the others' time in collective calls is mostly waiting for the fastest rank to arrive. */
bool rks_io_waits_for_late_rank(const rks_io_use *mpiio, const rks_io_use *posix);

#endif
