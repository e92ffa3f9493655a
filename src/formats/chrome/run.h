/* The state of reading one job, and the steps that work on it, in order.
 *
 * Events come in any order, and what a file says of itself may follow them. So the files are first
 * scanned into two shuffles. One brings together what belongs together: a begin and its end, a
 * kernel and its launch. The other sorts the resulting spans by row and time. In between, ranks get
 * their numbers, and operations of NCCL and gloo are matched across them. */
#ifndef RKS_FORMATS_CHROME_RUN_H
#define RKS_FORMATS_CHROME_RUN_H

#include "base/budget.h"
#include "base/shuffle.h"
#include "formats/chrome/chrome.h"
#include "formats/chrome/names.h"
#include "formats/chrome/operations.h"
#include "formats/chrome/stream.h"
#include "trace/spool.h"

enum { RKS_CHROME_MOST_RANKS = 1 << 18 };

/* A thread or stream has one row for each of these that it uses, in this order. */
typedef enum rks_chrome_track {
    RKS_TRACK_CALLS,
    RKS_TRACK_PYTHON,
    RKS_TRACK_GLOO,
    RKS_TRACK_GLOO_CALLS, /* the calls of a thread that only works for gloo */
    RKS_TRACK_ASYNC,
    RKS_TRACK_PROFILER,
    RKS_TRACK_STREAM,
    RKS_TRACK_GPU_ANNOTATIONS,
    RKS_TRACK_GPU_SYNC,
    RKS_TRACK_COUNTERS,
    RKS_TRACKS,
} rks_chrome_track;

/* What "M" events say of a process or thread. */
typedef struct rks_chrome_label {
    const char *name; /* or NULL */
    int64_t sort_index;
} rks_chrome_label;

typedef struct rks_chrome_row {
    const char *pid;
    const char *tid;
    uint64_t process_key; /* hashes of the first, and of both */
    uint64_t thread_key;
    rks_chrome_track track;
    uint64_t spans;
    bool has_steps;
    bool issues;       /* it launches work on a GPU, or enqueues operations */
    uint32_t launcher; /* of a stream: a row that launched work on it, or RKS_NONE */
    uint32_t file;
    uint32_t rank;
    uint32_t thread; /* of RKS_TRACK_CALLS: its position in the rank */
    /* More than one if its spans overlap and must keep their lengths. */
    RKS_ARRAY(rks_spool) lanes;
} rks_chrome_row;

/* A process group as "pg_config" lists it. No members stands for all ranks. */
typedef struct rks_chrome_listed_group {
    const char *name;
    bool uses_gloo;
    const uint32_t *members;
    uint32_t size;
} rks_chrome_listed_group;

typedef struct rks_chrome_file {
    const char *path;
    rks_chrome_outcome outcome;
    rks_chrome_counts counts;
    rks_arena arena;
    rks_reservation reservation;

    const char *host; /* or NULL */
    uint32_t rank;    /* RKS_NONE until it is known */
    uint32_t world_size;
    RKS_ARRAY(rks_chrome_listed_group) groups;
    bool has_base;
    int64_t base;  /* added to the times in the file, it gives the wall clock */
    int64_t first; /* as in the file; above `last` if there is no span */
    int64_t last;

    RKS_ARRAY(rks_chrome_row) rows;
    RKS_ARRAY(rks_chrome_label) labels;
    rks_map label_of_key;
    RKS_ARRAY(rks_chrome_operation) operations; /* by the row and time of their records */
} rks_chrome_file;

typedef struct rks_chrome_run {
    rks_context *ctx;
    rks_context *alone; /* the same without a team: each process reads all files */
    const char *name;
    rks_chrome_file *files;
    size_t file_count;
    rks_chrome_names names;
    rks_shuffle *pairs;
    rks_shuffle *spans;

    uint32_t rank_count; /* the highest that has a file, plus 1 */
    uint32_t present_ranks;
    uint32_t world_size;              /* 0 if no file tells */
    bool *is_present;                 /* by rank */
    const char *rank_source;          /* how ranks were numbered, if the files do not say */
    RKS_ARRAY(rks_chrome_row *) rows; /* of all files, in the order of their locations */

    RKS_ARRAY(rks_chrome_group) groups;
    rks_map group_of_key;
    rks_arena arena;
    rks_chrome_matching matching;
    int64_t origin; /* the wall clock at tick 0 */
    uint64_t length;

    rks_defs *defs;
    const char *notes;
    uint32_t *definition_of_name; /* its region, metric or string */
    rks_spools spools;
} rks_chrome_run;

rks_status rks_chrome_collect(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_join(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_number_ranks(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_order_rows(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_find_groups(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_match(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_define_names(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_emit(rks_chrome_run *run, rks_error *err);
rks_status rks_chrome_define_rows(rks_chrome_run *run, rks_error *err);

/* The members of the outer object that rks_chrome_read_member() takes, ending with NULL. */
extern const char *const rks_chrome_members[];
rks_status rks_chrome_read_member(rks_chrome_file *file, const char *key, rks_json_value value,
                                  rks_error *err);
/* Gives a group the members of a list such as "[0, 1]", unless that is cut or no such list. False
 * if memory is short. */
RKS_NODISCARD bool rks_chrome_parse_ranks(const char *text, rks_arena *arena,
                                          rks_chrome_listed_group *group);

/* Of a row's process or thread. Without "M" events it has no name. */
static inline rks_chrome_label rks_chrome_label_of(const rks_chrome_file *file, uint64_t key)
{
    uint32_t at = rks_map_get(&file->label_of_key, key);
    return at == RKS_NONE ? (rks_chrome_label){0} : file->labels.items[at];
}

static inline bool rks_chrome_is_on_gpu(rks_chrome_track track)
{
    return track == RKS_TRACK_STREAM || track == RKS_TRACK_GPU_ANNOTATIONS ||
           track == RKS_TRACK_GPU_SYNC;
}

static inline uint64_t rks_chrome_tick(const rks_chrome_run *run, const rks_chrome_file *file,
                                       int64_t time)
{
    return (uint64_t)time + (uint64_t)file->base - (uint64_t)run->origin;
}

#endif
