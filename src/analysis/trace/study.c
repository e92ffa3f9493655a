#include "analysis/trace/collectives.h"
#include "analysis/trace/gpu_steps.h"
#include "analysis/trace/signals.h"
#include "base/team.h"
#include "trace/align.h"
#include "trace/last_state.h"
#include <stdlib.h>

enum {
    MAP_RANK_CELLS = 128,
    MAP_TIME_CELLS = 192,
    MEMORY_PER_WORKER = 6 << 20,
    MEMORY_PER_LOCATION = 512,
    MEMORY_PER_REGION = 48,
    MEMORY_PER_REGION_AND_WORKER = 56,
    LEAST_MEMORY = 1 << 20,
};

/* A call that does not have to wait for anybody is over in about this time. */
static const double BRIEF_SECONDS = 10e-6;

rks_bins rks_bins_over(uint64_t first, uint64_t count, size_t most_cells)
{
    uint64_t step = count ? (count - 1) / most_cells + 1 : 1;
    return (rks_bins){first, step, count ? (count - 1) / step + 1 : 1};
}

rks_status rks_open_by_location(rks_work *work, unsigned memory_divisor, rks_shuffle **out,
                                rks_error *err)
{
    return rks_shuffle_open(work->ctx, work->defs->location_count, work->memory / memory_divisor,
                            out, err);
}

rks_status rks_for_parts(rks_work *work, const rks_shuffle *shuffle, rks_task_fn *task, void *job,
                         rks_error *err)
{
    return rks_parallel(work->ctx, work->workers, rks_shuffle_parts(shuffle), task, job, err);
}

void rks_drop_shuffle(rks_shuffle **shuffle)
{
    rks_shuffle_close(*shuffle);
    *shuffle = NULL;
}

void rks_add_words(void *into, const void *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((uint64_t *)into)[i] += ((const uint64_t *)from)[i];
}

static void choose_rank_bins(rks_study *study)
{
    uint32_t first, end;
    rks_scope_rank_span(&study->scope, study->defs, &first, &end);
    study->map_ranks = rks_bins_over(first, end - first, MAP_RANK_CELLS);
}

static rks_status reserve_regions(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    uint64_t regions = work->defs->region_count;
    uint64_t shared = MEMORY_PER_REGION + study->profile.counters.count * sizeof(double);
    return rks_reserve(work->ctx, &study->memory,
                       regions * (shared + (uint64_t)work->workers * MEMORY_PER_REGION_AND_WORKER),
                       study->name, "the sums of its regions", err);
}

/* What is left for records. */
static void share_memory(rks_work *work)
{
    uint64_t taken = (uint64_t)work->workers * MEMORY_PER_WORKER +
                     (uint64_t)work->defs->location_count * MEMORY_PER_LOCATION;
    work->memory =
        RKS_MAX(rks_budget_share(work->ctx, RKS_USE_WHOLE_JOB), taken + LEAST_MEMORY) - taken;
}

static rks_status prepare(rks_work *work, rks_error *err)
{
    const rks_defs *defs = work->defs;
    rks_study *study = work->study;
    RKS_TRY(rks_scope_read(work->ctx, defs, &study->scope, err));
    choose_rank_bins(study);
    rks_counters_choose(defs, &study->profile.counters);

    unsigned rank = rks_team_rank(work->ctx);
    unsigned size = rks_team_size(work->ctx);
    work->first_location = (uint32_t)rks_team_share(defs->location_count, rank, size);
    work->end_location = (uint32_t)rks_team_share(defs->location_count, rank + 1, size);
    RKS_TRY(reserve_regions(work, err));
    share_memory(work);
    work->brief = (uint64_t)(BRIEF_SECONDS * (double)defs->ticks_per_second);

    uint32_t regions = defs->region_count + RKS_EXTRA_REGIONS;
    study->locations = calloc((size_t)defs->location_count + 1, sizeof *study->locations);
    work->scanned_by = calloc((size_t)defs->location_count + 1, sizeof *work->scanned_by);
    work->traits = calloc(regions, sizeof *work->traits);
    work->tallies = calloc(work->workers, sizeof *work->tallies);
    if (!study->locations || !work->scanned_by || !work->traits || !work->tallies)
        return rks_fail_memory(err);
    for (uint32_t region = 0; region < regions; region++)
        work->traits[region] = rks_region_traits(defs, region);
    for (rks_tally *tally = work->tallies; tally < work->tallies + work->workers; tally++) {
        RKS_TRY(rks_profiler_open(&tally->profiler, work->ctx, work->trace,
                                  &study->profile.counters, err));
    }
    return RKS_OK;
}

