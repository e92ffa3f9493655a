/* Exclusive time per region group in a row of equal cells, as the pyramid stores it. */
#ifndef RKS_FORMATS_PV3D_EXT_CELLS_H
#define RKS_FORMATS_PV3D_EXT_CELLS_H

#include "formats/pv3d/ext/encode.h"
#include "trace/defs.h"

enum {
    RKS_EXT_IDLE = RKS_GROUP_LIMIT,
    RKS_EXT_PLANES,
    RKS_EXT_TILE_BITS = 8,
    RKS_EXT_TILE_CELLS = 1 << RKS_EXT_TILE_BITS,
};

/* Column names by plane. Compute time is what the others leave, and has none. */
extern const char *const rks_ext_plane_names[RKS_EXT_PLANES];

/* Adds a tile's columns. Each plane has `count` cells, or is NULL if all are zero. The planes are
 * overwritten, and so is `repeats`, which has room for as many. */
void rks_ext_add_cells(rks_ext_table *table, unsigned time_shift,
                       uint64_t *const planes[RKS_EXT_PLANES], size_t count, uint64_t *repeats);

#endif
