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
} rks_io_case;

/* Sets `cut`, which starts as 0, to the shares of `left` that would go with the cause. */
typedef void rks_io_rule(const rks_io_case *c, double cut[RKS_IO_KINDS]);

/* NULL for a cause that lies in no record. */
extern rks_io_rule *const rks_io_rules[RKS_IO_CAUSES];

/* How many OSTs or writers a file that several ranks use could keep busy. */
double rks_io_useful_width(const rks_io_thresholds *thresholds, const rks_io_use *use);

#endif
