/* One job's I/O, gathered from its Darshan logs: by layer, by file and by rank. */
#ifndef RKS_ANALYSIS_IO_JOB_H
#define RKS_ANALYSIS_IO_JOB_H

#include "analysis/io/choices.h"
#include "formats/darshan/supplement.h"

/* From the program down. */
typedef enum rks_io_layer {
    RKS_IO_HDF5,
    RKS_IO_PNETCDF,
    RKS_IO_MPIIO,
    RKS_IO_POSIX,
    RKS_IO_STDIO,
    RKS_IO_DFS,
    RKS_IO_DAOS,
    RKS_IO_LAYERS,
} rks_io_layer;

extern const char *const rks_io_layer_names[RKS_IO_LAYERS];
/* The module that counts a layer's reads and writes. */
extern const rks_darshan_module rks_io_layer_modules[RKS_IO_LAYERS];

enum { RKS_IO_READ, RKS_IO_WRITE, RKS_IO_META, RKS_IO_KINDS };
enum { RKS_IO_BINS = 10 };

/* Sums over ranks. Pairs are by RKS_IO_READ and RKS_IO_WRITE. Nothing is negative. */
typedef struct rks_io_sums {
    double seconds[RKS_IO_KINDS];
    double bytes[2], calls[2];
    double small_calls[2], small_bytes[2], small_seconds[2]; /* the last two are estimates */
    double collective[2], nonblocking[2];                    /* MPI-IO */
    double backward[2];                                      /* POSIX: out of order */
    double consecutive[2];                                   /* POSIX: where the last one ended */
    double misaligned, switches;       /* POSIX; a switch is from reading to writing or back */
    double opens, stats, seeks, syncs; /* a stream's flushes count as syncs */
    double renames, filenos;
} rks_io_sums;

void rks_io_sums_add(rks_io_sums *sums, const rks_io_sums *more);

static inline double rks_io_both(const double pair[2])
{
    return pair[RKS_IO_READ] + pair[RKS_IO_WRITE];
}

static inline double rks_io_all(const double seconds[RKS_IO_KINDS])
{
    return rks_io_both(seconds) + seconds[RKS_IO_META];
}

static inline double rks_io_ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* One file as one layer saw it. */
typedef struct rks_io_use {
    rks_io_sums sums;
    uint32_t file;
    rks_io_layer layer;
    bool outermost; /* its time counts as I/O time; that of the layers under it lies within */
    double ranks;   /* that opened it */
    double movers;  /* that read or wrote; estimated for a shared record */
    double extent[2];
    double alignment;
    double begin, end; /* seconds since the job began */
    double slowest_seconds, fastest_seconds, busiest_bytes;
    double slowest_parts[RKS_IO_KINDS]; /* of `slowest_seconds` */
    int64_t slowest_rank, fastest_rank, busiest_rank;
} rks_io_use;

enum { RKS_IO_DIMENSIONS = 5 };

/* An HDF5 dataset. Shapes are in elements, in C's order, and end at the first 0. */
typedef struct rks_io_dataset {
    const char *name;
    double seconds;                       /* of one rank */
    int64_t chunk[RKS_IO_DIMENSIONS];     /* empty if it is contiguous */
    int64_t selection[RKS_IO_DIMENSIONS]; /* of its most common call; empty if unknown */
    double element_bytes;
    bool collective;
} rks_io_dataset;

typedef struct rks_io_file {
    const char *name;
    const char *mount, *mount_type; /* "" if unknown */
    uint32_t pattern;               /* in the job's `patterns` */
    uint32_t uses[RKS_IO_LAYERS];   /* or RKS_NONE */
    bool is_stream;                 /* a console or device, whose offsets mean nothing */
    /* Lustre: of the widest part of the file that is in use. */
    uint32_t stripe_count;
    double stripe_size;
    const int64_t *osts;
    rks_io_dataset *dataset;             /* the one that took longest, or NULL */
    const rks_supplement_file *recorded; /* open flags and uncounted calls, or NULL */
} rks_io_file;

