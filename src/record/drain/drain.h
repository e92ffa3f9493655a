/* A thread of `record` that stores the events of a session's processes while the command runs. */
#ifndef RKS_RECORD_DRAIN_DRAIN_H
#define RKS_RECORD_DRAIN_DRAIN_H

#include "base/context.h"
#include "record/listing.h"
#include "record/session.h"

typedef struct rks_drain rks_drain;

/* `size_limit` is for the whole job, or 0 for the default. The caller has signals blocked. */
rks_status rks_drain_start(rks_context *ctx, const rks_session *session, const char *folder,
                           uint64_t size_limit, rks_drain **out, rks_error *err);

/* Stores the rest, sets `stored` to the NAME.defs of each process, warns of what was lost, and
 * releases the drain, which may be NULL. `wait_status` is the command's, or -1. */
void rks_drain_stop(rks_drain *drain, int wait_status, rks_listing *stored);

#endif
