/* All that the analysis finds out about a trace. Times are ticks, and lie within the scope. */
#ifndef RKS_ANALYSIS_TRACE_STUDY_H
#define RKS_ANALYSIS_TRACE_STUDY_H

#include "analysis/trace/profile.h"
#include "analysis/trace/timeline.h"
#include "trace/match.h"
#include "trace/scope.h"

typedef enum rks_wait_kind {
    RKS_WAIT_LATE_SENDER,
    RKS_WAIT_LATE_RECEIVER,
    RKS_WAIT_BARRIER,
    RKS_WAIT_NXN,
    RKS_WAIT_EARLY_REDUCE,
    RKS_WAIT_LATE_BROADCAST,
    RKS_WAIT_EARLY_SCAN,
    RKS_WAIT_OMP_BARRIER,
    RKS_WAIT_FINALIZE, /* booked apart: it is neither in the total nor traced to a cause */
    RKS_WAIT_KINDS,
    /* A thread without a team. It costs nothing, but leads back to the thread that forks. */
    RKS_WAIT_FORK = RKS_WAIT_KINDS,
    RKS_WAIT_NONE,
} rks_wait_kind;

enum {
    RKS_SIZE_CLASSES = 65, /* class n has the sizes of n binary digits */
    RKS_COLLECTIVE_OPS = OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE + 2, /* and "other" */
    RKS_MOST_DELAYS = 100,
    RKS_FOLLOWED_DELAYS = 16,
};

/* Only words, so that the team can sum them. The moments are not cut to the window. */
typedef struct rks_location_sums {
    uint64_t has_events;
    uint64_t damaged;
    uint64_t first;
    uint64_t last;
    uint64_t work_begin; /* the end of MPI_Init, or `first` */
    uint64_t work_end;   /* the start of MPI_Finalize, or `last` */
    uint64_t finalizes;
    uint64_t finalize_leave;
    uint64_t in_calls; /* whether it has any time in a region */
    uint64_t useful;   /* of the work, outside MPI and the tracer */
    uint64_t in_mpi;   /* of the work */
    uint64_t waiting;
    uint64_t cost; /* in units of `cost_scale` */
    uint64_t critical;
} rks_location_sums;

/* Only words, too. */
typedef struct rks_totals {
    uint64_t events;
    uint64_t unanalysed[RKS_EVENT_LIMIT];
    uint64_t samples;
    uint64_t matched;
    uint64_t unmatched_sends;
    uint64_t unmatched_receives;
    uint64_t bytes;
    uint64_t sizes[RKS_SIZE_CLASSES];
    uint64_t size_bytes[RKS_SIZE_CLASSES];
    uint64_t one_sided;
    uint64_t one_sided_bytes;
    struct rks_collective_sums {
        uint64_t operations;
        uint64_t calls;
        uint64_t bytes_sent;
        uint64_t ticks;
    } collectives[RKS_COLLECTIVE_OPS];
    uint64_t partial_collectives; /* whose members are missing or disagree */
    uint64_t
        recorded[RKS_WAIT_KINDS]; /* operations that could have such a wait, in the whole run */
    uint64_t dependencies;
    uint64_t violations;
    uint64_t waits[RKS_WAIT_KINDS];
    uint64_t wait_counts[RKS_WAIT_KINDS];
    uint64_t wrong_order;
    uint64_t avoidable_order; /* the part of that outside MPI_Waitall */
    uint64_t idle_threads;    /* between their teams, during the work */
} rks_totals;

/* Maps the values from `first` on to `cells` cells of `step` each. */
typedef struct rks_bins {
    uint64_t first;
    uint64_t step;
    size_t cells;
} rks_bins;

rks_bins rks_bins_over(uint64_t first, uint64_t count, size_t most_cells);

/* The cell of a value; `cells` or more if it has none. */
static inline size_t rks_bin_of(const rks_bins *bins, uint64_t value)
{
    if (value < bins->first) return bins->cells;
    return bins->step == 1 ? value - bins->first : (value - bins->first) / bins->step;
}

