/* Tells memory that keeps growing from memory that grew once. Rates are KiB of vmem per event. */
#ifndef RKS_PMON_LEAKS_H
#define RKS_PMON_LEAKS_H

#include "pmon/job.h"

/* The job's growth over the later half of its events, or else the monitor's own fit, or NaN. */
double rks_pmon_job_growth(const rks_pmon_job *job);

/* The rate at which a component leaks, or 0. */
double rks_pmon_leak_rate(const rks_pmon_job *job, const rks_pmon_component *component);

#endif
