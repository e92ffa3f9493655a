/* Which options exist, and which job and kind of input each is for. */
#ifndef RKS_JOBS_OPTIONS_H
#define RKS_JOBS_OPTIONS_H

#include "jobs/kinds.h"

/* Fails if an option that is set belongs to none of `kinds`, or if --tmp cannot be used. */
rks_status rks_options_check(const rks_context *ctx, const rks_kind *const *kinds, size_t count,
                             rks_error *err);

#endif