/* The ranks that one delay reached through long waits. */
typedef struct rks_wave {
    uint64_t ranks;
    uint64_t hops;         /* the longest chain of point-to-point waits */
    uint64_t end;          /* of its last wait */
    bool collective;       /* a collective passed it on */
    double ranks_per_tick; /* 0 if it did not travel */
    double hops_per_tick;
} rks_wave;

/* One stay of a location in a call path that made others wait. */
typedef struct rks_delay {
    uint32_t location;
    uint32_t path;
    uint64_t begin;
    uint64_t length;
    double lateness; /* the longest wait that it caused directly */
    double cost;
    double direct_cost;
    rks_wave wave; /* without ranks if it was not followed */
} rks_delay;

typedef enum rks_factor {
    RKS_FACTOR_PARALLEL,
    RKS_FACTOR_LOAD_BALANCE,
    RKS_FACTOR_COMMUNICATION,
    RKS_FACTOR_SERIALISATION,
    RKS_FACTOR_TRANSFER,
    RKS_FACTORS,
} rks_factor;

typedef struct rks_efficiency {
    uint64_t begin; /* the window that the figures cover */
    uint64_t end;
    uint32_t ranks;
    double elapsed; /* without the tracer's time on the critical path */
    double useful_sum;
    double useful_most;
    double factors[RKS_FACTORS]; /* NaN where unknown */
} rks_efficiency;

typedef struct rks_study {
    const rks_defs *defs;
    const char *name;
    rks_scope scope;
    bool aligned;
    uint64_t run_begin; /* of the whole trace */
    uint64_t run_end;
    uint64_t begin; /* the same, cut to the window */
    uint64_t end;
    uint64_t work_begin; /* and to the time between MPI_Init and MPI_Finalize */
    uint64_t work_end;
    uint32_t last_to_finalize; /* a location, or RKS_NONE */

    rks_profile profile;
    uint32_t *twins;          /* per path: the first that is the same within a parallel region */
    uint64_t *team_exclusive; /* per path, with that of the worker threads' twin */
    rks_location_sums *locations;
    rks_totals totals;
    rks_match_totals matching; /* its counts of messages are of the whole trace */
    uint64_t worst_violation;

    rks_bins matrix_bins;
    uint64_t *matrix; /* bytes by sender and receiver, then transfers likewise */

    bool unknown[RKS_WAIT_KINDS];
    uint64_t waiting;
    rks_spread *path_waits; /* per path: its other waits, then its late receivers */
    uint64_t *path_kinds;   /* per path: the kind of those other waits */
    rks_bins map_ranks;
    rks_bins map_times;
    uint64_t *wait_map;

    rks_spread *critical;        /* per path */
    uint64_t critical_elsewhere; /* on ranks outside the scope */
    uint64_t critical_useful;    /* of the work, on any rank: outside MPI and the tracer */
    uint64_t critical_tracer;

    double cost_scale;      /* costs are summed as whole numbers of ticks times this */
    rks_spread *path_costs; /* per path: all, then the short-term part */
    double unexplained;
    rks_delay delays[RKS_MOST_DELAYS]; /* costliest first */
    size_t delay_count;

    rks_efficiency efficiency;

    rks_timelines *overlay; /* labelled as below, if it was asked for */
} rks_study;

enum { RKS_OVERLAY_CRITICAL = RKS_WAIT_KINDS, RKS_OVERLAY_NOTHING };

typedef enum rks_study_depth {
    RKS_STUDY_FULL,
    RKS_STUDY_OVERLAY,
} rks_study_depth;

/* A team step, after which process 0 has the result. `trace` must outlive it. */
rks_status rks_study_run(rks_context *ctx, rks_trace *trace, rks_study_depth depth, rks_study **out,
                         rks_error *err);
void rks_study_close(rks_study *study);

typedef struct rks_term {
    const char *key; /* in JSON */
    const char *name;
    const char *meaning;
} rks_term;

extern const rks_term rks_wait_kinds[RKS_WAIT_KINDS];
extern const rks_term rks_factors[RKS_FACTORS];

/* A timestamp as people see it: seconds from the origin. */
static inline double rks_study_moment(const rks_study *study, uint64_t time)
{
    return rks_defs_seconds(study->defs, (double)(int64_t)(time - study->defs->origin));
}

#endif
