/* What a recording says about itself: where an unfinished job was, and what was not kept. Both add
 * nothing to the report of any other trace. */
#ifndef RKS_ANALYSIS_TRACE_HANG_H
#define RKS_ANALYSIS_TRACE_HANG_H

#include "report/tree.h"
#include "trace/defs.h"

/* The findings `crashed`, `deadlock` and `stalled`, and the table of last states. They lead the
 * list if no other leading finding was added before. */
rks_status rks_report_hang(const rks_defs *defs, rks_report *report, rks_error *err);

/* Whether it added one of those findings. */
bool rks_report_has_hang(const rks_report *report);

/* The totals by call path of what the size limit dropped. */
rks_status rks_report_dropped(const rks_defs *defs, rks_report *report, rks_error *err);

#endif
