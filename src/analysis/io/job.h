/* One job's I/O, gathered from its Darshan logs: by layer, by file and by rank. */
#ifndef RKS_ANALYSIS_IO_JOB_H
#define RKS_ANALYSIS_IO_JOB_H

#include "analysis/io/choices.h"
#include "formats/darshan/log.h"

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
    double misaligned;
    double opens, stats, seeks, syncs; /* a stream's flushes count as syncs */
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
    double slowest_seconds, busiest_bytes;
    int64_t slowest_rank, busiest_rank;
} rks_io_use;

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
} rks_io_file;

/* The time of one record. A shared record stands for its slowest rank. */
typedef struct rks_io_share {
    uint32_t use;
    uint32_t rank; /* in the job's `ranks`; RKS_NONE if shared */
    double seconds[RKS_IO_KINDS];
    double bytes;
    double mean_seconds, mean_bytes; /* over the record's ranks */
    double begin, end;
    int64_t number; /* of the rank */
} rks_io_share;

/* Only ranks with records of their own are listed. Their figures leave out shared records. */
typedef struct rks_io_rank {
    int64_t number;
    uint32_t host; /* in the job's `hosts`, or RKS_NONE */
    uint32_t step;
    double seconds, bytes;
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
} rks_io_log;

/* Logs that overlap in time. A job's steps follow each other, so their I/O times add up. */
typedef struct rks_io_step {
    size_t logs;
    int64_t processes;
} rks_io_step;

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
    double void_meta_seconds;  /* likewise its metadata time, which then counts for nothing */

    /* All on the slowest rank of each step. */
    double io_seconds;
    int64_t slowest_rank;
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

/* One more than the highest offset that was read or written; 0 if no layer knows. */
double rks_io_file_size(const rks_io_job *job, uint32_t file);

/* Whether a recorder ran out of room for counters, so that the true figures are higher. */
bool rks_io_is_partial(const rks_io_job *job);

/* Whether a log's DXT trace is to be read. */
bool rks_io_reads_trace(const rks_io_choices *choices, const rks_io_job *job);

#endif
