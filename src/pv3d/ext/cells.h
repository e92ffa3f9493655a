/* Exclusive time per region group in a row of equal cells, as the pyramid stores it.
 *
 * Changes of group are noted as differences between neighbouring cells, so that a call costs the
 * same however many cells it covers. Summing each plane then gives the ticks. */
#ifndef RKS_PV3D_EXT_CELLS_H
#define RKS_PV3D_EXT_CELLS_H

#include "pv3d/ext/encode.h"
#include "trace/defs.h"

enum {
    RKS_EXT_IDLE = RKS_GROUP_LIMIT,
    RKS_EXT_PLANES,
    RKS_EXT_TILE_BITS = 8,
    RKS_EXT_TILE_CELLS = 1 << RKS_EXT_TILE_BITS,
    /* A change may lie at the very end, and it touches the next cell too. */
    RKS_EXT_PLANE_WORDS = RKS_EXT_TILE_CELLS + 2,
};

/* Column names by plane. Compute time is what the others leave, and has none. */
extern const char *const rks_ext_plane_names[RKS_EXT_PLANES];

/* `from` and `to` are planes; `time` counts from the first cell. */
static inline void rks_ext_note_change(uint64_t *from, uint64_t *to, uint64_t time, unsigned shift)
{
    uint64_t cell = time >> shift;
    uint64_t before = time - (cell << shift);
    uint64_t after = (UINT64_C(1) << shift) - before;
    from[cell] -= after;
    to[cell] += after;
    from[cell + 1] -= before;
    to[cell + 1] += before;
}

/* Turns noted changes into ticks. `start` is what each cell would hold without them. */
static inline void rks_ext_sum_plane(uint64_t *cells, const uint64_t *changes, size_t count,
                                     uint64_t start)
{
    for (size_t cell = 0; cell < count; cell++)
        cells[cell] = start += changes[cell];
}

/* Adds a tile's columns. Each plane has `count` cells, or is NULL if all are zero. The planes are
 * overwritten, and so is `repeats`, which has room for as many. */
void rks_ext_add_cells(rks_ext_table *table, unsigned time_shift,
                       uint64_t *const planes[RKS_EXT_PLANES], size_t count, uint64_t *repeats);

#endif
