/* Names with their numbers folded, so that out.0001 and out.0002 are one pattern: out.#. */
#ifndef RKS_ANALYSIS_IO_PATTERN_H
#define RKS_ANALYSIS_IO_PATTERN_H

#include "analysis/io/job.h"

/* Sets a new file's name, mount and pattern. False if memory is short. */
bool rks_io_name_file(rks_io_job *job, const rks_darshan *log, const char *name, bool hide,
                      rks_io_file *file);

#endif