static inline uint64_t rks_io_flags(const rks_io_file *file)
{
    return file->recorded ? file->recorded->flags : 0;
}

/* Seconds since the job began. */
typedef struct rks_io_window {
    double begin, end;
} rks_io_window;

/* The time of one record. A shared record stands for its slowest rank. */
typedef struct rks_io_share {
    uint32_t use;
    uint32_t rank; /* in the job's `ranks`; RKS_NONE if shared */
    double seconds[RKS_IO_KINDS];
    double bytes;
    double mean_seconds, mean_bytes; /* over the record's ranks */
    double begin, end;               /* from the first read or write to the last */
    /* When its reads and writes, and its other calls, can have been: the whole run, unless the
     * timestamps say more. */
    rks_io_window data_window, meta_window;
    bool is_collective;
    bool is_staggered; /* shared: the first rank closed the file long before the last opened it */
    int64_t number;    /* of the rank */
} rks_io_share;

/* Only ranks with records of their own are listed. Their figures leave out shared records. */
typedef struct rks_io_rank {
    int64_t number;
    uint32_t host; /* in the job's `hosts`, or RKS_NONE */
    uint32_t step;
    double seconds, bytes;
    double below, above; /* how far off `seconds` may be where threads overlap, as shares of it */
} rks_io_rank;

typedef struct rks_io_access {
    int64_t size;
    double count;
} rks_io_access;

typedef struct rks_io_module {
    rks_darshan_region region; /* joined over the logs */
    size_t records;
    int64_t *ints; /* plain sums of the counters */
    double *floats;
    bool has_totals;
    rks_darshan_totals totals; /* Darshan's own figures, without `summary` */
    RKS_ARRAY(rks_io_access) accesses;
    rks_map access_index;
} rks_io_module;

typedef struct rks_io_log {
    const char *path;
    int64_t first_rank, ranks;
    double delay;     /* of its start after the job's */
    double run_time;  /* NaN if unknown */
    double sure_time; /* from its start to its end as stored */
    uint32_t step;
    double layer_bytes[RKS_IO_LAYERS];
    rks_supplement supplement;
} rks_io_log;

/* Logs that overlap in time. A job's steps follow each other, so their I/O times add up. */
typedef struct rks_io_step {
    size_t logs;
    int64_t processes;
    double sharers; /* the most ranks that moved data in a shared record that was split up */
} rks_io_step;

typedef enum rks_io_turn_source {
    RKS_IO_FROM_TIMESTAMPS,
    RKS_IO_FROM_HEATMAP,
    RKS_IO_FROM_TRACE,
    RKS_IO_FROM_RECORDER,
} rks_io_turn_source;

/* Ranks that did their I/O one after another. */
typedef struct rks_io_turns {
    double seconds; /* what that adds to the slowest rank's time; 0 if they did not */
    double total_seconds, longest_seconds; /* of all turns, and of one rank's */
    double ranks;
    rks_io_window window;
    uint32_t use; /* one of those concerned */
    rks_io_turn_source source;
    double possible_seconds; /* what it may add where the log cannot tell */
} rks_io_turns;

/* I/O that is in no record. */
typedef struct rks_io_unseen {
    uint64_t causes; /* RKS_UNSEEN_RING and the like */
    double bytes, mapped_bytes;
    size_t mapped_files; /* records that count a mapping, which is all that Darshan knows of one */
    double excluded_seconds; /* on the rank with the most */
    double excluded_bytes;
    const char *excluded_folder; /* with the most time; "" for the user's own patterns */
} rks_io_unseen;

