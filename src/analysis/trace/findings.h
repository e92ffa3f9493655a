/* What the rules that tell findings share. To add a finding, write a function like the rks_tell_*()
 * below and list it in findings.c. */
#ifndef RKS_ANALYSIS_TRACE_FINDINGS_H
#define RKS_ANALYSIS_TRACE_FINDINGS_H

#include "analysis/trace/show.h"

double rks_share_of_work(const rks_show *show, double ticks);
/* Whether a loss is large enough for a finding. The second is for one that every run has some of.
 */
bool rks_matters(const rks_show *show, double ticks);
bool rks_stands_out(const rks_show *show, double ticks);
/* A finding about a loss, at the level that its share of the run earns. */
rks_finding rks_loss(rks_show *show, const char *id, double ticks, const char *advice);
/* Gives a finding its `region`, `path` and `source`, and the call path as evidence. */
void rks_finding_place(const rks_show *show, rks_node *finding, uint32_t path);
/* Points at the late call, or without one at all the work. `rank` is -1 for none. */
void rks_finding_when(const rks_show *show, rks_node *finding, const rks_delay *delay,
                      int64_t rank);

/* Whether the trace has at most one frame around all of the program's own work. */
bool rks_lacks_functions(const rks_show *show);
/* Names the file with most time as evidence. */
void rks_finding_file(const rks_show *show, rks_node *finding);
/* Whether some I/O takes the ranks that do it longer than it makes others wait. */
bool rks_io_is_shared(const rks_show *show, const rks_diagnosis *found);

/* The causes of waiting and idling. */
void rks_tell_causes(rks_show *show);
void rks_tell_transfer(rks_show *show);
void rks_tell_io(rks_show *show);
void rks_tell_runtime(rks_show *show);
/* Threads that had no core. The two in the middle take a loss over if that explains it. */
void rks_read_core_use(rks_show *show);
bool rks_cores_take_cause(rks_show *show, const rks_diagnosis *found);
bool rks_cores_take_calls(rks_show *show, double ticks);
void rks_tell_shared_cores(rks_show *show);
/* The function with most time, unless there is a warning. */
void rks_tell_hot_spot(rks_show *show);
/* Idle GPUs, their communication and copies, and data loaders. */
void rks_tell_gpus(rks_show *show);
/* The all-clear of a run that keeps its GPUs busy. False if they ran for less than half of it. */
bool rks_tell_hot_kernel(rks_show *show);

/* Whether a cause lies in a data loader, and so is told by rks_tell_gpus(). */
bool rks_is_loading(const rks_show *show, const rks_diagnosis *found);
/* Whether a cause is too small to be told from the noise of a job that runs in steps. */
bool rks_may_be_chance(const rks_show *show, const rks_diagnosis *found);
/* Tells unexplained waiting if the ranks' late starts account for it. False if they do not. */
bool rks_tell_staggered_start(rks_show *show, double unexplained);
void rks_tell_gloo_transfer(rks_show *show, double ticks);
/* Advice for a late rank in a training job or on a GPU, or NULL. */
const char *rks_straggler_advice(const rks_show *show, const rks_diagnosis *found);
/* The steps in which the rank was late, and what it did inside the region. */
void rks_add_training_evidence(const rks_show *show, rks_node *finding, const rks_diagnosis *found);

/* The GPUs' idle time for one reason, and the innermost call of the host that holds most of it. */
typedef struct rks_idle_place {
    double ticks;
    uint32_t path;
    double share;
} rks_idle_place;

/* `without_causes` leaves out host code that is told as the cause of other ranks' waiting. */
rks_idle_place rks_place_idleness(rks_show *show, rks_idle_reason reason, bool without_causes);

#endif
