/* Shares the ranks among the processes, and the memory among the steps. */
#include "base/team.h"
#include "base/text.h"
#include "formats/pv3d/write/job.h"
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    THREAD_BYTES = 5 * MIB, /* two readers, drafts and a stack */
    LINE_BYTES = 60,        /* per location, to rank one call of each */
    LEAST_WORK = 2 * MIB,
    WORK_PER_THREAD = 12 * MIB,
    WORK_PER_RANK = 8192, /* enough to read a few hundred of its calls at a time */
    RANK_BYTES = 768,     /* its record, and the entries of its last, partly filled chunks */
    EVENTS_PER_BYTE = 6,  /* entries of chunks and the counts of cells */
    OPENING_COST = 1000,  /* of a location, in events */
};

static rks_status take_ranks(rks_v3_job *job, rks_error *err)
{
    unsigned me = rks_team_rank(job->ctx);
    unsigned size = rks_team_size(job->ctx);
    uint32_t count = job->defs->location_count;
    uint64_t *events = calloc(count + (size_t)1, sizeof *events);
    if (!events) return rks_fail_memory(err);
    for (uint64_t r = rks_team_share(count, me, size); r < rks_team_share(count, me + 1, size);
         r++) {
        uint64_t estimate = rks_trace_estimate(job->trace, (uint32_t)r);
        events[r] = RKS_MIN(estimate, UINT64_C(1) << 36);
    }
    rks_status st = rks_team_sum(job->ctx, events, count, err);
    uint64_t total = 0;
    for (uint32_t r = 0; r < count; r++)
        total += events[r] + OPENING_COST;
    uint64_t before = 0;
    for (uint32_t r = 0; r < count; r++) {
        uint64_t middle = before + (events[r] + OPENING_COST) / 2;
        before += events[r] + OPENING_COST;
        if (middle < rks_team_share(total, me, size)) {
            job->first_rank++;
        } else if (middle < rks_team_share(total, me + 1, size)) {
            job->rank_count++;
            job->estimated_events += events[r];
        }
    }
    free(events);
    return st;
}

rks_status rks_v3_share_out(rks_v3_job *job, rks_error *err)
{
    RKS_TRY(take_ranks(job, err));
    uint64_t pools = (job->defs->region_count + UINT64_C(1)) * sizeof(rks_v3_pool);
    uint64_t per_thread = THREAD_BYTES + pools + job->defs->location_count * (uint64_t)LINE_BYTES;
    uint64_t fixed = 3 * pools + job->rank_count * (uint64_t)RANK_BYTES +
                     job->defs->location_count * UINT64_C(32);
    uint64_t least = fixed + per_thread + LEAST_WORK;
    uint64_t memory = rks_budget_share(job->ctx, RKS_USE_WHOLE_JOB);
    RKS_TRY(rks_budget_check(job->ctx, least, rks_trace_name(job->trace),
                             "the tables for its locations and regions", err));
    /* The estimate may be far too high, so it takes no more than half of what is free. */
    uint64_t tables = RKS_MIN(job->estimated_events / EVENTS_PER_BYTE + memory / 64 +
                                  job->rank_count * (uint64_t)RANK_BYTES,
                              (memory - least) / 2);
    uint64_t rest = memory - fixed - tables;

    rks_v3_budget *budget = &job->budget;
    uint64_t affordable = RKS_MAX(rest / (3 * per_thread), 1);
    budget->threads = (unsigned)RKS_MIN(rks_workers(job->ctx), affordable);
    rest -= budget->threads * per_thread;
    uint64_t wanted = RKS_MAX((uint64_t)WORK_PER_THREAD * RKS_MAX(budget->threads, 8),
                              (uint64_t)WORK_PER_RANK * job->rank_count);
    budget->work = RKS_MIN(rest / 3, wanted);
    budget->work = RKS_MAX(budget->work, LEAST_WORK);
    /* The list may reach into the work space, half of which the steps can do without. */
    budget->index = job->rank_count * (uint64_t)RANK_BYTES + tables + budget->work / 2;
    budget->least_share = (uint64_t)8 * MIB;
    budget->resident = rest - budget->work;
    return RKS_OK;
}
