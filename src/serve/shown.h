/* One input as the viewer gets it: its timeline, and on demand its report and overlay. */
#ifndef RKS_SERVE_SHOWN_H
#define RKS_SERVE_SHOWN_H

#include "jobs/kinds.h"

/* Where an input lies in time, to put several on one axis. */
typedef struct rks_bearings {
    uint64_t wall_origin_ns; /* 0 if unknown */
    double mpi_ready_s;      /* when MPI_Init returned on the first location; negative if unknown */
} rks_bearings;

typedef struct rks_shown {
    const char *input;
    const rks_kind *kind;
    bool has_timeline;
    bool lossy; /* so it has no report */
    uint64_t timeline_size;
    rks_bearings bearings;
    char why_no_timeline[sizeof(rks_error)];
} rks_shown;

/* Whether the input is a PV3D file that the viewer can read as it is. */
bool rks_shown_is_ready(const rks_context *ctx, const rks_shown *shown);

/* Fills in `shown` from its input and kind, and writes the timeline to `path` unless that is NULL.
 * A log without intervals is no failure: its report goes to `report_path` instead. */
rks_status rks_shown_convert(rks_context *ctx, rks_shown *shown, const char *path,
                             const char *report_path, rks_error *err);

bool rks_shown_has_overlay(const rks_shown *shown);
/* Writes the report and, if the input has one, the overlay: one analysis gives both. */
rks_status rks_shown_save_analysis(rks_context *ctx, const rks_shown *shown,
                                   const char *report_path, const char *overlay_path,
                                   rks_error *err);

#endif
