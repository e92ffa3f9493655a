/* The totals of one job, gathered from any mix of PerfMon, PerfMonMT and prmon files.
 * Times are in ms and memory in KiB, as in those files. NaN stands for a figure that none gives. */
#ifndef RKS_FORMATS_PMON_JOB_H
#define RKS_FORMATS_PMON_JOB_H

#include "formats/pmon/domains.h"
#include "formats/pmon/labels.h"

typedef enum rks_pmon_stage {
    RKS_STAGE_CONFIGURE,
    RKS_STAGE_INITIALISE,
    RKS_STAGE_FIRST_EVENT, /* apart from the others, as it loads what they use */
    RKS_STAGE_EVENT_LOOP,
    RKS_STAGE_FINALISE,
    RKS_STAGE_OTHER, /* outside those, or at a time that the source does not give */
    RKS_STAGE_COUNT,
} rks_pmon_stage;

/* Sets of stages. */
enum {
    RKS_IN_EVENTS = 1 << RKS_STAGE_FIRST_EVENT | 1 << RKS_STAGE_EVENT_LOOP,
    RKS_IN_JOB = (1 << RKS_STAGE_COUNT) - 1,
};

typedef enum rks_pmon_measure {
    RKS_COST_CPU,
    RKS_COST_WALL,
    RKS_COST_VMEM,
    RKS_COST_RSS,
    RKS_COST_HEAP,   /* the change of heap in use */
    RKS_COST_MALLOC, /* all that was requested */
    RKS_COST_ALLOCATIONS,
    RKS_COST_FREES,
    RKS_COST_COUNT,
} rks_pmon_measure;

typedef struct rks_pmon_cost {
    double calls;
    double self[RKS_COST_COUNT];
    double total[RKS_COST_COUNT];
} rks_pmon_cost;

/* How a component's own vmem rose in the event loop. */
typedef struct rks_pmon_growth {
    double largest; /* in one call */
    double times;
    double last_event;
} rks_pmon_growth;

typedef struct rks_pmon_component {
    const char *kind;
    const char *name;
    const char *domain; /* NULL if unknown */
    rks_pmon_cost stages[RKS_STAGE_COUNT];
    rks_pmon_growth growth;
} rks_pmon_component;

typedef struct rks_pmon_domain_cost {
    const char *name;
    double cpu[RKS_STAGE_COUNT];
    double loop_vmem;
} rks_pmon_domain_cost;

/* One chain of callers within one stage. */
typedef struct rks_pmon_path {
    const rks_pmon_label *label;
    uint32_t parent; /* an earlier path, or RKS_NONE */
    rks_pmon_stage stage;
    bool is_recursive;
    double calls;
    double total[RKS_PMON_FIELDS];
    double nested[RKS_PMON_FIELDS];
    rks_pmon_growth growth;
} rks_pmon_path;

/* A data line of the PMonSD report, as sums over its calls. */
typedef struct rks_pmonsd_row {
    const char *step;
    const char *name;
    rks_pmon_cost cost;
    double largest_vmem;
} rks_pmonsd_row;

typedef enum rks_pmon_transfer {
    RKS_TRANSFER_READ,
    RKS_TRANSFER_ROOT_READ,
    RKS_TRANSFER_WRITE,
    RKS_TRANSFER_COUNT,
} rks_pmon_transfer;

typedef struct rks_pmon_container {
    const char *name;
    double records;
    double cpu[RKS_TRANSFER_COUNT];
    double wall[RKS_TRANSFER_COUNT];
} rks_pmon_container;

typedef struct rks_pmon_sample {
    double at;  /* an event, from 0; for prmon, seconds */
    double cpu; /* of the event; for prmon, so far */
    double wall;
    double vmem;
    double rss;
    double pss;
} rks_pmon_sample;

typedef RKS_ARRAY(rks_pmon_sample) rks_pmon_samples;

/* Who tells what the stages cost, the most exact first. */
typedef enum rks_pmon_witness {
    RKS_FROM_STREAM,
    RKS_FROM_PERFMONMT,
    RKS_FROM_PMONSD,
    RKS_FROM_METADATA,
    RKS_FROM_PRMON,
    RKS_FROM_PRMON_SUMMARY,
    RKS_WITNESS_COUNT,
} rks_pmon_witness;

typedef struct rks_pmon_account {
    const char *file; /* NULL if there was none of this kind */
    double events;
    rks_pmon_cost stages[RKS_STAGE_COUNT]; /* totals; the calls of the loop are its events */
    double peak_vmem;
    double peak_rss;
    double vmem_per_event; /* the monitor's own fit */
} rks_pmon_account;

typedef struct rks_pmon_fact {
    const char *label;
    const char *text;
} rks_pmon_fact;

