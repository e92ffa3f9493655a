/* The steps of a study, in order. Each works on this process's locations in parallel, and shuffles
 * bring its records (records.h) to the location that needs them next. */
#ifndef RKS_ANALYSIS_TRACE_STEPS_H
#define RKS_ANALYSIS_TRACE_STEPS_H

#include "analysis/trace/profiler.h"
#include "analysis/trace/records.h"
#include "analysis/trace/study.h"
#include "analysis/trace/sums.h"
#include "base/parallel.h"

/* What one thread sums by itself. */
typedef struct rks_tally {
    rks_profiler profiler;
    rks_totals totals;
    uint64_t worst_violation;
    rks_order_check order; /* whatever the scope */
    rks_sums sums;
} rks_tally;

typedef struct rks_work {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    rks_study *study;
    rks_study_depth depth;
    const rks_listener *listener; /* or NULL */
    rks_consumer listening;
    unsigned workers;
    uint64_t memory;         /* for records */
    uint64_t brief;          /* so many ticks are too few to say that a call was held up */
    uint32_t first_location; /* this process's */
    uint32_t end_location;
    uint8_t *traits; /* per region */
    rks_tally *tallies;
    uint32_t *scanned_by; /* per location, the worker whose path numbers its records use */
    bool follows_gpus;    /* the trace may have kernels or steps */
    uint32_t *same_paths; /* each path's own number, for timelines that are written later */
    uint32_t nccl_path;   /* the one with most time */

    rks_timelines *timelines;
    rks_timelines *gpu_places; /* only for an overlay; see gpu_steps.h */
    rks_matcher *matcher;
    rks_shuffle *sums;
    rks_shuffle *unnumbered; /* collectives of ranks with several threads */
    rks_shuffle *collectives;
    rks_shuffle *signals;
    rks_shuffle *candidates;
    rks_shuffle *contacts;
    rks_shuffle *waits;
    rks_shuffle *excesses;
    rks_shuffle *verdicts;
    rks_shuffle *critical;
    rks_shuffle *gpu_records;
    rks_shuffle *links; /* only for an overlay */
} rks_work;

/* Reads the trace: the profile, timelines, and the ends of messages and collectives. */
rks_status rks_scan(rks_work *work, rks_error *err);
/* Lets the call paths of a team's threads be compared. */
rks_status rks_join_twins(rks_work *work, rks_error *err);
/* These find the reasons for which calls may have waited, and give them to rks_add_wait(). */
rks_status rks_match_messages(rks_work *work, rks_error *err);
rks_status rks_match_collectives(rks_work *work, rks_error *err);
rks_status rks_match_signals(rks_work *work, rks_error *err);
rks_status rks_find_unended_waits(rks_work *work, rks_error *err);
rks_status rks_find_idle_workers(rks_work *work, rks_error *err);
/* Shares each call's time among its reasons, and makes each wait a contact of both locations. */
rks_status rks_settle_waits(rks_work *work, rks_error *err);
/* Books the ledger, and compares what the two locations of each wait did since they last met. */
rks_status rks_compare_stretches(rks_work *work, rks_error *err);
/* Walks all waits back in time, passing costs on and following the critical path. */
rks_status rks_sweep(rks_work *work, rks_error *err);
rks_status rks_draw_overlay(rks_work *work, rks_error *err);
/* Book the sweep's results to call paths. */
rks_status rks_book_critical_path(rks_work *work, rks_error *err);
rks_status rks_book_costs(rks_work *work, rks_error *err);
rks_status rks_follow_waves(rks_work *work, rks_error *err);
/* On process 0: adds up the sums of all locations, and then finds the causes in them. */
rks_status rks_gather_sums(rks_work *work, rks_error *err);
rks_status rks_find_causes(rks_work *work, rks_error *err);
rks_status rks_rate_efficiency(rks_work *work, rks_error *err);

/* Sets what the ledger covers of each location, once all have been scanned. */
void rks_place_threads(rks_study *study);