/* The shares of memory that are in use at any one time add up to less than 1. */
static rks_status open_scan_outputs(rks_work *work, rks_error *err)
{
    rks_context *ctx = work->ctx;
    uint64_t part = work->memory / 32;
    RKS_TRY(rks_timelines_open(ctx, work->defs->location_count, 3 * part, &work->timelines, err));
    RKS_TRY(rks_matcher_open(ctx, work->defs, 13 * part, &work->matcher, err));
    rks_matcher_count_within(work->matcher, &work->study->scope);
    RKS_TRY(rks_shuffle_open(ctx, work->defs->rank_count, part, &work->unnumbered, err));
    RKS_TRY(rks_shuffle_open(ctx, RKS_SIGNAL_BUCKETS, part, &work->signals, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->candidates, err));
    RKS_TRY(rks_shuffle_open_gathered(ctx, work->defs->location_count, 2 * part, &work->sums, err));
    for (unsigned worker = 0; worker < work->workers; worker++) {
        work->tallies[worker].sums.shuffle = work->sums;
        work->tallies[worker].sums.worker = worker;
    }
    return rks_shuffle_open(ctx, RKS_COLLECTIVE_BUCKETS, 3 * part, &work->collectives, err);
}

/* Gives every process the figures that each location's owner has so far. */
static rks_status share_locations(rks_work *work, rks_error *err)
{
    rks_location_sums *sums = work->study->locations;
    uint32_t count = work->defs->location_count;
    memset(sums, 0, work->first_location * sizeof *sums);
    memset(sums + work->end_location, 0, (count - work->end_location) * sizeof *sums);
    return rks_team_sum(work->ctx, (uint64_t *)sums, count * RKS_WORDS_OF(rks_location_sums), err);
}

static uint32_t last_to_finalize(const rks_study *study)
{
    uint32_t last = RKS_NONE;
    for (uint32_t location = 0; location < study->defs->location_count; location++) {
        const rks_location_sums *sums = &study->locations[location];
        if (sums->finalizes &&
            (last == RKS_NONE || sums->work_end > study->locations[last].work_end))
            last = location;
    }
    return last;
}

/* While some rank of an unfinished job has not come to MPI_Finalize, the work is not over. */
static void reopen_work(rks_study *study)
{
    rks_location_sums *end = study->locations + study->defs->location_count;
    bool is_over = true;
    for (const rks_location_sums *sums = study->locations; sums < end; sums++)
        is_over &= sums->finalizes || !sums->initialises;
    for (rks_location_sums *sums = study->locations; !is_over && sums < end; sums++) {
        if (sums->finalizes) sums->work_end = sums->last;
        sums->finalizes = 0;
    }
}

static rks_status find_extent(rks_study *study, rks_error *err)
{
    const rks_defs *defs = study->defs;
    if (*rks_defs_property(defs, RKS_PROPERTY_UNFINISHED)) reopen_work(study);
    study->last_to_finalize = last_to_finalize(study);
    study->work_begin = UINT64_MAX;
    for (uint32_t location = 0; location < defs->location_count; location++) {
        const rks_location_sums *sums = &study->locations[location];
        if (!sums->has_events) continue;
        study->run_begin = RKS_MIN(study->run_begin, sums->first);
        study->run_end = RKS_MAX(study->run_end, sums->last);
        if (sums->initialises) study->work_begin = RKS_MIN(study->work_begin, sums->work_begin);
    }
    if (study->run_begin > study->run_end) study->run_begin = study->run_end = defs->origin;
    if (study->work_begin == UINT64_MAX) study->work_begin = study->run_begin;
    study->work_end = study->run_end;
    if (study->last_to_finalize != RKS_NONE)
        study->work_end = study->locations[study->last_to_finalize].work_end;
    study->begin = RKS_MAX(study->run_begin, study->scope.begin);
    study->end = RKS_MIN(study->run_end, study->scope.end);
    if (study->begin > study->end)
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: nothing lies between --begin and --end; the trace runs from %.9g s to "
                        "%.9g s",
                        study->name, rks_study_moment(study, study->run_begin),
                        rks_study_moment(study, study->run_end));
    study->work_begin = RKS_MIN(RKS_MAX(study->work_begin, study->begin), study->end);
    study->work_end = RKS_MAX(RKS_MIN(study->work_end, study->end), study->work_begin);
    study->map_times =
        rks_bins_over(study->work_begin, study->work_end - study->work_begin, MAP_TIME_CELLS);
    return RKS_OK;
}

