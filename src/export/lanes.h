/* The timeline as lanes of pixels. A pixel mixes the groups' colours by their exclusive time in it,
 * so that calls shorter than a pixel still count. */
#ifndef RKS_EXPORT_LANES_H
#define RKS_EXPORT_LANES_H

#include "export/canvas.h"
#include "trace/scope.h"

extern const rks_colour rks_group_colours[RKS_GROUP_LIMIT];

/* A stretch of one region that is wide enough for its name. */
typedef struct rks_bar {
    uint32_t region;
    int left;
    int right;
} rks_bar;

typedef struct rks_lane {
    double ticks[RKS_GROUP_LIMIT];
    RKS_ARRAY(rks_bar) bars;
} rks_lane;

/* The caller fills all but the last two members, and then releases those. */
typedef struct rks_lanes {
    const uint32_t *locations; /* from the top; lane n has the team share n of them */
    uint32_t location_count;
    uint32_t count;
    int width;
    uint64_t begin;
    uint64_t end;  /* later than `begin` */
    int least_bar; /* in pixels; 0 for no bars */
    rks_lane *lanes;
    rks_colour *pixels; /* lane by lane */
} rks_lanes;

rks_status rks_lanes_paint(rks_context *ctx, rks_trace *trace, rks_lanes *lanes, rks_error *err);
void rks_lanes_release(rks_lanes *lanes);

#endif
