/* Turning a study into a report. */
#ifndef RKS_ANALYSIS_TRACE_SHOW_H
#define RKS_ANALYSIS_TRACE_SHOW_H

#include "analysis/trace/diagnosis.h"
#include "base/text.h"
#include "report/tree.h"

enum { RKS_TABLE_ROWS = 300, RKS_LIST_ITEMS = 1000 };

typedef struct rks_ranked {
    uint32_t index;
    double value;
} rks_ranked;

typedef struct rks_rank_sums {
    double useful;
    double waiting;
    double cost;
    double critical;
    double queued; /* for a core; this and the rest are known only of a recording */
    double queued_in_work;
    uint32_t cores;
    /* Of its threads with a notable amount of work: how many they are, the least and the greatest
     * part of that work that one ran on a core, and the times of the one that queued longest. */
    uint32_t busy_threads;
    double least_running;
    double most_running;
    double thread_queued;
    double thread_useful;
} rks_rank_sums;

/* Figures are ticks unless their names say otherwise. */
typedef struct rks_show {
    rks_context *ctx;
    const rks_study *study;
    const rks_defs *defs;
    const rks_call_path *paths;
    uint32_t path_count;
    rks_report *report;
    rks_node *data;

    double startup;      /* in MPI_Init, over all ranks */
    double finalisation; /* in MPI_Finalize */
    double worked;       /* in all other regions */
    double calling_locations;
    rks_rank_sums *ranks;
    rks_diagnoses *diagnoses;
    bool has_warning;    /* a finding about a loss is more than a note */
    double largest_loss; /* that has a finding */
    struct rks_core_sums {
        double in_work; /* queued for a core */
        double in_calls;
        double waiting; /* that this explains */
        double calls;   /* their time beyond waiting, likewise */
    } cores;

    /* Scratch, with room for any list of paths, regions, ranks or matrix cells. */
    double *values;
    rks_ranked *ranking;
    size_t ranked;
    size_t ranked_before_cut;
} rks_show;

rks_status rks_show_open(rks_show *show, rks_context *ctx, const rks_study *study,
                         rks_report *report, rks_error *err);
void rks_show_release(rks_show *show);

/* The whole report. */
rks_status rks_show_study(rks_context *ctx, const rks_study *study, rks_report *report,
                          rks_error *err);

/* The sections, in order. Each also adds its keys to the data. */
void rks_show_causes(rks_show *show);
void rks_show_gpus(rks_show *show);
void rks_show_steps(rks_show *show);
void rks_show_gauges(rks_show *show);
void rks_show_waits(rks_show *show);
void rks_show_critical_path(rks_show *show);
void rks_show_efficiency(rks_show *show);
void rks_show_profile(rks_show *show);
void rks_show_communication(rks_show *show);
void rks_show_files(rks_show *show);
void rks_show_coverage(rks_show *show);
void rks_show_findings(rks_show *show);
/* Findings and warnings on how far the figures can be trusted. */
void rks_show_caveats(rks_show *show);
void rks_warn_of_clocks(rks_context *ctx, const rks_study *study);

static inline double rks_in_seconds(const rks_show *show, double ticks)
{
    return rks_defs_seconds(show->defs, ticks);
}

static inline rks_figure rks_duration(const rks_show *show, double ticks)
{
    return rks_seconds(rks_in_seconds(show, ticks));
}

/* 0 if the whole is. */
static inline double rks_share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* Start with `show->ranked = 0`. Sorting puts the largest first and keeps at most `most`. */
void rks_ranking_add(rks_show *show, size_t index, double value);
void rks_ranking_sort(rks_show *show, size_t most);
#define RKS_EACH_RANKED(entry, show)                                                               \
    for (const rks_ranked *entry = (show)->ranking; entry < (show)->ranking + (show)->ranked;      \
         entry++)

/* Says of the section's last table how much of the ranking was left out. */
void rks_note_ranking_cut(const rks_show *show, rks_node *section, const char *what);

/* Ranks the study's `path_waits`. */
void rks_rank_waits(rks_show *show, size_t most);
rks_heatmap_axis rks_rank_axis(const rks_bins *bins, const char *title);

/* Returned by value, so that it can stand in a printf() call. */
typedef struct rks_phrase {
    char text[640];
} rks_phrase;

/* A name of any length, cut to fit a line. */
rks_phrase rks_name_phrase(const char *name);
/* "rank" or "thread": what the run's times are summed over. */
const char *rks_summed_unit(const rks_show *show);
rks_phrase rks_summed(const rks_show *show, double ticks); /* "3.1 rank-seconds" */
const rks_region *rks_path_region(const rks_show *show, uint32_t path);
/* Whether a path is part of MPI_Init or MPI_Finalize, or was not recorded. */
bool rks_path_is_apart(const rks_show *show, uint32_t path);
rks_phrase rks_path_phrase(const rks_show *show, uint32_t path); /* "main > solve > MPI_Wait" */
rks_phrase rks_source_phrase(const rks_region *region);          /* "solver.c:60", or "" */
/* The same for the innermost region of a path that has a source line. */
const rks_region *rks_path_source(const rks_show *show, uint32_t path);
rks_phrase rks_location_phrase(const rks_show *show, uint32_t location); /* "rank 3 thread 1" */
rks_phrase rks_moment_phrase(const rks_show *show, uint64_t time);       /* "1.204 s" */

/* Adds "file" and "line" if they are known. */
void rks_put_source(rks_node *node, const rks_region *region);
/* NaN for a kind of which nothing is known and much is not. */
double rks_wait_seconds(const rks_study *study, rks_wait_kind kind);
/* Whether several ranks or threads worked at once. */
bool rks_is_parallel(const rks_study *study);
/* False for one process whose trace shows no thread waiting for another. */
bool rks_has_waiting_to_show(const rks_study *study);

#endif
