/* Names the causes as an analyst would: a slow rank, a chain, a lock. */
#ifndef RKS_ANALYSIS_TRACE_DIAGNOSIS_H
#define RKS_ANALYSIS_TRACE_DIAGNOSIS_H

#include "analysis/trace/study.h"

typedef enum rks_pattern {
    RKS_PATTERN_DELAY,
    RKS_PATTERN_SLOW_RANK,
    RKS_PATTERN_SLOW_RANKS,
    RKS_PATTERN_CHANGING, /* the late rank is another from step to step */
    RKS_PATTERN_CHAIN,
    RKS_PATTERN_MASTER,
    RKS_PATTERN_COORDINATOR, /* one rank only waits for the others' results */
    RKS_PATTERN_LOCK,
    RKS_PATTERN_UNEVEN_THREADS,
    RKS_PATTERN_IDLE_THREADS,
    RKS_PATTERN_IO,
    RKS_PATTERN_UNEVEN_MPI,
    RKS_PATTERNS,
} rks_pattern;

/* How the ranks that run a function differ in their time there. */
typedef struct rks_unevenness {
    uint32_t runners;
    uint32_t slow; /* how many of them stand out */
    uint32_t slowest;
    uint32_t node; /* the one that has all the slow ranks and no others, or RKS_NONE */
    double most;
    double usual;
    double threshold; /* from which on a rank is slow */
} rks_unevenness;

enum { RKS_NAMED_COMPANIONS = 3, RKS_MOST_DIAGNOSES = 8 * RKS_MOST_CAUSES };

typedef struct rks_diagnosis {
    rks_pattern pattern;
    uint32_t path;
    const rks_cause *cause; /* NULL if no wait was traced to it */
    double cost;            /* waiting and idling, in ticks */
    double estimated;       /* the part of that which was not traced to it */
    uint32_t rank;          /* the one that causes most */
    double rank_share;
    bool is_in_team;  /* of idle threads: they wait at a barrier, not for the next region */
    double preparing; /* of I/O: the time that its function takes outside the file calls */
    rks_unevenness times;
    const rks_delay *worst; /* the late call itself, the worst of many, or NULL */
    /* Other functions in which the same cause shows. Their costs are in `cost`. */
    size_t companion_count;
    struct rks_companion {
        uint32_t path;
        double cost;
    } companions[RKS_NAMED_COMPANIONS];
} rks_diagnosis;

typedef struct rks_diagnoses {
    size_t count;
    rks_diagnosis items[RKS_MOST_DIAGNOSES]; /* costliest first */
} rks_diagnoses;

/* `scratch` has room for two numbers per rank. */
void rks_diagnose(const rks_study *study, double *scratch, rks_diagnoses *found);

void rks_diagnoses_merge(const rks_study *study, rks_diagnoses *found);
void rks_diagnoses_sort(rks_diagnoses *found);
/* Whether a single rank is the culprit. */
bool rks_is_of_one_rank(const rks_diagnosis *diagnosis);

/* The system node that a rank runs on, or RKS_NONE. */
uint32_t rks_node_of(const rks_defs *defs, uint32_t rank);

#endif