static rks_status merge_profiles(rks_work *work, rks_error *err)
{
    rks_profiler **profilers = (rks_profiler **)calloc(work->workers, sizeof *profilers);
    if (!profilers) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < work->workers; worker++)
        profilers[worker] = &work->tallies[worker].profiler;
    rks_status st =
        rks_profile_merge(work->ctx, profilers, work->workers, &work->study->profile, err);
    free((void *)profilers);
    return st;
}

static rks_status merge_tallies(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    for (rks_tally *tally = work->tallies; tally < work->tallies + work->workers; tally++) {
        rks_add_words(&study->totals, &tally->totals, RKS_WORDS_OF(rks_totals));
        study->worst_violation = RKS_MAX(study->worst_violation, tally->worst_violation);
    }
    RKS_TRY(rks_team_sum(work->ctx, (uint64_t *)&study->totals, RKS_WORDS_OF(rks_totals), err));
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        if (rks_wait_states[kind].account == RKS_WAITING)
            study->waiting += study->totals.waits[kind].ticks;
    /* Each receive without a record took one of the sends that are left. */
    uint64_t taken = 0;
    for (uint32_t location = 0; location < work->defs->location_count; location++)
        taken += study->locations[location].bare_receives;
    taken = RKS_MIN(taken, study->totals.unmatched_sends);
    study->totals.unmatched_sends -= taken;
    study->totals.matched += taken;
    study->matching.cancelled -= RKS_MIN(study->matching.cancelled, study->totals.withdrawn);
    return rks_team_max(work->ctx, &study->worst_violation, 1, err);
}

static rks_status trace_waits(rks_work *work, rks_error *err)
{
    static rks_status (*const steps[])(rks_work *, rks_error *) = {
        rks_follow_gpus,  rks_match_signals,      rks_find_idle_workers, rks_find_unended_waits,
        rks_settle_waits, merge_tallies,          rks_compare_stretches, rks_sweep,
        rks_draw_overlay, rks_book_critical_path, rks_book_costs,        rks_follow_waves,
        rks_gather_sums,  rks_find_causes,        rks_rate_efficiency,
    };
    rks_progress_begin(work->ctx, "Tracing waits", RKS_COUNT(steps));
    for (size_t step = 0; step < RKS_COUNT(steps); step++) {
        RKS_TRY(steps[step](work, err));
        rks_progress_add(work->ctx, 1);
    }
    return RKS_OK;
}

/* Goes as far as it takes to know whether the clocks agree. */
static rks_status read_and_match(rks_work *work, rks_order_check *order, rks_error *err)
{
    RKS_TRY(prepare(work, err));
    RKS_TRY(open_scan_outputs(work, err));
    RKS_TRY(rks_prepare_gpus(work, err));
    const rks_scope *scope = &work->study->scope;
    if (work->listener)
        RKS_TRY(work->listener->begin(work->listener->user, &work->listening, err));
    else if (rks_trace_focus(work->trace, scope->begin, scope->end))
        RKS_TRY(rks_trace_extent(work->trace, &work->study->run_begin, &work->study->run_end, err));
    rks_status st = rks_scan(work, err);
    rks_trace_focus(work->trace, 0, UINT64_MAX);
    RKS_TRY(st);
    RKS_TRY(share_locations(work, err));
    RKS_TRY(merge_profiles(work, err));
    share_memory(work);
    RKS_TRY(find_extent(work->study, err));
    rks_place_threads(work->study);
    rks_place_gpus(work->study);
    rks_progress_begin(work->ctx, "Matching messages", 1);
    RKS_TRY(rks_join_twins(work, err));
    RKS_TRY(rks_match_messages(work, err));
    RKS_TRY(rks_match_collectives(work, err));
    *order = (rks_order_check){0};
    for (unsigned worker = 0; worker < work->workers; worker++)
        rks_order_add(order, &work->tallies[worker].order);
    return rks_order_share(work->ctx, order, err);
}

