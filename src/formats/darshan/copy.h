/* Carries a log's contents over to a writer, for `convert` and `merge`. */
#ifndef RKS_FORMATS_DARSHAN_COPY_H
#define RKS_FORMATS_DARSHAN_COPY_H

#include "formats/darshan/log.h"

/* The job as format 3.41 must store it to give the same run time. */
rks_darshan_job rks_darshan_job_to_write(const rks_darshan *log);

typedef struct rks_darshan_copying {
    rks_darshan_writer *writer;
    /* May change the record, or clear `*keep` to leave it out. */
    rks_status (*edit)(void *user, rks_darshan_record *record, bool *keep, rks_error *err);
    void *user;
    double delay;    /* seconds to add to the times of DXT segments */
    bool thread_ids; /* write them even if this log has none */
} rks_darshan_copying;

/* Starts or continues the module in the writer. One that is damaged is marked incomplete. */
rks_status rks_darshan_copy_module(rks_darshan *log, rks_darshan_module module,
                                   const rks_darshan_copying *copying, rks_error *err);

#endif
