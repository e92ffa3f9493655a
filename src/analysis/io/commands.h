/* What `report` and `diff` do with Darshan logs. */
#ifndef RKS_ANALYSIS_IO_COMMANDS_H
#define RKS_ANALYSIS_IO_COMMANDS_H

#include "report/tree.h"

extern const rks_option rks_io_options[];

/* Without paths it finds the logs itself. */
rks_describe_fn rks_io_explain;
rks_describe_fn rks_io_diff;

/* Adds the causes of slow I/O in one log to the report on a trace of the same run. Their seconds
 * are summed over the `ranks`, as those of the trace are. */
rks_status rks_io_add_findings(rks_context *ctx, const char *log, uint32_t ranks,
                               rks_report *report, rks_error *err);

/* Fails if a time window or ranks were chosen: counters cannot be cut that way. */
rks_status rks_io_refuse_scope(const rks_context *ctx, rks_error *err);

#endif
