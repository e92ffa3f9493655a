/* How a trace is cut into tiles. It depends on the events alone, never on workers or memory. */
#ifndef RKS_FORMATS_PV3D_EXT_PLAN_H
#define RKS_FORMATS_PV3D_EXT_PLAN_H

#include "formats/pv3d/ext/census.h"
#include "formats/pv3d/ext/format.h"

/* No band crosses a multiple of this many rows. */
enum { RKS_EXT_STRIPE_ROWS = 128 };

typedef struct rks_ext_plan {
    rks_context *ctx;
    rks_trace *trace;
    const rks_defs *defs;
    uint32_t rows;
    uint32_t *row_of_location;
    rks_ext_size *row_sizes;
    rks_ext_size total;
    uint64_t origin; /* all other times count from here */
    uint64_t begin;
    uint64_t end;
    uint32_t slices;
    uint32_t bands;
    uint64_t *slice_starts; /* one more than there are slices, as for bands */
    uint32_t *band_starts;
    uint64_t band_events; /* only a band of one row has more */
} rks_ext_plan;

/* Settles a census that is filled. A team step. Release the plan also after a failure. */
rks_status rks_ext_plan_make(rks_context *ctx, rks_trace *trace, rks_ext_census *census,
                             rks_ext_plan *plan, rks_error *err);
void rks_ext_plan_release(rks_ext_plan *plan);

/* The slice that holds a time, or the nearest. */
uint32_t rks_ext_slice_at(const rks_ext_plan *plan, uint64_t time);

static inline unsigned rks_bit_length(uint64_t value)
{
    return value ? 64U - (unsigned)__builtin_clzll(value) : 0;
}

/* Stands in for chance, so that a sample is the same in every run. */
static inline uint64_t rks_scramble(uint64_t value)
{
    value *= 0x9E3779B97F4A7C15U;
    return (value ^ value >> 32) * 0xD6E8FEB86659FD93U;
}

#endif
