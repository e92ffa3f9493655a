/* What `rankscope record` measures and a Darshan log has no counter for.
 *
 * It is stored after the log's last region, where Darshan's tools never look: see
 * docs/log-supplement.md. Logs from Darshan, and from the first release of rankscope, have none.
 * Times are seconds since the job's start. Arrays of two hold reads, then writes. */
#ifndef RKS_FORMATS_DARSHAN_SUPPLEMENT_H
#define RKS_FORMATS_DARSHAN_SUPPLEMENT_H

#include "formats/darshan/log.h"
#include "formats/darshan/supplement_codes.h"

enum { RKS_SUPPLEMENT_VERSION = 1, RKS_SUPPLEMENT_TEXT = 128 };

/* The time during which at least one thread was inside a POSIX or STDIO call on recorded storage.
 * Each thread's time is known exactly for short slices of the run, but not where in a slice it
 * fell. `least_s` and `most_s` bound the truth, and are equal for one thread. `likely_s` takes the
 * threads to be independent within a slice. */
typedef struct rks_supplement_wall {
    double least_s, likely_s, most_s;
} rks_supplement_wall;

/* Seconds inside each layer's calls, summed over threads. A layer includes those beneath it. */
typedef struct rks_supplement_layers {
    double system_s; /* POSIX and STDIO */
    double mpiio_s;
    double hdf5_s;
    double excluded_s; /* on storage whose paths are excluded; in none of the others */
} rks_supplement_layers;

typedef struct rks_supplement_job {
    rks_supplement_wall wall; /* over all ranks */
    uint64_t gaps;
    /* 0 if the kernel's account agrees with what was counted, or `checked` is 0. */
    uint64_t unseen_causes;
    uint64_t unseen_bytes[2]; /* at least */
    uint64_t checked;         /* 1 if the kernel's account could be read */
    uint64_t mapped_bytes;    /* the lengths of all mappings of recorded files */
} rks_supplement_job;

/* One for each rank that left counters, ascending. */
typedef struct rks_supplement_rank {
    int64_t rank;
    rks_supplement_wall wall; /* over its processes and threads */
    rks_supplement_layers layers;
    uint64_t bytes[2]; /* POSIX and STDIO, on recorded storage */
} rks_supplement_rank;

/* One for each process that used recorded storage or had unseen I/O, by rank and then by start.
 * A process that runs another program starts a new one. */
typedef struct rks_supplement_process {
    int64_t rank, pid, parent_pid;
    uint64_t threads; /* the most that had done I/O and were alive at once */
    double start_s, end_s;
    rks_supplement_wall wall;
    rks_supplement_layers layers;
    uint64_t bytes[2];
    uint64_t unseen_causes;
    uint64_t unseen_bytes[2];
    /* The kernel's account, without children. All are 0 if the process was killed. */
    double user_s, system_s;
    double blocked_s; /* its main thread waited for a block device; 0 where that is not kept */
    uint64_t major_faults;
    uint64_t storage_bytes[2]; /* fetched from storage; made dirty */
    char program[RKS_SUPPLEMENT_TEXT];
} rks_supplement_process;

/* One for each record id that has any of this, summed over ranks and over POSIX and STDIO. */
typedef struct rks_supplement_file {
    uint64_t id;
    uint64_t flags;
    uint64_t truncations; /* opens with O_TRUNC, or fopen("w"), of a file that the process had
                             opened before */
    struct rks_supplement_tally {
        uint64_t count;
        double seconds;
    } calls[RKS_SUPPLEMENT_CALLS];
} rks_supplement_file;

/* I/O on storage whose paths are excluded, summed over the job; the most seconds first. */
typedef struct rks_supplement_excluded {
    uint64_t calls;
    uint64_t bytes[2];
    double seconds;
    /* A system folder such as "/usr", or "" for all that the user's own patterns exclude. */
    char folder[RKS_SUPPLEMENT_TEXT];
} rks_supplement_excluded;

/* Starts as {0}. */
typedef struct rks_supplement {
    bool present;
    rks_supplement_job job;
    RKS_ARRAY(rks_supplement_rank) ranks;
    RKS_ARRAY(rks_supplement_process) processes;
    RKS_ARRAY(rks_supplement_file) files;
    RKS_ARRAY(rks_supplement_excluded) excluded;
} rks_supplement;

/* `out->present` stays false if the log has none. A damaged one counts as none, with a warning of
 * damage. Seconds are finite and not negative, texts end in NUL, and ranks lie within the job.
 * The caller releases `out` even after a failure. */
rks_status rks_supplement_read(rks_darshan *log, rks_supplement *out, rks_error *err);
void rks_supplement_release(rks_supplement *supplement);

/* Puts the rows in their order. */
void rks_supplement_sort(rks_supplement *supplement);

/* Where one log's ranks and times fall in a merged log. */
typedef struct rks_supplement_placing {
    int64_t rank_shift;
    double delay_s;
    double run_s; /* of the merged log */
} rks_supplement_placing;

/* `sum` and `file_index` start as {0}. */
rks_status rks_supplement_add(rks_supplement *sum, rks_map *file_index, const rks_supplement *part,
                              const rks_supplement_placing *placing, rks_error *err);
/* After the last part. The sum is dropped unless each of its ranks is one of `ranks`, once. */
void rks_supplement_settle(rks_supplement *sum, int64_t ranks);

/* After the last module, before the commit. Does nothing unless it is `present`. */
rks_status rks_supplement_write(rks_darshan_writer *writer, const rks_supplement *supplement,
                                rks_error *err);

#endif
