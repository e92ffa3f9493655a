/* When each of a job's logs ran, and with which ranks. */
#ifndef RKS_ANALYSIS_IO_STEPS_H
#define RKS_ANALYSIS_IO_STEPS_H

#include "analysis/io/job.h"

/* Notes the ranks and times of the next of the job's logs. */
void rks_io_place_log(rks_io_job *job, rks_io_log *part, const rks_darshan_job *head);

/* Once all logs are placed: finds the job's start, run time and steps. */
rks_status rks_io_find_steps(rks_io_job *job, rks_error *err);

#endif
