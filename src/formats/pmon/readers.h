/* Each reader adds the source's current part to a job. */
#ifndef RKS_FORMATS_PMON_READERS_H
#define RKS_FORMATS_PMON_READERS_H

#include "formats/pmon/job.h"
#include "formats/pmon/json.h"
#include "formats/pmon/source.h"

rks_status rks_pmon_tally_stream(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                 rks_error *err);
rks_status rks_pmon_read_pmonsd(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                rks_error *err);
rks_status rks_pmon_read_prmon(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                               rks_error *err);
rks_status rks_pmon_read_summary(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                                 rks_error *err);

rks_status rks_pmon_read_perfmonmt(const json_object *document, rks_pmon_job *job, rks_error *err);
rks_status rks_pmon_read_prmon_summary(const json_object *document, rks_pmon_job *job,
                                       rks_error *err);

/* Sets `has_workers`, once the accounts are merged. */
void rks_pmon_find_workers(rks_pmon_job *job);

/* These charge the components. They run last, in this order, when the domains are known. */
rks_status rks_pmon_charge_paths(rks_pmon_job *job, rks_error *err);
rks_status rks_pmon_charge_pmonsd(rks_pmon_job *job, rks_error *err);

#endif
