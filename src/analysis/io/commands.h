/* What `report` and `diff` do with Darshan logs. */
#ifndef RKS_ANALYSIS_IO_COMMANDS_H
#define RKS_ANALYSIS_IO_COMMANDS_H

#include "report/tree.h"

extern const rks_option rks_io_options[];

/* Without paths it finds the logs itself. */
rks_describe_fn rks_io_explain;
rks_describe_fn rks_io_diff;

/* Adds the causes of slow I/O in one log, with their seconds, to a report on the same run. */
rks_status rks_io_add_findings(rks_context *ctx, const char *log, rks_report *report,
                               rks_error *err);

/* Fails if a time window or ranks were chosen: counters cannot be cut that way. */
rks_status rks_io_refuse_scope(const rks_context *ctx, rks_error *err);

#endif
