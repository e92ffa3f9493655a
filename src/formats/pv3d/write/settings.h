/* What the options ask of a conversion. */
#ifndef RKS_FORMATS_PV3D_WRITE_SETTINGS_H
#define RKS_FORMATS_PV3D_WRITE_SETTINGS_H

#include "formats/pv3d/format.h"
#include "trace/trace.h"

/* The shortest block, in ticks. */
enum { RKS_V3_BASE_BLOCK = 1 << 24 };

typedef struct rks_v3_settings {
    bool levels[RKS_PV3D_LEVELS];
    int64_t drop_thresholds[RKS_PV3D_LEVELS];
    const char *block_length_text;
    uint64_t block_length; /* in quanta; 0 chooses it from the data */
    const char *begin_text;
    uint64_t begin_ticks;
    uint64_t span_limit;
    RKS_ARRAY(const char *) listed; /* the region list */
    char *listed_text;
    bool keeps_listed;
    bool only_mpi;
    bool no_counters;
    bool no_points;
    bool derived;
    bool counter_loss;
    bool rounds_up; /* "delta-ceil" */
    bool as_text;
    bool plain;
} rks_v3_settings;

/* Release the settings also after a failure. */
rks_status rks_v3_settings_read(rks_context *ctx, uint64_t ticks_per_second,
                                rks_v3_settings *settings, rks_error *err);
void rks_v3_settings_release(rks_v3_settings *settings);

/* Per region, whether its calls are kept. The caller frees it. */
rks_status rks_v3_kept_regions(rks_context *ctx, const rks_v3_settings *settings,
                               const rks_defs *defs, bool **kept, rks_error *err);
bool rks_v3_keeps_point(const rks_v3_settings *settings, unsigned kind);

#endif
