/* Finds the recording that a report without inputs is about. */
#ifndef RKS_JOBS_KIND_RECORDING_H
#define RKS_JOBS_KIND_RECORDING_H

#include "jobs/kinds.h"

/* The current folder if it is a recording, or else the newest one in it. `*path`, which the caller
 * frees, is NULL if there is none or a Darshan log there is newer. */
rks_status rks_find_newest_recording(char **path, rks_error *err);

#endif
