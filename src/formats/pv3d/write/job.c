#include "formats/pv3d/write/job.h"

#include "base/team.h"
#include <stdlib.h>

rks_status rks_v3_open(rks_context *ctx, rks_trace *trace, rks_v3_job *job, rks_error *err)
{
    *job = (rks_v3_job){.ctx = ctx, .trace = trace, .defs = rks_trace_defs(trace)};
    RKS_TRY(rks_v3_settings_read(ctx, job->defs->ticks_per_second, &job->settings, err));
    RKS_TRY(rks_v3_find_input(trace, &job->arena, &job->input, err));
    job->counter_count = job->settings.no_counters ? 0 : job->defs->metric_member_count;
    return rks_v3_kept_regions(ctx, &job->settings, job->defs, &job->kept_regions, err);
}

static void release_chunks(rks_v3_job *job)
{
    for (uint32_t r = 0; job->ranks && r < job->rank_count; r++)
        free(job->ranks[r].counters);
    for (unsigned l = 0; l < job->level_count; l++) {
        rks_v3_level *level = &job->levels[l];
        free(level->band_rows);
        free(level->rows);
        free(level->directory);
        level->band_rows = NULL;
        level->rows = NULL;
        level->directory = NULL;
    }
    rks_store_close(job->store);
    free(job->ranks);
    free(job->chunks);
    free(job->pools);
    job->pools = NULL;
    job->store = NULL;
    job->ranks = NULL;
    job->chunks = NULL;
}

rks_status rks_v3_write(rks_v3_job *job, rks_error *err)
{
    RKS_TRY(rks_store_open(job->ctx, job->budget.resident, &job->store, err));
    RKS_TRY(rks_v3_collect(job, err));
    uint64_t listed = job->chunk_count * sizeof *job->chunks;
    job->budget.work = RKS_MIN(job->budget.work, job->budget.work / 2 + job->budget.index - listed);
    uint64_t worth = job->stored_bytes / RKS_MAX(job->budget.least_share, 1) + 1;
    job->budget.threads = (unsigned)RKS_MIN(job->budget.threads, worth);
    RKS_TRY(rks_v3_choose_blocks(job, err));
    RKS_TRY(rks_v3_measure(job, err));
    RKS_TRY(rks_v3_lay_out(job, err));
    if (job->settings.derived && job->calls) {
        RKS_TRY(rks_v3_rank_across(job, err));
        RKS_TRY(rks_v3_rank_pools(job, err));
    }
    RKS_TRY(rks_v3_write_header(job, err));
    RKS_TRY(rks_v3_write_levels(job, err));
    job->spilled_bytes = rks_store_spilled(job->store);
    RKS_TRY(rks_team_sum(job->ctx, &job->spilled_bytes, 1, err));
    release_chunks(job);
    return RKS_OK;
}

void rks_v3_close(rks_v3_job *job)
{
    release_chunks(job);
    rks_v3_settings_release(&job->settings);
    rks_names_release(&job->strings);
    rks_arena_release(&job->arena);
    free(job->kept_regions);
}