static void release_work(rks_work *work)
{
    for (unsigned worker = 0; work->tallies && worker < work->workers; worker++) {
        rks_profiler_release(&work->tallies[worker].profiler);
    }
    free(work->tallies);
    free(work->traits);
    free(work->same_paths);
    free(work->scanned_by);
    rks_timelines_close(work->timelines);
    rks_timelines_close(work->gpu_places);
    rks_matcher_close(work->matcher);
    rks_shuffle *shuffles[] = {work->unnumbered, work->collectives, work->candidates,
                               work->contacts,   work->waits,       work->excesses,
                               work->verdicts,   work->critical,    work->sums,
                               work->signals,    work->links,       work->gpu_records};
    for (size_t i = 0; i < RKS_COUNT(shuffles); i++)
        rks_shuffle_close(shuffles[i]);
    *work = (rks_work){.ctx = work->ctx,
                       .trace = work->trace,
                       .study = work->study,
                       .depth = work->depth,
                       .listener = work->listener};
}

/* Drops what `work` holds, and begins again with the clocks as they are now. */
static rks_status begin_study(rks_work *work, rks_order_check *order, rks_error *err)
{
    release_work(work);
    rks_study_close(work->study);
    work->study = calloc(1, sizeof *work->study);
    work->defs = rks_trace_defs(work->trace);
    work->workers = rks_workers(work->ctx);
    if (!work->study) return rks_fail_memory(err);
    work->study->defs = work->defs;
    work->study->run_begin = UINT64_MAX;
    work->study->keeps_clocks = !rks_trace_may_repair_clocks(work->trace);
    work->study->name = rks_trace_name(work->trace);
    work->study->alignment = rks_trace_alignment(work->trace);
    return read_and_match(work, order, err);
}

/* Most traces have sound clocks, so they are taken on trust until the matching shows otherwise. */
static rks_status begin_with_sound_clocks(rks_work *work, rks_error *err)
{
    rks_order_check raw, aligned;
    RKS_TRY(begin_study(work, &raw, err));
    if (!rks_clocks_are_apart(&raw, work->defs->ticks_per_second) ||
        !rks_trace_may_repair_clocks(work->trace))
        return RKS_OK;
    release_work(work);
    RKS_TRY(rks_trace_align_clocks(work->ctx, work->trace, err));
    RKS_TRY(begin_study(work, &aligned, err));
    if (aligned.worst < raw.worst || aligned.violations < raw.violations) return RKS_OK;
    /* It was not the clocks: records are missing, so that some events are paired wrongly. */
    RKS_TRY(rks_trace_set_alignment(work->trace, NULL, err));
    return begin_study(work, &raw, err);
}

rks_status rks_study_run(rks_context *ctx, rks_trace *trace, rks_study_depth depth,
                         const rks_listener *listener, rks_study **out, rks_error *err)
{
    *out = NULL;
    if (rks_trace_is_lossy(trace))
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s holds only a lossy level of detail, which would give wrong figures; "
                        "use the original trace, or convert that again without --plain",
                        rks_trace_name(trace));
    rks_work work = {.ctx = ctx, .trace = trace, .depth = depth, .listener = listener};
    rks_budget_keep_pages(ctx);
    rks_status st = begin_with_sound_clocks(&work, err);
    if (st == RKS_OK) st = trace_waits(&work, err);
    release_work(&work);
    rks_budget_drop_pages(ctx);
    if (st == RKS_OK)
        *out = work.study;
    else
        rks_study_close(work.study);
    return st;
}

void rks_study_close(rks_study *study)
{
    if (!study) return;
    rks_reservation_release(&study->memory);
    rks_scope_release(&study->scope);
    rks_profile_release(&study->profile);
    rks_timelines_close(study->overlay);
    free(study->locations);
    free(study->twins);
    free(study->folded);
    free(study->first_streams);
    rks_gpu_study_release(&study->gpu);
    free(study->busy);
    free(study->files);
    free(study->matrix);
    free(study->path_waits.items);
    for (size_t cause = 0; cause < study->cause_count; cause++)
        free(study->causes[cause].ranks);
    free(study->wait_map);
    free(study->critical);
    free(study->path_costs.items);
    free(study);
}
