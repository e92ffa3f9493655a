/* The parts of a log that are read when it is opened. */
#ifndef RKS_FORMATS_DARSHAN_HEAD_H
#define RKS_FORMATS_DARSHAN_HEAD_H

#include "formats/darshan/log.h"

/* Each reads what it can, and sets `*damage` to why the rest is missing, or to NULL. */
rks_status rks_darshan_read_job(rks_darshan *log, const char **damage, rks_error *err);
rks_status rks_darshan_read_names(rks_darshan *log, const char **damage, rks_error *err);

#endif
