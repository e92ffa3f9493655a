#include "formats/darshan/lookahead.h"

#include "base/array.h"
#include "base/parallel.h"
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { ZLIB_METHOD = 0x78, MOST_GUESSES = 128 };

typedef struct batch {
    rks_lookahead *ahead;
    const uint8_t *stored;
    size_t size;
    uint64_t offset;
} batch;

/* Inflates the streams that follow each other from `at` and start before `stop`. */
static enum libdeflate_result inflate_run(const batch *job, rks_lookahead_lane *lane, size_t at,
                                          size_t stop)
{
    lane->from = lane->to = job->offset + at;
    while (at < stop) {
        size_t used = 0;
        size_t made = 0;
        enum libdeflate_result result = libdeflate_zlib_decompress_ex(
            lane->inflater, job->stored + at, job->size - at, lane->bytes + lane->size,
            RKS_LOOKAHEAD_OUTPUT - lane->size, &used, &made);
        if (result != LIBDEFLATE_SUCCESS) return result;
        at += used;
        lane->to += used;
        lane->size += made;
    }
    return LIBDEFLATE_SUCCESS;
}

static rks_status run_lane(void *user, size_t task, unsigned worker, rks_error *err)
{
    (void)worker;
    const batch *job = user;
    rks_lookahead_lane *lane = &job->ahead->lanes[task];
    if (!lane->bytes) lane->bytes = malloc(RKS_LOOKAHEAD_OUTPUT);
    if (!lane->inflater) lane->inflater = libdeflate_alloc_decompressor();
    if (!lane->bytes || !lane->inflater) return rks_fail_memory(err);

    lane->from = lane->to = lane->size = 0;
    size_t stop = RKS_MIN((task + 1) * RKS_LOOKAHEAD_SLICE, job->size - 1);
    unsigned guesses = task == 0 ? 1 : MOST_GUESSES;
    for (size_t at = task * RKS_LOOKAHEAD_SLICE; at < stop && guesses > 0; at++) {
        const uint8_t *header = memchr(job->stored + at, ZLIB_METHOD, stop - at);
        if (!header) break;
        at = (size_t)(header - job->stored);
        if ((ZLIB_METHOD << 8 | header[1]) % 31 != 0 || header[1] & 0x20) continue;
        guesses--;
        if (inflate_run(job, lane, at, stop) != LIBDEFLATE_BAD_DATA || lane->to > lane->from) break;
    }
    return RKS_OK;
}

rks_status rks_lookahead_run(rks_lookahead *ahead, rks_context *ctx, const uint8_t *stored,
                             size_t size, uint64_t offset, rks_error *err)
{
    batch job = {ahead, stored, size, offset};
    unsigned lanes = RKS_MIN(rks_workers(ctx), (unsigned)RKS_LOOKAHEAD_LANES);
    ahead->reach = offset + (uint64_t)lanes * RKS_LOOKAHEAD_SLICE;
    return rks_parallel(ctx, lanes, lanes, run_lane, &job, err);
}

const rks_lookahead_lane *rks_lookahead_at(const rks_lookahead *ahead, uint64_t offset)
{
    for (const rks_lookahead_lane *lane = ahead->lanes; lane < ahead->lanes + RKS_LOOKAHEAD_LANES;
         lane++)
        if (lane->from == offset && lane->to > offset) return lane;
    return NULL;
}

void rks_lookahead_release(rks_lookahead *ahead)
{
    for (size_t i = 0; i < RKS_LOOKAHEAD_LANES; i++) {
        free(ahead->lanes[i].bytes);
        libdeflate_free_decompressor(ahead->lanes[i].inflater);
    }
}
