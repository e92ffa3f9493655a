/* Running sums over the processes of a team. See base/team.h. */
#ifndef RKS_BASE_TEAM_SCAN_H
#define RKS_BASE_TEAM_SCAN_H

#include "base/team.h"

/* Replaces `values` with their element-wise sum over all processes, and adds to `before` the sum
 * over the processes before this one. */
rks_status rks_team_scan(rks_context *ctx, uint64_t *values, uint64_t *before, size_t count,
                         rks_error *err);

#endif
