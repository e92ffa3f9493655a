/* All that the analysis finds out about a trace. Times are ticks, and lie within the scope. */
#ifndef RKS_ANALYSIS_TRACE_STUDY_H
#define RKS_ANALYSIS_TRACE_STUDY_H

#include "analysis/trace/gpu.h"
#include "analysis/trace/profile.h"
#include "analysis/trace/timeline.h"
#include "trace/pass.h"
#include "trace/scope.h"

enum {
    RKS_SIZE_CLASSES = 65, /* class n has the sizes of n binary digits */
    RKS_COLLECTIVE_OPS = OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE + 2, /* and "other" */
    RKS_MOST_DELAYS = 100,
    RKS_FOLLOWED_DELAYS = 16,
    RKS_MOST_CAUSES = 32,
    RKS_HEAVIEST_PAIRS = 50,
};

/* Only words, so that the team can sum them. The moments are not cut to the window. */
typedef struct rks_location_sums {
    uint64_t has_events;
    uint64_t damaged;
    uint64_t first; /* its first event */
    uint64_t last;
    uint64_t begin; /* what the ledger covers, which is nothing unless it is a CPU thread */
    uint64_t end;
    uint64_t work_begin; /* what lies before, such as MPI_Init, is start-up */
    uint64_t work_end;   /* the same for what follows, but for waiting in MPI_Finalize */
    uint64_t initialises;
    uint64_t finalizes;
    uint64_t finalize_leave;
    uint64_t in_calls;       /* whether it has any time in a region */
    uint64_t calls_mpi;      /* or SHMEM */
    uint64_t is_worker;      /* it runs in teams that another thread forks */
    uint64_t has_bare_teams; /* which have no records */
    uint64_t idle_since;     /* a worker's, from its last team on */
    uint64_t
        function; /* plus 1: the region in which a thread spends all its life, if there is one */
    uint64_t last_fellow;   /* plus 1: the last to end of the threads that began with it in that */
    uint64_t bare_receives; /* matched receives that left no record */
    uint64_t has_steps;
    uint64_t launches;        /* whether it gives work to a GPU */
    uint64_t operations;      /* of a stream: its kernels and copies */
    uint64_t first_operation; /* and the end of the last */
    uint64_t last_operation;
    uint64_t ledger[RKS_ACCOUNTS];
    uint64_t in_mpi;     /* of the work, with the waiting between polls */
    uint64_t in_tracer;  /* of the work, with `unrecorded` */
    uint64_t unrecorded; /* the part of RKS_UNKNOWN in which measurement was off */
    uint64_t blocked;    /* the part of RKS_IDLE in which it was not meant to work */
    uint64_t cost;       /* in units of `cost_scale` */
    uint64_t critical;   /* of the work */
} rks_location_sums;

/* Only words, too. */
typedef struct rks_totals {
    uint64_t events;
    uint64_t unanalysed[RKS_EVENT_LIMIT];
    uint64_t samples;
    uint64_t matched;
    uint64_t unmatched_sends;
    uint64_t unmatched_receives;
    uint64_t withdrawn; /* receives that the matcher takes as cancelled, but a recording dropped */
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
    uint64_t dependencies;
    uint64_t violations;
    struct rks_wait_sums {
        uint64_t ticks;
        uint64_t count;
        uint64_t inferred;       /* of `ticks` */
        uint64_t without_causer; /* likewise */
        uint64_t unknown;        /* in calls that may have waited so, which the trace cannot tell */
    } waits[RKS_WAIT_KINDS];
    uint64_t wrong_order;
    uint64_t avoidable_order; /* the part of that which work on the older message would fill */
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
    double cost;     /* in waiting */
    double direct_cost;
    double idle_cost;
    rks_blame blame;
    rks_wave wave; /* without ranks if it was not followed */
} rks_delay;

typedef struct rks_path_wait {
    uint32_t path;
    rks_wait_kind kind;
    rks_spread spread;
} rks_path_wait;

/* The waiting that a call path caused, in units of `cost_scale`. */
typedef struct rks_path_cost {
    uint32_t path;
    rks_spread spread;
    uint64_t direct;
    uint64_t idle; /* not in `spread` */
} rks_path_cost;

