/* What the preloaded library does for the MPI-IO libraries. */
#ifndef RKS_RECORD_MPIIO_HOOKS_H
#define RKS_RECORD_MPIIO_HOOKS_H

#include "record/mapped.h"
#include <stdbool.h>

/* For a transfer that is neither collective, split nor nonblocking. */
#define RKS_RARE_NONE RKS_RARE_COUNT

typedef struct rks_mpiio_hooks {
    /* Sets RKS_MPIIO_ flags. */
    void (*note)(uint32_t flags);
    /* 0 when nothing is being recorded. */
    uint64_t (*now)(void);
    /* NULL if the file is not recorded. */
    rks_mapped_file *(*opened)(const char *path, int mode, bool collective, bool hinted,
                               uint64_t start);
    void (*closed)(rks_mapped_file *file, uint64_t start);
    void (*synced)(rks_mapped_file *file, uint64_t start);
    void (*viewed)(rks_mapped_file *file, bool hinted, uint64_t start);
    void (*moved)(rks_mapped_file *file, rks_way way, rks_rare kind, int64_t offset, uint64_t size,
                  uint64_t start);
    void (*lost)(rks_mapped_file *file);
    /* Whether offsets are wanted. */
    bool (*tracing)(void);
} rks_mpiio_hooks;

/* Weak, so that an MPI-IO library preloaded alone does no harm. */
extern const rks_mpiio_hooks rks_mpiio_hooks_1 __attribute__((weak, visibility("default")));

#endif
