/* Combines the records of a module with counters into one. */
#ifndef RKS_FORMATS_DARSHAN_FOLD_H
#define RKS_FORMATS_DARSHAN_FOLD_H

#include "formats/darshan/modules.h"

typedef enum rks_darshan_folding {
    /* Any records, as `--total` sums them up: no variances, and approximate top-four tables. */
    RKS_FOLD_SUMMARY,
    /* One record from each rank for one file, as at MPI_Finalize: the result has rank -1. */
    RKS_FOLD_SHARED,
} rks_darshan_folding;

/* Holds no resources and may be moved. */
typedef struct rks_darshan_fold {
    const rks_darshan_layout *layout;
    rks_darshan_folding folding;
    uint64_t count;
    bool ids_differ;
    double mean[2], squares[2]; /* of time and bytes, for the variances */
    rks_darshan_record identity;
    int64_t ints[RKS_PNETCDF_VAR_INT_COUNT]; /* the longest of all */
    double floats[RKS_POSIX_FLOAT_COUNT];
} rks_darshan_fold;

/* `module` has the shape RKS_SHAPE_COUNTERS. */
void rks_darshan_fold_begin(rks_darshan_fold *fold, rks_darshan_module module,
                            rks_darshan_folding folding);
void rks_darshan_fold_add(rks_darshan_fold *fold, const rks_darshan_record *record);
/* The counters point into the fold. */
rks_darshan_record rks_darshan_fold_result(const rks_darshan_fold *fold);

#endif
