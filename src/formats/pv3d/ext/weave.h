/* Weaves the `calls`, `events` and `samples` tiles of one box back into each row's events. */
#ifndef RKS_FORMATS_PV3D_EXT_WEAVE_H
#define RKS_FORMATS_PV3D_EXT_WEAVE_H

#include "formats/pv3d/ext/read.h"
#include "trace/source.h"

enum { RKS_EXT_STRAND_CALLS, RKS_EXT_STRAND_EVENTS, RKS_EXT_STRAND_SAMPLES, RKS_EXT_STRANDS };

typedef struct rks_ext_weaver rks_ext_weaver;

rks_status rks_ext_weaver_open(const rks_ext_file *file, const rks_defs *defs, rks_ext_weaver **out,
                               rks_error *err);
void rks_ext_weaver_close(rks_ext_weaver *weaver);

/* A strand without a tile is NULL. The others have the same box. */
rks_status rks_ext_weaver_load(rks_ext_weaver *weaver,
                               const rks_ext_link *const links[RKS_EXT_STRANDS], rks_error *err);
/* Replaces `events` with those of the box's next row. They keep the promises of rks_batch. */
rks_status rks_ext_weave_row(rks_ext_weaver *weaver, rks_events *events, rks_error *err);
/* The regions of the calls that were open where that row began, outermost first. */
const uint32_t *rks_ext_weaver_open_calls(const rks_ext_weaver *weaver, size_t *count);

#endif
