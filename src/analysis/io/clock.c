#include "analysis/io/clock.h"

#include "analysis/io/overlap.h"
#include "analysis/io/turns.h"
#include <math.h>

/* Older logs give the run time in whole seconds. */
static const double CLOCK_SLACK = 1;
/* A library's own time is told apart from noise above this share of the time under it. */
static const double LIBRARY_SHARE = 0.1;

bool rks_io_clock_open(const rks_io_job *job, rks_arena *arena, rks_io_clock *clock)
{
    *clock = (rks_io_clock){job, rks_arena_alloc(arena, job->ranks.count + 1, sizeof(double)),
                            .slowest = rks_arena_alloc(arena, job->step_count, sizeof(uint32_t))};
    return clock->own && clock->slowest;
}

void rks_io_clock_reset(rks_io_clock *clock)
{
    clock->shared = 0;
    for (size_t i = 0; i < clock->job->ranks.count; i++)
        clock->own[i] = 0;
}

double rks_io_clock_read(rks_io_clock *clock)
{
    const rks_io_job *job = clock->job;
    for (uint32_t step = 0; step < job->step_count; step++)
        clock->slowest[step] = RKS_NONE;
    for (uint32_t r = 0; r < job->ranks.count; r++) {
        uint32_t *slowest = &clock->slowest[job->ranks.items[r].step];
        if (clock->own[r] > (*slowest == RKS_NONE ? 0 : clock->own[*slowest])) *slowest = r;
    }
    double seconds = clock->shared;
    for (uint32_t step = 0; step < job->step_count; step++)
        if (clock->slowest[step] != RKS_NONE) seconds += clock->own[clock->slowest[step]];
    return seconds;
}

/* Streams bypass the POSIX calls that Darshan sees. Of the layers that may lie on each other, the
 * one with the most time holds the others'. */
static void mark_outermost(rks_io_job *job)
{
    static const rks_io_layer stacked[] = {RKS_IO_MPIIO, RKS_IO_POSIX, RKS_IO_DFS, RKS_IO_DAOS};
    bool dfs_has_own_names = job->modules[RKS_DARSHAN_DFS].records > 0;
    double mpiio_alone = 0;
    for (size_t f = 0; f < job->files.count; f++) {
        const uint32_t *uses = job->files.items[f].uses;
        rks_io_use *outer = NULL;
        for (size_t i = 0; i < RKS_COUNT(stacked); i++) {
            if (uses[stacked[i]] == RKS_NONE) continue;
            if (stacked[i] == RKS_IO_DAOS && dfs_has_own_names) continue;
            rks_io_use *use = &job->uses.items[uses[stacked[i]]];
            if (!outer || rks_io_all(use->sums.seconds) > 1.1 * rks_io_all(outer->sums.seconds))
                outer = use;
        }
        if (outer) outer->outermost = true;
        if (outer && outer->layer == RKS_IO_MPIIO && uses[RKS_IO_POSIX] == RKS_NONE)
            mpiio_alone += rks_io_both(outer->sums.bytes);
        if (uses[RKS_IO_STDIO] != RKS_NONE) job->uses.items[uses[RKS_IO_STDIO]].outermost = true;
    }
    /* MPI-IO on DAOS knows its files by other names than the layers under it. */
    for (size_t i = 0; i < job->uses.count && mpiio_alone > 0; i++)
        if (job->uses.items[i].layer >= RKS_IO_DFS) job->uses.items[i].outermost = false;
}

typedef enum selection { IN_LAYER, UNDER_LAYER, OUTERMOST } selection;

static double time_of(const rks_io_job *job, rks_io_clock *clock, selection chosen,
                      rks_io_layer layer)
{
    rks_io_clock_reset(clock);
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        if (chosen == IN_LAYER ? use->layer != layer : !use->outermost) continue;
        if (chosen == UNDER_LAYER && !rks_io_use_of(job, use->file, layer)) continue;
        rks_io_clock_add(clock, share, rks_io_all(share->seconds));
    }
    return rks_io_clock_read(clock);
}

/* What still exceeds the run overlapped in a way that the log does not show. */
static void fit_into_run(rks_io_job *job, rks_io_clock *clock)
{
    double claimed = time_of(job, clock, OUTERMOST, 0);
    if (claimed > job->run_time * 1.05 + CLOCK_SLACK) job->impossible_seconds = claimed;
    for (size_t i = 0; i < job->shares.count && claimed > job->run_time; i++) {
        for (int kind = 0; kind < RKS_IO_KINDS; kind++)
            job->shares.items[i].seconds[kind] *= job->run_time / claimed;
        job->shares.items[i].mean_seconds *= job->run_time / claimed;
    }
}