/* A call of one of the user's functions, or of MPI, with the waiting and idling that it caused. */
typedef struct rks_cause {
    uint32_t path;
    rks_account account; /* of the time that caused it: RKS_IO is a cause apart */
    double costs[RKS_BLAMES];
    double total;
    uint32_t leaf; /* the costliest of its call paths */
    /* If it only sleeps while other threads of its rank work, their function. Else the root. */
    uint32_t awaited_path;
    double critical; /* its time on the critical path */
    double time;     /* on all threads */
    struct rks_rank_part {
        float time; /* in it, on the rank's busiest thread, or on threads that follow each other */
        float cost; /* by holding other ranks up with its work */
        float other_cost;
    } * ranks;
} rks_cause;

typedef struct rks_pair {
    uint32_t from; /* ranks */
    uint32_t to;
    uint64_t transfers;
    uint64_t bytes;
} rks_pair;

typedef struct rks_file_sums {
    uint64_t operations;
    uint64_t bytes_read;
    uint64_t bytes_written;
    uint64_t ticks;
} rks_file_sums;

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
    double threads; /* a thread that works for a part of the time counts as that part */
    bool is_hybrid;
    double elapsed; /* without the tracer's time on the critical path */
    double useful_sum;
    double factors[RKS_FACTORS]; /* of all threads; NaN where unknown */
    double mpi[RKS_FACTORS];     /* if it is hybrid: `factors` are these times the next */
    double openmp[RKS_FACTORS];
} rks_efficiency;

static inline double rks_threads_per_rank(const rks_efficiency *efficiency)
{
    return efficiency->threads / RKS_MAX(efficiency->ranks, 1);
}

typedef struct rks_study {
    const rks_defs *defs;
    const char *name;
    rks_scope scope;
    bool keeps_clocks;              /* they were not to be repaired by this study */
    const rks_alignment *alignment; /* NULL if the clocks are as they were recorded */
    uint64_t run_begin;             /* of the whole trace */
    uint64_t run_end;
    uint64_t begin; /* the same, cut to the window */
    uint64_t end;
    uint64_t work_begin; /* and to the time between MPI_Init and MPI_Finalize */
    uint64_t work_end;
    uint32_t last_to_finalize; /* a location, or RKS_NONE */

    rks_reservation memory;
    rks_profile profile;
    uint32_t *twins; /* per path: the first that is the same within a parallel region */
    /* Per path, the first that differs from it only by recursion. NULL if there is none. */
    uint32_t *folded;
    rks_location_sums *locations;
    rks_totals totals;
    rks_match_totals matching; /* its counts of messages are of the whole trace */
    uint64_t worst_violation;

    uint64_t ledger[RKS_ACCOUNTS];
    uint64_t unrecorded;
    uint64_t blocked;
    uint64_t waiting; /* as in the ledger */
    uint64_t *busy;   /* per path: its time during the work, without waiting */
    RKS_ARRAY(rks_path_wait) path_waits;
    rks_bins map_ranks;
    rks_bins map_times;
    uint64_t *wait_map;

    rks_bins matrix_bins;
    struct rks_matrix_cell {
        uint64_t transfers;
        uint64_t bytes;
    } * matrix;                         /* by sender, then receiver */
    rks_pair pairs[RKS_HEAVIEST_PAIRS]; /* heaviest first */
    uint64_t pair_count;                /* of all */
    rks_file_sums *files;               /* per I/O file of the definitions, and one for the rest */

    uint64_t *critical;          /* per path */
    uint64_t critical_startup;   /* outside the work; in no path, unless that is MPI's */
    uint64_t critical_elsewhere; /* on ranks outside the scope */
    uint64_t critical_useful;    /* of the work, on any rank */
    uint64_t critical_outside_mpi;
    uint64_t critical_tracer;

    double cost_scale; /* costs are summed as whole numbers of ticks times this */
    RKS_ARRAY(rks_path_cost) path_costs;
    double unexplained;
    rks_delay delays[RKS_MOST_DELAYS]; /* costliest first */
    size_t delay_count;
    rks_cause causes[RKS_MOST_CAUSES]; /* likewise */
    size_t cause_count;
    /* The two ranks with most useful time, and the call path in which each most exceeds the mean.
     */
    struct rks_busy_rank {
        uint32_t rank;
        uint32_t path;
    } busiest[2];

    rks_efficiency efficiency;

    /* Per rank, the stream that stands for its GPUs or RKS_NONE. NULL if the trace has no streams.
     */
    uint32_t *first_streams;
    rks_gpu_study gpu;
    bool has_group_calls; /* of NCCL or gloo */
    bool has_gloo;
    bool lacks_ranks;

    rks_timelines *overlay; /* if it was asked for */
} rks_study;

