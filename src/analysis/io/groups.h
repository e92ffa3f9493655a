/* A job's files, alone or summed by pattern or file system, with the slowest first. */
#ifndef RKS_ANALYSIS_IO_GROUPS_H
#define RKS_ANALYSIS_IO_GROUPS_H

#include "analysis/io/job.h"

typedef enum rks_io_grouping {
    RKS_IO_BY_FILE,
    RKS_IO_BY_PATTERN,
    RKS_IO_BY_MOUNT,
} rks_io_grouping;

/* All from the outermost layers. */
typedef struct rks_io_group {
    const char *name;   /* a pattern's has # for each number in which its files differ */
    uint64_t differing; /* a bit for each of those */
    uint32_t first_file;
    double files, files_moved[2];
    double seconds; /* on the slowest rank */
    double bytes[2], calls;
    double ranks; /* the most that opened one file */
} rks_io_group;

/* The groups live in `arena`. NULL if memory is short. */
rks_io_group *rks_io_group_files(const rks_io_job *job, rks_io_grouping grouping, rks_arena *arena,
                                 size_t *count);

#endif
