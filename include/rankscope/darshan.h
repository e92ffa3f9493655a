/* Darshan logs: reading, writing, accumulating, and the jobs of Darshan's own tools.
 *
 * Records of every version and byte order come in the newest layout of their module. Damage does
 * not fail a read: what is intact is delivered, a warning names the rest, and
 * rks_context_damaged() turns true. */
#ifndef RANKSCOPE_DARSHAN_H
#define RANKSCOPE_DARSHAN_H

#include <rankscope/core.h>
#include <stdio.h>

/* Numbered like the slots of log format 3.41. */
typedef enum rks_darshan_module {
    RKS_DARSHAN_NULL,
    RKS_DARSHAN_POSIX,
    RKS_DARSHAN_MPIIO,
    RKS_DARSHAN_H5F,
    RKS_DARSHAN_H5D,
    RKS_DARSHAN_PNETCDF_FILE,
    RKS_DARSHAN_PNETCDF_VAR,
    RKS_DARSHAN_BGQ,
    RKS_DARSHAN_LUSTRE,
    RKS_DARSHAN_STDIO,
    RKS_DARSHAN_DXT_POSIX,
    RKS_DARSHAN_DXT_MPIIO,
    RKS_DARSHAN_MDHIM,
    RKS_DARSHAN_APXC,
    RKS_DARSHAN_APMPI,
    RKS_DARSHAN_HEATMAP,
    RKS_DARSHAN_DFS,
    RKS_DARSHAN_DAOS,
} rks_darshan_module;

/* Such as "MPI-IO"; NULL after the last module. */
RKS_API const char *rks_darshan_module_name(rks_darshan_module module);
/* The name of a record's `ints[index]` or `floats[index]`; NULL after the last.
 * For LUSTRE they are the counters of a component. */
RKS_API const char *rks_darshan_int_name(rks_darshan_module module, size_t index);
RKS_API const char *rks_darshan_float_name(rks_darshan_module module, size_t index);

/* The record id that Darshan gives a name. */
RKS_API uint64_t rks_darshan_id_of(const char *name);

typedef struct rks_darshan_mount {
    const char *path;
    const char *type;
} rks_darshan_mount;

typedef enum rks_darshan_compression {
    RKS_DARSHAN_ZLIB,
    RKS_DARSHAN_BZIP2,
    RKS_DARSHAN_UNCOMPRESSED, /* left by a killed process; never written */
} rks_darshan_compression;

/* If a log's job data is damaged, its numbers are 0 and its texts empty. */
typedef struct rks_darshan_job {
    int64_t uid;
    int64_t start_s, start_ns, end_s, end_ns; /* Unix time */
    int64_t nprocs;
    int64_t jobid;
    const char *exe;
    const char *metadata;            /* "key=value" lines */
    const rks_darshan_mount *mounts; /* when read, the longest path first */
    size_t mount_count;
    rks_darshan_compression compression;
    /* The writer ignores the rest. */
    const char *format; /* such as "3.41" */
    double run_time;    /* negative if the job never ended */
    bool damaged;       /* this data, or the table of names */
} rks_darshan_job;

typedef struct rks_darshan_region {
    uint64_t stored_bytes; /* 0 if the log has no records of the module */
    uint32_t version;      /* as stored */
    bool incomplete;       /* the recorder ran out of room; what is there is right */
    bool readable;         /* it has records, in a version that this library knows */
    bool thread_ids;       /* DXT segments say which thread made them */
} rks_darshan_region;

typedef struct rks_darshan_name {
    uint64_t id;
    const char *text;
} rks_darshan_name;

typedef struct rks_darshan_component {
    int64_t stripe_size, stripe_count, pattern, flags;
    int64_t extent_start, extent_end; /* an end of -1 is the end of the file */
    int64_t mirror_id;
    char pool[16]; /* ends in NUL unless full */
} rks_darshan_component;

/* One traced read or write. Times are seconds since the process started. */
typedef struct rks_darshan_segment {
    int64_t offset; /* -1 if unknown */
    int64_t length;
    double start, end;
    uint64_t thread;
} rks_darshan_segment;

/* Fields that a module does not use are zero. A counter of -1 was not measured. */
typedef struct rks_darshan_record {
    uint64_t id;
    int64_t rank; /* -1 stands for all ranks. A damaged log may hold any value. */
    const int64_t *ints;
    const double *floats;
    uint64_t file_id; /* H5D, PNETCDF_VAR */
    const char *host; /* DXT, APMPI */
    /* DXT: so many segments follow, the writes first. */
    uint64_t write_count, read_count;
    /* HEATMAP: bytes per bin. */
    double bin_seconds;
    size_t bin_count;
    const int64_t *write_bins, *read_bins;
    /* LUSTRE */
    const rks_darshan_component *components;
    size_t component_count;
    /* LUSTRE: OST ids, `stripe_count` for each component in turn. MDHIM: operations per server.
     * APXC: group, chassis, blade and node. */
    const int64_t *list;
    size_t list_count;
    /* DFS, DAOS */
    uint8_t pool[16], container[16];
    uint64_t object_high, object_low; /* DAOS */
    /* The first record of APMPI and APXC describes the rest. APMPI: `ints` are the magic number and
     * the sync flag, `floats` the variances of MPI time and sync time. APXC: `ints` are the magic
     * number, blades, chassis, groups, memory mode, cluster mode and application id. */
    bool is_header;
} rks_darshan_record;

