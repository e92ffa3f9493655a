/* Merges the `calls`, `events` and `samples` tiles of one box back into each row's events. */
#ifndef RKS_FORMATS_PV3D_EXT_TILE_MERGER_H
#define RKS_FORMATS_PV3D_EXT_TILE_MERGER_H

#include "formats/pv3d/ext/read.h"
#include "trace/source.h"

enum { RKS_EXT_INPUT_CALLS, RKS_EXT_INPUT_EVENTS, RKS_EXT_INPUT_SAMPLES, RKS_EXT_INPUTS };

typedef struct rks_ext_tile_merger rks_ext_tile_merger;

rks_status rks_ext_tile_merger_open(const rks_ext_file *file, const rks_defs *defs,
                                    rks_ext_tile_merger **out, rks_error *err);
void rks_ext_tile_merger_close(rks_ext_tile_merger *merger);

/* An input without a tile is NULL. The others have the same box. */
rks_status rks_ext_tile_merger_load(rks_ext_tile_merger *merger,
                                    const rks_ext_link *const links[RKS_EXT_INPUTS],
                                    rks_error *err);
/* Replaces `events` with those of the box's next row. They keep the promises of rks_batch. */
rks_status rks_ext_merge_row(rks_ext_tile_merger *merger, rks_events *events, rks_error *err);
/* The regions of the calls that were open where that row began, outermost first. */
const uint32_t *rks_ext_tile_merger_open_calls(const rks_ext_tile_merger *merger, size_t *count);

#endif