/* Starts as {0}. */
typedef struct rks_io_job {
    rks_io_log *logs;
    size_t log_count;
    rks_io_step *steps;
    uint32_t step_count;
    int64_t id, uid, processes;
    bool ids_differ, damaged;
    double start, end; /* Unix time */
    double run_time;   /* NaN if unknown */
    const char *command, *program;
    const char *format, *recorder;
    const char *unrecorded; /* layers that the recorder says it cannot see, or "" */

    rks_io_module modules[RKS_DARSHAN_MODULE_COUNT];
    RKS_ARRAY(rks_io_file) files;
    RKS_ARRAY(rks_io_use) uses;
    RKS_ARRAY(rks_io_share) shares;
    RKS_ARRAY(rks_io_rank) ranks;
    rks_map file_index, rank_index;
    rks_names patterns, hosts, mounts;
    rks_arena arena;
    double mpi_seconds; /* the most that a rank spent in MPI communication; 0 if not recorded */

    /* Times that cannot be right. */
    size_t negative_times;
    rks_io_layer negative_layer;
    double impossible_seconds; /* one rank's I/O time if that exceeds the run time, or 0 */
    double pipe_seconds;       /* waiting on what look like pipes, which is not counted */
    uint32_t longest_pipe;     /* a use */
    double longest_pipe_seconds;
    double overlap_seconds; /* what threads and workers spent side by side, over all ranks */

    rks_io_unseen unseen;
    rks_io_turns turns;

    /* The time for which I/O held the job up: that of the slowest rank of each step, and that of
     * the ranks with which it took turns. The truth lies between the least and the most. */
    double io_seconds, least_seconds, most_seconds;
    int64_t slowest_rank;
    double layer_mean_seconds[RKS_IO_LAYERS][RKS_IO_KINDS]; /* of the mean rank */
    /* On the slowest rank of each step. */
    double layer_seconds[RKS_IO_LAYERS];
    double outer_seconds[RKS_IO_LAYERS]; /* the parts of io_seconds */
    rks_io_sums layer_sums[RKS_IO_LAYERS];
    rks_io_sums outer_sums; /* over the outermost uses */
} rks_io_job;

/* Reads the logs of one job. Release `*job` also after a failure. */
rks_status rks_io_job_load(rks_context *ctx, const rks_io_choices *choices,
                           const char *const *paths, size_t count, rks_io_job *job, rks_error *err);
void rks_io_job_release(rks_io_job *job);

/* NULL if the layer did not see the file. */
static inline const rks_io_use *rks_io_use_of(const rks_io_job *job, uint32_t file,
                                              rks_io_layer layer)
{
    uint32_t use = job->files.items[file].uses[layer];
    return use == RKS_NONE ? NULL : &job->uses.items[use];
}

/* The index of a rank in `ranks`, where it is added if new. RKS_NONE if memory is short. */
uint32_t rks_io_find_rank(rks_io_job *job, int64_t number, uint32_t step);

/* One more than the highest offset that was read or written; 0 if no layer knows. */
double rks_io_file_size(const rks_io_job *job, uint32_t file);

/* The I/O time from which I/O matters to the job. */
double rks_io_notable_seconds(const rks_io_thresholds *thresholds, const rks_io_job *job);

/* Whether a recorder ran out of room for counters, so that the true figures are higher. */
bool rks_io_is_partial(const rks_io_job *job);

/* Whether ranks or files may be missing from a layer, because the log is partial or damaged. */
bool rks_io_lacks_records(const rks_io_job *job, rks_io_layer layer);

/* Whether HDF5 recorded the file, or its name says that it is HDF5's. */
bool rks_io_is_hdf5(const rks_io_job *job, uint32_t file);

/* The record id of a layer's heat map. */
uint64_t rks_io_heatmap_id(rks_io_layer layer);

/* Opens a log of the job again, and visits the records of one module. */
rks_status rks_io_revisit(rks_context *ctx, const rks_io_log *log, rks_darshan_module module,
                          rks_darshan_visit_fn *visit, void *user, rks_error *err);

/* Whether a log's DXT trace is to be read. */
bool rks_io_reads_trace(const rks_io_choices *choices, const rks_io_job *job);

#endif