/* ---- Reading ---- */

typedef struct rks_darshan rks_darshan;
typedef struct rks_darshan_reader rks_darshan_reader;

/* Reads the header, job and names. `ctx` must outlive the log, and the log owns all that the
 * functions below return. Several threads may use one log at once, each with its own readers. */
RKS_API RKS_NODISCARD rks_status rks_darshan_open(rks_context *ctx, const char *path,
                                                  rks_darshan **out, rks_error *err);
RKS_API void rks_darshan_close(rks_darshan *log);

RKS_API const rks_darshan_job *rks_darshan_job_of(const rks_darshan *log);
RKS_API const rks_darshan_region *rks_darshan_region_of(const rks_darshan *log,
                                                        rks_darshan_module module);
/* One entry per id, in file order. */
RKS_API const rks_darshan_name *rks_darshan_names(const rks_darshan *log, size_t *count);
/* NULL if the id has no name. */
RKS_API const char *rks_darshan_name_of(const rks_darshan *log, uint64_t id);
/* NULL if `name` is NULL or on none of the log's mounts. */
RKS_API const rks_darshan_mount *rks_darshan_mount_of(const rks_darshan *log, const char *name);

/* Streams a module's records in file order. A module that is not readable has none. */
RKS_API RKS_NODISCARD rks_status rks_darshan_reader_open(rks_darshan *log,
                                                         rks_darshan_module module,
                                                         rks_darshan_reader **out, rks_error *err);
RKS_API void rks_darshan_reader_close(rks_darshan_reader *reader);

/* `*record` is NULL after the last one, and otherwise valid until the next call. */
RKS_API RKS_NODISCARD rks_status rks_darshan_next(rks_darshan_reader *reader,
                                                  const rks_darshan_record **record,
                                                  rks_error *err);
/* The next batch of the current DXT record's segments; `*count` is 0 after the last. A batch holds
 * writes or reads, never both. Damage can end them early. Segments not asked for are skipped. */
RKS_API RKS_NODISCARD rks_status rks_darshan_next_segments(rks_darshan_reader *reader,
                                                           const rks_darshan_segment **segments,
                                                           size_t *count, rks_error *err);
/* Why the records ended early, or NULL if they did not. */
RKS_API const char *rks_darshan_reader_damage(const rks_darshan_reader *reader);

/* ---- Writing: all names first, then one module after another, then the commit ---- */

typedef struct rks_darshan_writer rks_darshan_writer;