static void clock_outermost(rks_io_job *job, rks_io_clock *clock)
{
    job->io_seconds = time_of(job, clock, OUTERMOST, 0);
    double longest = 0;
    for (uint32_t r = 0; r < job->ranks.count; r++) {
        if (clock->own[r] <= longest) continue;
        longest = clock->own[r];
        job->slowest_rank = job->ranks.items[r].number;
    }
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        if (!use->outermost) continue;
        double seconds = rks_io_all(share->seconds);
        if (share->rank == RKS_NONE ||
            share->rank == clock->slowest[job->ranks.items[share->rank].step])
            job->outer_seconds[use->layer] += seconds;
        if (share->rank != RKS_NONE) {
            job->ranks.items[share->rank].seconds += seconds;
            job->ranks.items[share->rank].bytes += share->bytes;
        } else if (seconds > longest) {
            longest = seconds;
            job->slowest_rank = share->number;
        }
    }
}

static void sum_uses(rks_io_job *job)
{
    for (size_t i = 0; i < job->uses.count; i++) {
        rks_io_use *use = &job->uses.items[i];
        use->ranks = fmin(use->ranks, (double)job->processes);
        use->movers = fmin(use->movers, use->ranks);
        rks_io_sums_add(&job->layer_sums[use->layer], &use->sums);
        if (use->outermost) rks_io_sums_add(&job->outer_sums, &use->sums);
    }
}

/* A shared record's mean has the kinds of time of all its ranks, not those of its slowest. */
static void find_means(rks_io_job *job)
{
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        bool is_mean = share->mean_seconds == rks_io_all(share->seconds);
        const double *kinds =
            share->rank != RKS_NONE || is_mean ? share->seconds : use->sums.seconds;
        double ranks = share->rank == RKS_NONE ? use->ranks : 1;
        double factor = rks_io_ratio(share->mean_seconds * ranks, rks_io_all(kinds));
        for (int kind = 0; kind < RKS_IO_KINDS; kind++)
            job->layer_mean_seconds[use->layer][kind] +=
                kinds[kind] * factor / (double)job->processes;
    }
}

static void clock_layers(rks_io_job *job, rks_io_clock *clock)
{
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (rks_io_all(job->layer_sums[layer].seconds) == 0) continue;
        job->layer_seconds[layer] = time_of(job, clock, IN_LAYER, layer);
        if (layer >= RKS_IO_MPIIO) continue;
        double under = time_of(job, clock, UNDER_LAYER, layer);
        double own = fmin(job->layer_seconds[layer] - under, job->run_time - job->io_seconds);
        if (own <= LIBRARY_SHARE * under) continue;
        job->outer_seconds[layer] = own;
        job->io_seconds += own;
    }
}

static void find_range(rks_io_job *job)
{
    job->least_seconds = job->io_seconds;
    job->most_seconds = job->io_seconds + job->turns.possible_seconds;
    uint32_t slowest = rks_map_get(&job->rank_index, (uint64_t)job->slowest_rank);
    if (slowest != RKS_NONE) {
        const rks_io_rank *rank = &job->ranks.items[slowest];
        job->least_seconds = fmax(0, job->least_seconds - rank->below * rank->seconds);
        job->most_seconds += rank->above * rank->seconds;
    }
    job->most_seconds = fmax(job->io_seconds, fmin(job->most_seconds, job->run_time));
}

rks_status rks_io_clock_job(rks_context *ctx, const rks_io_choices *choices, rks_io_job *job,
                            rks_error *err)
{
    mark_outermost(job);
    sum_uses(job);
    RKS_TRY(rks_io_set_pipes_aside(job, err));
    RKS_TRY(rks_io_split_shared(&choices->thresholds, job, err));
    RKS_TRY(rks_io_count_threads_once(ctx, choices, job, err));
    rks_io_clock clock;
    if (!rks_io_clock_open(job, &job->arena, &clock)) return rks_fail_memory(err);
    fit_into_run(job, &clock);
    find_means(job);
    clock_outermost(job, &clock);
    RKS_TRY(rks_io_find_turns(ctx, choices, job, err));
    if (job->turns.seconds > 0) {
        job->outer_seconds[job->uses.items[job->turns.use].layer] += job->turns.seconds;
        job->io_seconds += job->turns.seconds;
    }
    clock_layers(job, &clock);
    find_range(job);
    return RKS_OK;
}
