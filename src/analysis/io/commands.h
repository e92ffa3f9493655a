/* What `report` and `diff` do with Darshan logs. */
#ifndef RKS_ANALYSIS_IO_COMMANDS_H
#define RKS_ANALYSIS_IO_COMMANDS_H

#include "report/tree.h"

extern const rks_option rks_io_options[];

/* Without paths it finds the logs itself. */
rks_describe_fn rks_io_explain;
rks_describe_fn rks_io_diff;

/* Fails if a time window or ranks were chosen: counters cannot be cut that way. */
rks_status rks_io_refuse_scope(const rks_context *ctx, rks_error *err);

#endif
