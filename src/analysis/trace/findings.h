/* What the rules that tell findings share. To add a finding, write a function like the rks_tell_*()
 * below and list it in findings.c. */
#ifndef RKS_ANALYSIS_TRACE_FINDINGS_H
#define RKS_ANALYSIS_TRACE_FINDINGS_H

#include "analysis/trace/show.h"

/* Whether a loss is large enough for a finding. */
bool rks_matters(const rks_show *show, double ticks);
/* A finding about a loss, at the level that its share of the run earns. */
rks_finding rks_loss(rks_show *show, const char *id, double ticks, const char *advice);
/* Gives a finding its `region`, `path` and `source`, and the call path as evidence. */
void rks_finding_place(const rks_show *show, rks_node *finding, uint32_t path);
/* Points at the late call, or without one at all the work. `rank` is -1 for none. */
void rks_finding_when(const rks_show *show, rks_node *finding, const rks_delay *delay,
                      int64_t rank);

/* Names the file with most time as evidence. */
void rks_finding_file(const rks_show *show, rks_node *finding);
/* Whether some I/O takes the ranks that do it longer than it makes others wait. */
bool rks_io_is_shared(const rks_show *show, const rks_diagnosis *found);

/* The causes of waiting and idling. */
void rks_tell_causes(rks_show *show);

#endif
