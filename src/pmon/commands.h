/* What rks_pmon_kind does for each command. */
#ifndef RKS_PMON_COMMANDS_H
#define RKS_PMON_COMMANDS_H

#include "jobs/kinds.h"

rks_describe_fn rks_pmon_info;
rks_describe_fn rks_pmon_explain;
rks_describe_fn rks_pmon_diff;
rks_open_trace_fn rks_pmon_open_trace;
/* Both fill a new folder. */
rks_export_fn rks_pmon_export_callgrind;
rks_export_fn rks_pmon_export_csv;

/* Reports and these exporters deal in whole tables and whole events, not in windows of time. */
rks_status rks_pmon_refuse_window(const rks_context *ctx, const char *what, rks_error *err);

#endif
