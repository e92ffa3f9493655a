/* What `report` and `diff` do with Darshan logs. */
#ifndef RKS_IO_COMMANDS_H
#define RKS_IO_COMMANDS_H

#include "jobs/kinds.h"

extern const rks_option rks_io_options[];

/* Without paths it finds the logs itself. */
rks_describe_fn rks_io_explain;
rks_describe_fn rks_io_diff;

/* Fails if a time window or ranks were chosen: counters cannot be cut that way. */
rks_status rks_io_refuse_scope(const rks_context *ctx, rks_error *err);

#endif
