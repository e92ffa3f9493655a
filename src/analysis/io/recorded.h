/* Takes in what `rankscope record` measures beyond Darshan's counters. */
#ifndef RKS_ANALYSIS_IO_RECORDED_H
#define RKS_ANALYSIS_IO_RECORDED_H

#include "analysis/io/job.h"

/* Once the log's records are read: keeps its supplement in `part`, links the files to their rows
 * there, and adds to the job's unseen I/O. A log from Darshan has no supplement. */
rks_status rks_io_read_recorded(rks_io_job *job, rks_darshan *log, rks_io_log *part,
                                rks_error *err);

#endif