/* Whole-job figures that prmon measures from outside, in its units. */
typedef enum rks_prmon_figure {
    RKS_PRMON_WALL,
    RKS_PRMON_USER,
    RKS_PRMON_SYSTEM,
    RKS_PRMON_VMEM,
    RKS_PRMON_RSS,
    RKS_PRMON_PSS,
    RKS_PRMON_SWAP,
    RKS_PRMON_READ,
    RKS_PRMON_WRITTEN,
    RKS_PRMON_DISK_READ,
    RKS_PRMON_DISK_WRITTEN,
    RKS_PRMON_RECEIVED,
    RKS_PRMON_SENT,
    RKS_PRMON_PROCESSES,
    RKS_PRMON_THREADS,
    RKS_PRMON_FIGURES,
} rks_prmon_figure;

typedef struct rks_pmon_job {
    rks_pmon_account accounts[RKS_WITNESS_COUNT];
    rks_pmon_account account; /* the best of them, with gaps filled from the others */
    RKS_ARRAY(rks_pmon_component) components;
    RKS_ARRAY(rks_pmon_domain_cost) domain_costs;
    RKS_ARRAY(rks_pmon_container) containers;
    RKS_ARRAY(rks_pmon_fact) facts;
    rks_pmon_samples events;
    rks_pmon_samples prmon_samples;
    double prmon_peaks[RKS_PRMON_FIGURES];
    RKS_ARRAY(rks_pmon_path) paths;
    RKS_ARRAY(rks_pmonsd_row) pmonsd_rows;

    uint64_t spans;
    bool has_algorithm_spans; /* in events; false for a stream written in fast mode */
    bool has_coarse_wall;     /* the stream's wall clock moves in large steps */
    bool has_workers;         /* prmon saw much work in processes that PerfMon did not watch */
    bool lacks_self;          /* the self costs are totals, which is all that PerfMonMT gives */

    rks_pmon_domains domains;
    rks_pmon_labels labels;
    rks_names component_keys;
    rks_names domain_keys;
    rks_arena arena;
} rks_pmon_job;

/* Reads the files of one job. Release `*job` afterwards, also on failure. */
rks_status rks_pmon_job_load(rks_context *ctx, const char *const *paths, size_t count,
                             rks_pmon_job *job, rks_error *err);
void rks_pmon_job_init(rks_pmon_job *job);
void rks_pmon_job_release(rks_pmon_job *job);

/* Calls whose every measure is unknown. */
rks_pmon_cost rks_pmon_unknown_cost(double calls);
void rks_pmon_cost_add(rks_pmon_cost *sum, const rks_pmon_cost *cost);
/* The sum over a set of stages. */
rks_pmon_cost rks_pmon_cost_in(const rks_pmon_cost *stages, unsigned set);

/* Adds a cost to a component and its domain. `*out` lasts until the next call. */
rks_status rks_pmon_job_charge(rks_pmon_job *job, const char *kind, const char *name,
                               const char *domain, rks_pmon_stage stage, const rks_pmon_cost *cost,
                               rks_pmon_component **out, rks_error *err);
/* Keeps the first text given for a label. NULL is ignored. */
rks_status rks_pmon_job_note(rks_pmon_job *job, const char *label, const char *text,
                             rks_error *err);

/* NaN where the job's files do not tell. The times include those of worker processes. */
double rks_pmon_job_total(const rks_pmon_job *job, rks_pmon_measure measure);
double rks_pmon_per_event(const rks_pmon_job *job, double loop_sum);

static inline double rks_pmon_domain_cpu(const rks_pmon_domain_cost *domain, unsigned set)
{
    double sum = 0;
    for (unsigned stage = 0; stage < RKS_STAGE_COUNT; stage++)
        if (set >> stage & 1) sum += domain->cpu[stage];
    return sum;
}

/* Whether it stands for the time of the phases that no component accounts for. */
bool rks_pmon_is_remainder(const rks_pmon_component *component);

/* An order for qsort(), with NaN last. */
int rks_pmon_larger_first(double a, double b);

typedef struct rks_pmon_ranked {
    const rks_pmon_component *component;
    rks_pmon_cost cost;
} rks_pmon_ranked;

typedef RKS_ARRAY(rks_pmon_ranked) rks_pmon_ranking;

/* Refills `ranking` with the components of a kind, or of any if it is NULL, that ran in a set of
 * stages, by falling self CPU. The caller frees its items. */
rks_status rks_pmon_rank(const rks_pmon_job *job, const char *kind, unsigned set,
                         rks_pmon_ranking *ranking, rks_error *err);

typedef struct rks_pmon_term {
    const char *key; /* in JSON and CSV */
    const char *title;
} rks_pmon_term;

extern const rks_pmon_term rks_pmon_stage_terms[RKS_STAGE_COUNT];
extern const rks_pmon_term rks_pmon_witness_terms[RKS_WITNESS_COUNT];
extern const rks_pmon_term rks_pmon_measure_terms[RKS_COST_COUNT];

/* A measure in the unit that its key names: seconds for times. */
static inline double rks_pmon_keyed(const double *measures, size_t measure)
{
    return measure <= RKS_COST_WALL ? measures[measure] / 1000 : measures[measure];
}

/* Totals and whole events cannot be cut to a window of time, so this fails if one was chosen. */
rks_status rks_pmon_refuse_window(const rks_context *ctx, const char *what, rks_error *err);

#endif
