/* The one guard that stands before every output that the user names. */
#ifndef RKS_JOBS_GUARD_H
#define RKS_JOBS_GUARD_H

#include "jobs/input.h"

typedef struct rks_guard {
    const rks_context *ctx;
    const rks_input *input;
    const char *format; /* of the output, as in rks_kind's `written_as` */
} rks_guard;

/* Fails with RKS_ERR_USAGE if writing the file `name` would destroy data. `user` is an rks_guard.
 */
rks_status rks_guard_check(const void *user, const char *name, rks_error *err);

#endif
