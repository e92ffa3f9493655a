/* A seeded trace with everything that the extensions must keep, and ways to look at the result. */
#ifndef RKS_TESTS_EXT_MIXED_H
#define RKS_TESTS_EXT_MIXED_H

#include "formats/pv3d/ext/read.h"
#include "support/support.h"
#include "trace/source.h"

#define MIXED_START (UINT64_C(1) << 60)

/* In each round every rank sends `round + 1` bytes to the next rank and does other things at
 * random. Rank 0 has two more threads: one without events, and one with only counter readings. */
rks_trace *mixed_trace(rks_context *ctx, uint64_t seed, uint32_t ranks, uint32_t rounds);

/* Writes the extensions of a trace into the scratch folder and opens them. */
rks_ext_file *saved_extensions(rks_context *ctx, rks_trace *trace, const char *name);

/* All events of a location, as recorded or with calls that nest. */
rks_events read_events(rks_trace *trace, uint32_t location, bool nested);

typedef void tile_fn(void *user, const rks_ext_box *box, const rks_ext_tile *tile);
/* Returns the number of tiles. */
size_t each_tile(const rks_ext_file *file, const rks_ext_root *root, tile_fn *visit, void *user);

#endif
