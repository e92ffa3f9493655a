/* The counters of all processes of a job, gathered by file. */
#ifndef RKS_RECORD_JOB_H
#define RKS_RECORD_JOB_H

#include "base/map.h"
#include "formats/darshan/supplement.h"
#include "record/counters.h"
#include "record/session.h"
#include <rankscope/darshan.h>

/* One process's record of one file in one layer. */
typedef struct rks_recorded_use {
    const rks_mapped_file *file;
    uint32_t process;
    uint32_t next; /* by rank; RKS_NONE after the last */
} rks_recorded_use;

typedef struct rks_recorded_file {
    uint64_t id;
    const char *name;
    uint32_t first_use[RKS_LAYERS];
} rks_recorded_file;

/* Starts as {ctx}. */
typedef struct rks_recorded_job {
    rks_context *ctx;
    rks_session *session; /* of the lowest rank */
    RKS_ARRAY(rks_counters) processes;
    RKS_ARRAY(rks_recorded_file) files;
    RKS_ARRAY(rks_recorded_use) uses;
    rks_map by_id;
    int64_t start_ns;
    int64_t end_ns;
    int32_t ranks;
    int32_t missing_ranks;
    uint32_t losses[RKS_LAYERS];
    uint32_t gaps;                   /* RKS_GAP_ flags; all of them once it is gathered */
    int32_t latest_rank;             /* of the session that was added last */
    RKS_ARRAY(rks_account) accounts; /* of each session */
    bool lost_process;
    bool running;
    bool damaged;
} rks_recorded_job;

rks_status rks_session_load(const char *folder, rks_session *session, rks_error *err);

/* Adds a session's folder, or a part that a rank handed in. `ended` is its description, or NULL
 * for the one in the folder. */
rks_status rks_recorded_job_add(rks_recorded_job *job, const char *folder, const rks_session *ended,
                                rks_error *err);
/* After the last folder: orders the processes by rank and fills in the rest. */
rks_status rks_recorded_job_gather(rks_recorded_job *job, rks_error *err);
void rks_recorded_job_release(rks_recorded_job *job);

/* Processes outside a parallel launch count as rank 0. */
static inline int32_t rks_rank_of(const rks_counters *process)
{
    return RKS_MAX(process->header.rank, 0);
}

static inline const rks_counters *rks_process_of(const rks_recorded_job *job, uint32_t use)
{
    return &job->processes.items[job->uses.items[use].process];
}

/* The first use after those of the same rank as `use`. */
uint32_t rks_next_rank(const rks_recorded_job *job, uint32_t use);

/* Any program looks into a few folders. One with no more than that gets no POSIX record, so that
 * the log lists the files that Darshan would. Its calls are still in the supplement. */
bool rks_is_minor_folder(const rks_recorded_job *job, const rks_recorded_file *file);

/* The log can be read by its owner alone. Warnings call it `name`. */
rks_status rks_recorded_job_write(const rks_recorded_job *job, const char *path, const char *name,
                                  rks_error *err);

/* The caller releases `out` even after a failure. */
rks_status rks_record_supplement(const rks_recorded_job *job, rks_supplement *out, rks_error *err);

/* Each writes a module's records. */
rks_status rks_record_counter_module(const rks_recorded_job *job, rks_layer layer,
                                     rks_darshan_module module, rks_darshan_writer *writer,
                                     rks_error *err);
rks_status rks_record_dxt_module(const rks_recorded_job *job, rks_layer layer,
                                 rks_darshan_writer *writer, rks_error *err);
rks_status rks_record_lustre_module(const rks_recorded_job *job, rks_darshan_writer *writer,
                                    rks_error *err);
rks_status rks_record_heatmap_module(const rks_recorded_job *job, rks_darshan_writer *writer,
                                     rks_error *err);

extern const char *const rks_heatmap_names[RKS_HEAT_LAYERS];

#endif
