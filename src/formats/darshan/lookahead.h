/* Inflates several zlib streams of one region at once. Their boundaries are stored nowhere, so each
 * lane guesses one by its header; a guess counts only if the stream before it ends exactly there.
 */
#ifndef RKS_FORMATS_DARSHAN_LOOKAHEAD_H
#define RKS_FORMATS_DARSHAN_LOOKAHEAD_H

#include "base/context.h"

enum {
    RKS_LOOKAHEAD_LANES = 4,
    RKS_LOOKAHEAD_SLICE = 512 << 10, /* stored bytes in which a lane's streams start */
    RKS_LOOKAHEAD_OUTPUT = 4 << 20,
};

typedef struct rks_lookahead_lane {
    uint64_t from, to; /* file offsets of the whole streams inflated */
    uint8_t *bytes;
    size_t size;
    struct libdeflate_decompressor *inflater;
} rks_lookahead_lane;

/* Starts as {0}. */
typedef struct rks_lookahead {
    rks_lookahead_lane lanes[RKS_LOOKAHEAD_LANES];
    uint64_t reach; /* no lane starts at or after this offset */
} rks_lookahead;

/* `stored` is the file from `offset` on, where a stream starts. */
rks_status rks_lookahead_run(rks_lookahead *ahead, rks_context *ctx, const uint8_t *stored,
                             size_t size, uint64_t offset, rks_error *err);
/* The lane that starts at `offset`, or NULL. */
const rks_lookahead_lane *rks_lookahead_at(const rks_lookahead *ahead, uint64_t offset);
void rks_lookahead_release(rks_lookahead *ahead);

#endif
