/* Finds the OSTs and hosts on which the same work takes far longer than elsewhere. */
#ifndef RKS_ANALYSIS_IO_OUTLIERS_H
#define RKS_ANALYSIS_IO_OUTLIERS_H

#include "analysis/io/diagnosis.h"

/* `excess`, by file or by rank, starts as 0 and gets the share of the time that is their fault. */
rks_status rks_io_find_slow_osts(const rks_io_job *job, double slow_factor, double *excess,
                                 rks_io_outliers *found, rks_error *err);
rks_status rks_io_find_slow_hosts(const rks_io_job *job, double slow_factor, double *excess,
                                  rks_io_outliers *found, rks_error *err);

#endif