typedef enum rks_study_depth {
    RKS_STUDY_FULL,
    RKS_STUDY_OVERLAY,
} rks_study_depth;

/* A team step, after which process 0 has the result. `trace` must outlive it, and has its clocks
 * aligned if they turn out to be apart. `listener` may be NULL. */
rks_status rks_study_run(rks_context *ctx, rks_trace *trace, rks_study_depth depth,
                         const rks_listener *listener, rks_study **out, rks_error *err);
void rks_study_close(rks_study *study);

/* The time of all threads that shares are taken of: without start-up, without what was not
 * recorded, and without threads that sleep because they have no task. */
static inline double rks_worked(const rks_study *study)
{
    uint64_t ticks = 0;
    for (rks_account account = 0; account < RKS_ACCOUNTS; account++)
        ticks += account == RKS_STARTUP ? 0 : study->ledger[account];
    return (double)(ticks - study->unrecorded - study->blocked);
}

/* Shares of that time, from which a loss is worth a finding of each level. */
#define RKS_HIGH_SHARE 0.10
#define RKS_WARN_SHARE 0.02
#define RKS_INFO_SHARE 0.005

/* The time in calls whose waiting cannot be told. */
static inline double rks_untold(const rks_study *study)
{
    return (double)(study->ledger[RKS_UNKNOWN] - study->unrecorded);
}

/* Whether ranks communicate over NCCL or gloo, but no wait can be seen in what there is of that. */
static inline bool rks_waits_are_hidden(const rks_study *study)
{
    return study->has_group_calls && !study->waiting &&
           (study->lacks_ranks || rks_untold(study) > 0);
}

static inline bool rks_much_is_unknown(const rks_study *study)
{
    return rks_untold(study) > RKS_WARN_SHARE * rks_worked(study) || rks_waits_are_hidden(study);
}

/* The path that a cost in `path` is laid to: that of the user's function which it is or lies in.
 * A call of MPI or of the tracer stands for itself. */
uint32_t rks_culprit_path(const rks_study *study, uint32_t path);
/* The cause that a cost in `path` belongs to, or NULL if it is too small to be one. */
const rks_cause *rks_cause_of(const rks_study *study, uint32_t path);

typedef struct rks_term {
    const char *key; /* in JSON */
    const char *name;
} rks_term;

extern const rks_term rks_factors[RKS_FACTORS];

/* A timestamp as people see it: seconds from the origin. */
static inline double rks_study_moment(const rks_study *study, uint64_t time)
{
    return rks_defs_seconds(study->defs, (double)(int64_t)(time - study->defs->origin));
}

/* The location that a stream's waits go to. Any other stands for itself. */
static inline uint32_t rks_stand_in(const rks_study *study, uint32_t location)
{
    if (!study->first_streams || location == RKS_NONE) return location;
    const rks_location *where = &study->defs->locations[location];
    uint32_t first = study->first_streams[where->rank];
    return where->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM && first != RKS_NONE ? first
                                                                                     : location;
}

static inline bool rks_stands_for_gpus(const rks_study *study, uint32_t location)
{
    return study->first_streams &&
           study->first_streams[study->defs->locations[location].rank] == location;
}

/* The part of an account of the ledger that is the GPUs'. */
double rks_booked_on_gpus(const rks_study *study, rks_account account);

static inline uint32_t rks_main_thread(const rks_defs *defs, uint32_t location)
{
    return defs->ranks[defs->locations[location].rank].locations[0];
}

#endif
