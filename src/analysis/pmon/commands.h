/* What `info`, `report` and `diff` do with PerfMon files. */
#ifndef RKS_ANALYSIS_PMON_COMMANDS_H
#define RKS_ANALYSIS_PMON_COMMANDS_H

#include "report/tree.h"

rks_describe_fn rks_pmon_info;
rks_describe_fn rks_pmon_explain;
rks_describe_fn rks_pmon_diff;

#endif
