/* Books the calls in which an unfinished job's ranks still waited for others. */
#include "analysis/trace/hang_graph.h"
#include "analysis/trace/steps.h"

rks_status rks_find_unended_waits(rks_work *work, rks_error *err)
{
    if (!*rks_defs_property(work->defs, RKS_PROPERTY_UNFINISHED)) return RKS_OK;
    rks_hang_graph graph = {0};
    rks_status status = rks_hang_graph_read(work->defs, &graph, err);
    for (size_t at = 0; status == RKS_OK && at < graph.threads.count; at++) {
        const rks_last_thread *thread = &graph.threads.items[at];
        if (thread->state != RKS_LAST_BLOCKED || !rks_last_awaits(thread) ||
            thread->location < work->first_location || thread->location >= work->end_location)
            continue;
        const rks_location_sums *sums = &work->study->locations[thread->location];
        uint64_t begin = sums->last - RKS_MIN(thread->lasted, sums->last - sums->first);
        rks_add_wait(work, 0,
                     &(rks_found_wait){thread->location, RKS_WAIT_UNENDED, begin, sums->last,
                                       RKS_NONE, .since = begin});
    }
    rks_hang_graph_release(&graph);
    return status;
}
