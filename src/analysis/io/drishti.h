/* The codes that Drishti would raise, under its own conditions, for sites that count them. */
#ifndef RKS_ANALYSIS_IO_DRISHTI_H
#define RKS_ANALYSIS_IO_DRISHTI_H

#include "analysis/io/show.h"

/* X(name, default, largest). Those that only choose what Drishti lists have no effect here. */
#define RKS_DRISHTI_THRESHOLDS(X)                                                                  \
    X(interface_stdio, 0.1, 1e18)                                                                  \
    X(imbalance_operations, 0.1, 1)                                                                \
    X(small_bytes, 1048576, 1e18)                                                                  \
    X(small_requests, 0.1, 1)                                                                      \
    X(small_requests_absolute, 1000, 1e18)                                                         \
    X(misaligned_requests, 0.1, 1)                                                                 \
    X(random_operations, 0.2, 1)                                                                   \
    X(random_operations_absolute, 1000, 1e18)                                                      \
    X(metadata_time_rank, 30, 1e18)                                                                \
    X(imbalance_stragglers, 0.15, 1e18)                                                            \
    X(imbalance_size, 0.3, 1e18)                                                                   \
    X(collective_operations, 0.5, 1e18)                                                            \
    X(collective_operations_absolute, 1000, 1e18)

typedef struct rks_drishti_thresholds {
    RKS_DRISHTI_THRESHOLDS(RKS_IO_THRESHOLD_FIELD)
} rks_drishti_thresholds;

/* The defaults, changed by the file that "config" names. */
rks_status rks_drishti_configure(const rks_context *ctx, rks_drishti_thresholds *thresholds,
                                 rks_error *err);

/* Adds the codes to the report, and writes the file that "csv" names. */
rks_status rks_drishti_report(rks_io_page *page, const rks_drishti_thresholds *thresholds,
                              rks_error *err);

#endif
