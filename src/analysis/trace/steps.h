/* The steps of a study, in order, and the records that pass between them. Each step works on this
 * process's locations in parallel; shuffles bring the records to the right location. */
#ifndef RKS_ANALYSIS_TRACE_STEPS_H
#define RKS_ANALYSIS_TRACE_STEPS_H

#include "analysis/trace/profiler.h"
#include "analysis/trace/study.h"
#include "base/parallel.h"
#include "base/shuffle.h"

/* What one thread sums by itself. */
typedef struct rks_tally {
    rks_profiler profiler;
    rks_totals totals;
    uint64_t worst_violation;
    uint64_t *matrix;
} rks_tally;

typedef struct rks_work {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    rks_study *study;
    rks_study_depth depth;
    unsigned workers;
    uint64_t memory;         /* for records */
    uint32_t first_location; /* this process's */
    uint32_t end_location;
    uint8_t *traits; /* per region */
    rks_tally *tallies;
    uint32_t *scanned_by; /* per location, the worker whose path numbers its records use */

    rks_timelines *timelines;
    rks_matcher *matcher;
    rks_shuffle *unnumbered; /* collectives of ranks with several threads */
    rks_shuffle *collectives;
    rks_shuffle *candidates;
    rks_shuffle *contacts;
    rks_shuffle *waits;
    rks_shuffle *excesses;
    rks_shuffle *verdicts;
    rks_shuffle *critical;
} rks_work;

/* Reads the trace: the profile, timelines, and the ends of messages and collectives. */
rks_status rks_scan(rks_work *work, rks_error *err);
/* Lets the call paths of a team's threads be compared. */
rks_status rks_join_twins(rks_work *work, rks_error *err);
/* Both turn what belongs together into candidates: reasons for which a call may have waited. */
rks_status rks_match_messages(rks_work *work, rks_error *err);
rks_status rks_match_collectives(rks_work *work, rks_error *err);
/* Charges each call its one wait, and makes that a contact of both locations. */
rks_status rks_settle_waits(rks_work *work, rks_error *err);
/* Compares what the two locations of each wait did since they last met. */
rks_status rks_compare_stretches(rks_work *work, rks_error *err);
/* Walks all waits back in time, passing costs on and following the critical path. */
rks_status rks_sweep(rks_work *work, rks_error *err);
/* Book the sweep's results to call paths. */
rks_status rks_book_critical_path(rks_work *work, rks_error *err);
rks_status rks_book_costs(rks_work *work, rks_error *err);
rks_status rks_follow_waves(rks_work *work, rks_error *err);
rks_status rks_draw_overlay(rks_work *work, rks_error *err);
void rks_rate_efficiency(rks_study *study);
void rks_mark_unknown_waits(rks_study *study);

static inline uint64_t rks_finalize_wait_end(const rks_study *study, uint32_t location)
{
    return RKS_MIN(study->locations[study->last_to_finalize].work_end,
                   study->locations[location].finalize_leave);
}

/* One member's part in a collective, an OpenMP barrier or the start of a thread team. */
typedef struct rks_part {
    uint32_t location;
    uint32_t communicator;
    uint32_t op;   /* OTF2_CollectiveOp, or as below */
    uint32_t root; /* a location; at the start of a team, the member's own if it forked */
    uint32_t path;
    uint64_t begin;
    uint64_t end;
    uint64_t sent; /* in an OpenMP barrier: the ticks spent running tasks */
    uint64_t received;
} rks_part;

enum { RKS_OP_TEAM_BARRIER = 256, RKS_OP_TEAM_BEGIN };
enum { RKS_COLLECTIVE_BUCKETS = 4096 };

/* Counts each location's collectives by communicator. Starts as {0}. */
rks_status rks_add_part(rks_work *work, unsigned worker, rks_map *counts, const rks_part *part,
                        rks_error *err);
void rks_add_transfer(const rks_study *study, rks_tally *tally, uint32_t from_rank,
                      uint32_t to_rank, uint64_t bytes);

