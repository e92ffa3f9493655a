/* One run as the viewer gets it, from a server or in a site: a timeline, a report and an overlay.
 */
#ifndef RKS_SERVE_SHOWN_H
#define RKS_SERVE_SHOWN_H

#include "jobs/input.h"
#include "serve/preview.h"

/* Where a run lies in time, to put several on one axis. */
typedef struct rks_anchors {
    uint64_t wall_origin_ns; /* 0 if unknown */
    double mpi_ready_s;      /* when MPI_Init returned on the first location; negative if unknown */
} rks_anchors;

typedef struct rks_shown {
    rks_input input;
    char title[256];
    bool has_timeline;
    bool lossy;       /* so it has no report */
    bool has_sources; /* its findings show their lines of source code */
    uint64_t timeline_size;
    rks_anchors anchors;
    rks_preview preview; /* of size 0 if there is none */
    char why_no_timeline[sizeof(rks_error)];
} rks_shown;

void rks_shown_set_title(rks_shown *shown);

/* Opens the input's trace, with its clocks as they are. `*trace` is NULL, with RKS_OK, for an input
 * that has a report but no intervals. */
rks_status rks_shown_open_trace(rks_context *ctx, rks_shown *shown, rks_trace **trace,
                                rks_error *err);
rks_status rks_shown_find_anchors(rks_shown *shown, rks_trace *trace, rks_error *err);

bool rks_shown_has_overlay(const rks_shown *shown);

/* For a run with an overlay: one analysis of `trace` gives that and the report. With
 * `timeline_path` it writes the timeline too, from the same reading and matching. */
rks_status rks_shown_analyse(rks_context *ctx, const rks_shown *shown, rks_trace *trace,
                             const char *timeline_path, const char *overlay_path,
                             rks_report **report, rks_error *err);
/* The report of `trace`, or of the input if that is NULL. */
rks_status rks_shown_explain(rks_context *ctx, const rks_shown *shown, rks_trace *trace,
                             rks_report **report, rks_error *err);

#endif