typedef struct rks_found_wait {
    uint32_t location;
    rks_wait_kind kind;
    uint64_t begin;
    uint64_t end;    /* on the causer too: the moment at which it let the waiter go */
    uint32_t causer; /* a location, or RKS_NONE */
    unsigned flags;  /* rks_wait_flag */
    /* Of a one-sided wait, the moment from which on the causer is charged. Of a message, when it
     * was sent. */
    uint64_t since;
} rks_found_wait;

/* A wait that ends when it begins, or before, is left out. */
void rks_add_wait(rks_work *work, unsigned worker, const rks_found_wait *wait);

/* Notes a call that may have waited in this way, which the trace cannot tell. */
static inline void rks_add_untold(rks_work *work, unsigned worker, uint32_t location,
                                  rks_wait_kind kind, uint64_t begin, uint64_t end)
{
    rks_add_wait(work, worker,
                 &(rks_found_wait){location, kind, begin, end, RKS_NONE, RKS_UNTOLD, begin});
}

/* Notes that something on `location` at `time` depends on something else at `cause`. */
static inline void rks_check_clocks(const rks_study *study, rks_tally *tally, uint32_t location,
                                    uint64_t time, uint64_t cause)
{
    const rks_scope *scope = &study->scope;
    rks_order_note(&tally->order, cause, time);
    if (time < scope->begin || time > scope->end || !rks_scope_has(scope, study->defs, location))
        return;
    tally->totals.dependencies++;
    if (time >= cause) return;
    tally->totals.violations++;
    tally->worst_violation = RKS_MAX(tally->worst_violation, cause - time);
}

static inline void rks_add_transfer(rks_work *work, unsigned worker, uint32_t from_rank,
                                    uint32_t to_rank, uint64_t bytes)
{
    rks_sum *sum = rks_sum_for(&work->tallies[worker].sums, work->defs->ranks[to_rank].locations[0],
                               RKS_SUM_TRAFFIC, from_rank, 0);
    sum->amount += bytes;
    sum->transfers++;
}

enum { RKS_TIME_BUCKETS = 256 };

static inline uint32_t rks_time_bucket(const rks_study *study, uint64_t ticks)
{
    return (uint32_t)(ticks / ((study->run_end - study->run_begin) / RKS_TIME_BUCKETS + 1));
}

/* The part of the run in which a location's waits of a kind count towards the report. */
static inline rks_scope rks_charged_window(const rks_study *study, uint32_t location,
                                           rks_wait_kind kind)
{
    const rks_location_sums *sums = &study->locations[location];
    if (sums->begin == sums->end || !rks_scope_has(&study->scope, study->defs, location))
        return (rks_scope){.begin = UINT64_MAX};
    uint64_t end = kind == RKS_WAIT_FINALIZE ? sums->end : sums->work_end;
    return (rks_scope){.begin = RKS_MAX(sums->work_begin, study->scope.begin),
                       .end = RKS_MIN(end, study->scope.end)};
}

/* The ticks of a wait that count. */
static inline uint64_t rks_charged(const rks_study *study, uint32_t location, rks_wait_kind kind,
                                   uint64_t end, uint64_t length)
{
    rks_scope window = rks_charged_window(study, location, kind);
    return rks_scope_overlap(&window, end - length, end);
}

/* The profile's numbers for the paths in a location's records. */
static inline const uint32_t *rks_scanned_paths(const rks_work *work, uint32_t location)
{
    return work->tallies[work->scanned_by[location]].profiler.final_paths;
}

/* The same for its timeline, once the GPUs have been followed. */
static inline const uint32_t *rks_final_paths(const rks_work *work, uint32_t location)
{
    return rks_stands_for_gpus(work->study, location) ? work->same_paths
                                                      : rks_scanned_paths(work, location);
}

/* A shuffle by location with this part of the memory, and a parallel run over its parts. */
rks_status rks_open_by_location(rks_work *work, unsigned memory_divisor, rks_shuffle **out,
                                rks_error *err);
rks_status rks_for_parts(rks_work *work, const rks_shuffle *shuffle, rks_task_fn *task, void *job,
                         rks_error *err);
void rks_drop_shuffle(rks_shuffle **shuffle);
/* Ends the phase's sums: `into` gains `count` words. */
void rks_add_words(void *into, const void *from, size_t count);

#endif