/* Notes that something on `location` at `time` depends on something else at `cause`. */
static inline void rks_check_clocks(const rks_study *study, rks_tally *tally, uint32_t location,
                                    uint64_t time, uint64_t cause)
{
    const rks_scope *scope = &study->scope;
    if (time < scope->begin || time > scope->end || !rks_scope_has(scope, study->defs, location))
        return;
    tally->totals.dependencies++;
    if (time >= cause) return;
    tally->totals.violations++;
    tally->worst_violation = RKS_MAX(tally->worst_violation, cause - time);
}

/* Candidates, by waiting location. RKS_WAIT_NONE marks a message that waited for its receive. */
enum {
    RKS_CANDIDATE_BEGIN,
    RKS_CANDIDATE_KIND,
    RKS_CANDIDATE_CAUSER,
    RKS_CANDIDATE_LENGTH,
    RKS_CANDIDATE_PATH,
    RKS_CANDIDATE_SENT, /* messages: as a difference from the beginning */
    RKS_CANDIDATE_WORDS,
};

/* Contacts, by location: the moments at which it is in step with others. */
enum { RKS_CONTACT_WAITED, RKS_CONTACT_CAUSED, RKS_CONTACT_MPI, RKS_CONTACT_TEAM };
enum {
    RKS_CONTACT_TIME, /* the end of the wait */
    RKS_CONTACT_ROLE,
    RKS_CONTACT_PEER,   /* a location, or for a collective the communicator */
    RKS_CONTACT_LENGTH, /* this and the kind: only for the one who waited */
    RKS_CONTACT_KIND,
    RKS_CONTACT_WORDS,
};

/* Waits, on process 0, latest first. Buckets are ranges of time. */
enum {
    RKS_WAIT_AGE, /* from its end to the end of the run */
    RKS_WAIT_WAITER,
    RKS_WAIT_CAUSER,
    RKS_WAIT_LENGTH,
    RKS_WAIT_KIND,
    RKS_WAIT_NUMBER,        /* among the waiter's waits */
    RKS_WAIT_INHERIT_FIRST, /* the numbers of the causer's own waits in the stretch */
    RKS_WAIT_INHERIT_COUNT,
    RKS_WAIT_INHERITED, /* their length: W */
    RKS_WAIT_EXCESS,    /* the causer's extra time: D */
    RKS_WAIT_SUSPECT,   /* how long before the end the stay with most of that began; 0 for none */
    RKS_WAIT_WORDS,
    RKS_TIME_BUCKETS = 256,
};

static inline uint32_t rks_time_bucket(const rks_study *study, uint64_t ticks)
{
    return (uint32_t)(ticks / ((study->run_end - study->run_begin) / RKS_TIME_BUCKETS + 1));
}

/* Excesses and verdicts, by causer, start with the wait's end, its waiter and a 0. An excess record
 * goes on with several of these, and the next record may continue it. */
enum { RKS_EXCESS_PATH, RKS_EXCESS_TICKS, RKS_EXCESS_SUSPECT, RKS_EXCESS_STAY, RKS_EXCESS_WORDS };
/* What each tick of excess costs, as the bits of doubles. */
enum { RKS_VERDICT_SHORT = RKS_SHUFFLE_KEY, RKS_VERDICT_LONG, RKS_VERDICT_WORDS };

/* Pieces of the critical path, by location. */
enum { RKS_PIECE_BEGIN, RKS_PIECE_LENGTH };

/* The ticks of a wait that count towards the report. */
static inline uint64_t rks_charged(const rks_study *study, uint32_t location, uint64_t kind,
                                   uint64_t end, uint64_t length)
{
    if (kind == RKS_WAIT_FORK || !rks_scope_has(&study->scope, study->defs, location)) return 0;
    return rks_scope_overlap(&study->scope, end - length, end);
}

/* The profile's numbers for the paths in a location's records. */
static inline const uint32_t *rks_final_paths(const rks_work *work, uint32_t location)
{
    return work->tallies[work->scanned_by[location]].profiler.final_paths;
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
