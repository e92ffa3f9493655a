/* What `merge` must know of all its inputs before it writes any record. */
#ifndef RKS_FORMATS_DARSHAN_SURVEY_H
#define RKS_FORMATS_DARSHAN_SURVEY_H

#include "formats/darshan/log.h"

typedef struct rks_darshan_part {
    const char *path;
    uint32_t modules; /* a bit for each that has records or is marked incomplete */
    uint32_t damaged; /* likewise, and warned of */
    int64_t start_s, start_ns;
    int64_t nprocs;
    bool one_rank;      /* all its records are of one process */
    int64_t rank;       /* that one */
    double heatmap_end; /* seconds */
} rks_darshan_part;

/* Starts as {0}. */
typedef struct rks_darshan_survey {
    rks_darshan *first;  /* stays open, as `job` points into it */
    rks_darshan_job job; /* the first's, with the earliest start, latest end and most processes */
    rks_darshan_part *parts;
    size_t count;
    RKS_ARRAY(rks_darshan_name) names;
    rks_map name_index;
    rks_arena arena;
    rks_map uses[RKS_DARSHAN_MODULE_COUNT]; /* id to its number of per-rank records */
    uint32_t threaded;                      /* a bit for each module that has thread ids */
    double bin_seconds;                     /* of the coarsest heatmap */
} rks_darshan_survey;

rks_status rks_darshan_survey_logs(rks_context *ctx, const char *const *paths, size_t count,
                                   bool count_uses, rks_darshan_survey *survey, rks_error *err);
void rks_darshan_survey_release(rks_darshan_survey *survey);

/* Whether a heatmap's bins can be placed in time. */
static inline bool rks_darshan_has_bins(const rks_darshan_record *heatmap)
{
    return heatmap->bin_seconds > 1e-9 && heatmap->bin_seconds < 1e9;
}

#endif
