/* What the user chose: thresholds, name filters and what to hide. */
#ifndef RKS_ANALYSIS_IO_CHOICES_H
#define RKS_ANALYSIS_IO_CHOICES_H

#include "base/context.h"
#include <regex.h>

/* X(name, default, largest) */
#define RKS_IO_THRESHOLDS(X)                                                                       \
    X(negligible_share, 0.05, 1)                                                                   \
    X(negligible_seconds, 1, 1e18)                                                                 \
    X(high_share, 0.10, 1)                                                                         \
    X(warn_share, 0.01, 1)                                                                         \
    X(listed_share, 0.02, 1)                                                                       \
    X(small_bytes, 102400, 1e18)                                                                   \
    X(call_bytes, 65536, 1e18)                                                                     \
    X(many_calls, 1000, 1e18)                                                                      \
    X(slow_factor, 3, 1e18)                                                                        \
    X(repeat_factor, 1.5, 1e18)                                                                    \
    X(random_share, 0.2, 1)                                                                        \
    X(misaligned_share, 0.1, 1)                                                                    \
    X(imbalance_share, 0.15, 1)                                                                    \
    X(stripe_bytes, 268435456, 1e18)                                                               \
    X(most_stripes, 32, 2000)                                                                      \
    X(slow_rate, 10485760, 1e18)                                                                   \
    X(stream_rate, 1073741824, 1e18)

#define RKS_IO_THRESHOLD_FIELD(name, usual, largest) double name;
#define RKS_IO_THRESHOLD_WORD(name, usual, largest) " " #name

typedef struct rks_io_thresholds {
    RKS_IO_THRESHOLDS(RKS_IO_THRESHOLD_FIELD)
} rks_io_thresholds;

/* Starts as {0}. */
typedef struct rks_io_choices {
    rks_io_thresholds thresholds;
    regex_t *filters;
    size_t filter_count;
    bool filters_include;
    bool hide_paths, hide_arguments;
    bool whole_trace; /* read a DXT trace of any size */
    uint64_t memory;  /* the most that one job may take; 0: any */
} rks_io_choices;

/* Release `*choices` also after a failure. Several threads may then share them. */
rks_status rks_io_choices_read(const rks_context *ctx, rks_io_choices *choices, rks_error *err);
void rks_io_choices_release(rks_io_choices *choices);

bool rks_io_keeps_name(const rks_io_choices *choices, const char *name);

#endif
