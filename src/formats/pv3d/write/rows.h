/* Turns one rank's chunks into the rows of a range of blocks, or of the long table. */
#ifndef RKS_FORMATS_PV3D_WRITE_ROWS_H
#define RKS_FORMATS_PV3D_WRITE_ROWS_H

#include "formats/pv3d/write/scratch.h"
#include "formats/pv3d/write/sink.h"

/* One thread's. */
typedef struct rks_v3_rows {
    const rks_v3_job *job;
    rks_v3_scratch *scratch;
    rks_v3_column_writer *writer;
    rks_narrow *feeds;       /* room for one per column of any section */
    const uint8_t **columns; /* the same; the rows of a chunk in their final widths */
    RKS_ARRAY(uint8_t) staged;
    uint32_t *slots; /* per metric member, 1 more than its place among the rank's, or 0 */

    unsigned level_index;
    uint64_t first_block, end_block;
    rks_v3_sink *sinks; /* per block and section; for the long table, one */

    uint64_t block;
    /* The calls that cross out of or into `block`, as whole rows, and how many are in it so far. */
    RKS_ARRAY(uint64_t) crossing;
    size_t placed;
    uint8_t flags[RKS_V3_MOST_ROWS];
} rks_v3_rows;

/* A rank's first chunk of that kind that may have rows in the blocks, or NULL. `index` numbers the
 * ranks of this process. */
const rks_v3_chunk *rks_v3_first_chunk(const rks_v3_rows *rows, uint32_t index, unsigned kind);
/* Places the rows of such a chunk, and of its rank's later ones of its kind. */
rks_status rks_v3_block_rows(rks_v3_rows *rows, const rks_v3_chunk *chunk, rks_error *err);
rks_status rks_v3_long_rows(rks_v3_rows *rows, uint32_t index, rks_error *err);

#endif
