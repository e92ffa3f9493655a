/* Tells memory that keeps growing from memory that grew once. Rates are KiB of vmem per event. */
#ifndef RKS_ANALYSIS_PMON_LEAKS_H
#define RKS_ANALYSIS_PMON_LEAKS_H

#include "formats/pmon/job.h"

enum {
    RKS_PMON_SERIOUS_LEAK_KB = 10,
    /* Memory takes about this many events to level off in a sound job. */
    RKS_PMON_SETTLING_EVENTS = 100,
};

/* The job's growth over the later half of its events, or else the monitor's own fit, or NaN. */
double rks_pmon_job_growth(const rks_pmon_job *job);

/* The rate at which a component leaks, or 0. */
double rks_pmon_leak_rate(const rks_pmon_job *job, const rks_pmon_component *component);

/* Whether the job is long enough, and grows fast enough, for that to be a leak. */
bool rks_pmon_grows_seriously(const rks_pmon_job *job);

typedef enum rks_pmon_trend_kind {
    RKS_PMON_NO_SERIES, /* no prmon series, or one without memory columns */
    RKS_PMON_TOO_FEW_SAMPLES,
    RKS_PMON_LEVEL,
    RKS_PMON_GROWING,
} rks_pmon_trend_kind;

typedef struct rks_pmon_trend {
    rks_pmon_trend_kind kind;
    double kb_per_second; /* 0 unless it is growing */
} rks_pmon_trend;

/* Whether prmon saw memory rise all through the later half of the run. */
rks_pmon_trend rks_pmon_memory_trend(const rks_pmon_job *job);

#endif
