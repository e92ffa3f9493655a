/* Which options exist, and which job and kind of input each is for. */
#ifndef RKS_JOBS_OPTIONS_H
#define RKS_JOBS_OPTIONS_H

#include "jobs/kinds.h"

/* Fails if an option that is set belongs to none of `kinds`, or if --tmp cannot be used. */
rks_status rks_options_check(const rks_context *ctx, rks_job job, const rks_kind *const *kinds,
                             size_t count, rks_error *err);
rks_status rks_options_check_tmp(const rks_context *ctx, rks_error *err);
bool rks_kind_has_option(const rks_kind *kind, const char *name);

#endif
