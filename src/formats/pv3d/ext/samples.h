/* Adds a row's counter readings to the `samples` drafts, with the copies that neighbours need. */
#ifndef RKS_FORMATS_PV3D_EXT_SAMPLES_H
#define RKS_FORMATS_PV3D_EXT_SAMPLES_H

#include "formats/pv3d/ext/series.h"
#include "formats/pv3d/ext/summary.h"

/* The row's latest sample of a metric. */
typedef struct rks_ext_latest {
    uint32_t metric;
    uint32_t slice;
    uint64_t time;
    size_t values; /* where they start in the sampler's */
} rks_ext_latest;

/* Starts as {0}, but for `drafts`, `out` and `summary`. */
typedef struct rks_ext_sampler {
    rks_ext_draft *drafts;
    rks_ext_outlet *out;
    rks_ext_summary *summary;
    bool is_last_row;
    uint32_t settled;           /* slices before this one get no more from the row */
    uint32_t *latest_of_metric; /* counted from 1 */
    RKS_ARRAY(rks_ext_latest) latest;
    RKS_ARRAY(uint64_t) values;
    rks_ext_series series;
} rks_ext_sampler;

/* Whether a Metric event agrees with its definition. Others are kept as plain events. */
bool rks_ext_is_sample(const rks_defs *defs, const uint64_t *fields);

rks_status rks_ext_sampler_begin(rks_ext_sampler *sampler, uint32_t row, rks_error *err);
/* Call it for each slice that the row runs on into. */
rks_status rks_ext_sampler_carry(rks_ext_sampler *sampler, uint32_t slice, rks_error *err);
rks_status rks_ext_sampler_add(rks_ext_sampler *sampler, uint32_t slice, uint64_t time,
                               uint64_t skip, const uint64_t *fields, rks_error *err);
rks_status rks_ext_sampler_end(rks_ext_sampler *sampler, rks_error *err);
void rks_ext_sampler_release(rks_ext_sampler *sampler);

#endif