/* Starts a log of format 3.41, which appears at the commit. Job texts are cut to what fits. */
RKS_API RKS_NODISCARD rks_status rks_darshan_writer_open(const char *path,
                                                         const rks_darshan_job *job,
                                                         rks_darshan_writer **out, rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_write_name(rks_darshan_writer *writer, uint64_t id,
                                                        const char *name, rks_error *err);

enum {
    RKS_DARSHAN_MARK_INCOMPLETE = 1 << 0,
    RKS_DARSHAN_KEEP_THREADS = 1 << 1, /* DXT with thread ids, which Darshan 3.5.0 cannot read */
};

/* Starts the module that the following records belong to. One without records is left out.
 * Calling it again for the current module can still mark it incomplete. */
RKS_API RKS_NODISCARD rks_status rks_darshan_write_module(rks_darshan_writer *writer,
                                                          rks_darshan_module module, unsigned flags,
                                                          rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_write(rks_darshan_writer *writer,
                                                   const rks_darshan_record *record,
                                                   rks_error *err);
/* After a DXT record: exactly the segments that it announced, in any number of calls. */
RKS_API RKS_NODISCARD rks_status rks_darshan_write_segments(rks_darshan_writer *writer,
                                                            const rks_darshan_segment *segments,
                                                            size_t count, rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_writer_commit(rks_darshan_writer *writer,
                                                           rks_error *err);
/* Without a commit, nothing is left behind. */
RKS_API void rks_darshan_writer_close(rks_darshan_writer *writer);

/* ---- Accumulation, for POSIX, MPI-IO, STDIO, DFS and DAOS ---- */

typedef enum rks_darshan_category {
    RKS_DARSHAN_ALL_FILES,
    RKS_DARSHAN_READ_ONLY,
    RKS_DARSHAN_WRITE_ONLY,
    RKS_DARSHAN_READ_WRITE,
    RKS_DARSHAN_UNIQUE,        /* one record of one rank */
    RKS_DARSHAN_SHARED,        /* a record of rank -1 */
    RKS_DARSHAN_PARTLY_SHARED, /* several records */
} rks_darshan_category;

typedef struct rks_darshan_files {
    int64_t count;
    int64_t bytes_read, bytes_written;
    int64_t max_bytes_read, max_bytes_written; /* of one file */
    int64_t offset_sum, offset_max;            /* of each file's highest offset; -1 if not kept */
    int64_t nprocs;                            /* -1 stands for all */
} rks_darshan_files;

typedef struct rks_darshan_totals {
    rks_darshan_record summary; /* all records in one; points into the accumulator */
    int64_t bytes;
    /* The rank that spent longest on records of its own, and its seconds. */
    int64_t slowest_rank;
    double slowest_io_time, slowest_meta_time, slowest_rw_time;
    double shared_time; /* the slowest rank's seconds, summed over records of rank -1 */
    double time;        /* slowest_io_time + shared_time */
    double mib_per_s;
    rks_darshan_files files[RKS_DARSHAN_PARTLY_SHARED + 1];
} rks_darshan_totals;

typedef struct rks_darshan_accumulator rks_darshan_accumulator;

/* Fails with RKS_ERR_USAGE for other modules. */
RKS_API RKS_NODISCARD rks_status rks_darshan_accumulator_open(rks_darshan_module module,
                                                              int64_t nprocs,
                                                              rks_darshan_accumulator **out,
                                                              rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_accumulate(rks_darshan_accumulator *accumulator,
                                                        const rks_darshan_record *record,
                                                        rks_error *err);
RKS_API void rks_darshan_totals_of(const rks_darshan_accumulator *accumulator,
                                   rks_darshan_totals *totals);
RKS_API void rks_darshan_accumulator_close(rks_darshan_accumulator *accumulator);

/* ---- Darshan's tools ---- */

enum {
    RKS_DARSHAN_PRINT_BASE = 1 << 0, /* every counter of every record */
    RKS_DARSHAN_PRINT_TOTAL = 1 << 1,
    RKS_DARSHAN_PRINT_FILE = 1 << 2,
    RKS_DARSHAN_PRINT_PERF = 1 << 3,
    RKS_DARSHAN_PRINT_INCOMPLETE = 1 << 4, /* go on at a module marked incomplete */
    RKS_DARSHAN_PRINT_THREADS = 1 << 5,    /* DXT text with a thread column */
    RKS_DARSHAN_PRINT_JSON = 1 << 6,
    RKS_DARSHAN_PRINT_CSV = 1 << 7,
};

/* What darshan-parser, darshan-dxt-parser and darshan-diff print. */
RKS_API RKS_NODISCARD rks_status rks_darshan_print(rks_context *ctx, const char *path,
                                                   unsigned flags, FILE *stream, rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_print_dxt(rks_context *ctx, const char *path,
                                                       unsigned flags, FILE *stream,
                                                       rks_error *err);
RKS_API RKS_NODISCARD rks_status rks_darshan_print_diff(rks_context *ctx, const char *first,
                                                        const char *second, FILE *stream,
                                                        rks_error *err);

enum {
    RKS_DARSHAN_CONVERT_BZIP2 = 1 << 0,
    RKS_DARSHAN_HIDE_JOBID = 1 << 1,
    RKS_DARSHAN_HIDE_UID = 1 << 2,
    RKS_DARSHAN_HIDE_EXE = 1 << 3,
    RKS_DARSHAN_HIDE_NAMES = 1 << 4,
    RKS_DARSHAN_RESET_METADATA = 1 << 5,
    RKS_DARSHAN_SELECT_IDS = 1 << 6, /* keep only the records with one of `ids` */
};

typedef struct rks_darshan_conversion {
    unsigned flags;
    uint32_t key; /* seeds the hash that hides */
    const uint64_t *ids;
    size_t id_count;
    const char *annotation; /* tab-separated metadata lines to add, or NULL */
} rks_darshan_conversion;

RKS_API RKS_NODISCARD rks_status rks_darshan_convert(rks_context *ctx, const char *input,
                                                     const char *output,
                                                     const rks_darshan_conversion *conversion,
                                                     rks_error *err);

enum {
    RKS_DARSHAN_REDUCE_SHARED = 1 << 0, /* one record for each file that every rank has */
    RKS_DARSHAN_RENUMBER = 1 << 1,      /* each input gets ranks of its own */
    RKS_DARSHAN_ALIGN_TIMES = 1 << 2,   /* times count from the earliest start, not each input's */
};

/* Joins the per-process logs of one job. An `end_s` of 0 takes the latest end of the inputs. */
RKS_API RKS_NODISCARD rks_status rks_darshan_merge(rks_context *ctx, const char *const *inputs,
                                                   size_t count, const char *output, unsigned flags,
                                                   int64_t end_s, rks_error *err);

#endif
