/* Makes one tile of the pyramid, from the `calls` tiles or from the two finer tiles below it. */
#ifndef RKS_FORMATS_PV3D_EXT_PAINTER_H
#define RKS_FORMATS_PV3D_EXT_PAINTER_H

#include "formats/pv3d/ext/cells.h"
#include "formats/pv3d/ext/decode.h"
#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"

enum { RKS_EXT_PAINTER_BYTES = 8 << 20 };

/* Starts as {0}, but for the first four members. */
typedef struct rks_ext_painter {
    const rks_ext_plan *plan;
    const rks_output *output; /* the tiles are read back from it */
    const uint8_t *plane_of_step;
    unsigned planes; /* a bit for each that the trace uses */

    rks_ext_box box;
    unsigned row_shift;
    unsigned time_shift;
    size_t cell_rows;
    uint64_t *changes; /* per cell row and plane */
    uint64_t *cells;   /* per plane and cell row */
    uint64_t *numbers;
    RKS_ARRAY(uint8_t) stack;
    rks_ext_tile tile;
    rks_ext_table table;
} rks_ext_painter;

rks_status rks_ext_painter_begin(rks_ext_painter *painter, const rks_ext_entry *entry,
                                 rks_error *err);
/* Either adds each `calls` tile that meets the box, and then sums them, */
rks_status rks_ext_paint_calls(rks_ext_painter *painter, const rks_ext_entry *calls,
                               rks_error *err);
void rks_ext_painter_sum(rks_ext_painter *painter);
/* or fills each half from a finer tile, which is NULL past the end of the run. */
rks_status rks_ext_paint_half(rks_ext_painter *painter, unsigned half, const rks_ext_entry *finer,
                              rks_error *err);
/* Leaves the tile in `table`. */
void rks_ext_painter_end(rks_ext_painter *painter);
void rks_ext_painter_release(rks_ext_painter *painter);

#endif
