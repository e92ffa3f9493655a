/* The inflated bytes of one region of a log, which is any number of streams laid end to end. */
#ifndef RKS_FORMATS_DARSHAN_INFLOW_H
#define RKS_FORMATS_DARSHAN_INFLOW_H

#include "formats/darshan/log.h"
#include "formats/darshan/lookahead.h"
#include <bzlib.h>
#include <zlib.h>

/* The most that can be asked for at once. */
enum { RKS_INFLOW_LIMIT = 8 << 20 };

/* Must not be moved once used. */
typedef struct rks_inflow {
    /* What is ready. The reader advances `at`, and may change the bytes. */
    uint8_t *at, *end;
    const char *damage; /* set once the bytes have ended early */

    const rks_darshan *log;
    uint64_t position, stop; /* file offsets */
    bool cut;                /* the file ends before the region does */
    bool finished;
    uint8_t *buffer;
    size_t capacity;
    uint8_t *window; /* stored bytes */
    size_t window_size;
    uint64_t window_from, window_to;
    size_t stream_ahead; /* stored bytes at hand when a stream starts */
    struct libdeflate_decompressor *inflater;
    bool looks_ahead;
    rks_lookahead ahead;
    bool streaming; /* inside a stream of zlib's or bzip2's */
    z_stream zlib;
    bz_stream bzip2;
} rks_inflow;

void rks_inflow_begin(rks_inflow *in, const rks_darshan *log, rks_darshan_extent extent);
void rks_inflow_release(rks_inflow *in);

static inline size_t rks_inflow_ready(const rks_inflow *in)
{
    return (size_t)((uintptr_t)in->end - (uintptr_t)in->at);
}

rks_status rks_inflow_refill(rks_inflow *in, size_t size, rks_error *err);

/* Makes `size` bytes ready, or all that remain. They may move, but keep their alignment to 8 if
 * the reader has always advanced by multiples of 8. */
static inline rks_status rks_inflow_need(rks_inflow *in, size_t size, rks_error *err)
{
    return rks_inflow_ready(in) >= size ? RKS_OK : rks_inflow_refill(in, size, err);
}

#endif
