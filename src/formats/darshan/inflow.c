#include "formats/darshan/inflow.h"

#include "base/file.h"
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 4 << 20,
    LONG_STREAM = 1200 << 10,
    /* Most logs have a short stream for each rank. A window that suits those stays in the cache. */
    SHORT_STREAM = 16 << 10,
    WINDOW_STREAMS = 8,
    SMALL_REGION = 4096,
    SMALL_BUFFER = 64 << 10, /* keeps the many small logs of a fleet off mmap() */
    FULL_BUFFER = 2 * RKS_INFLOW_LIMIT,
    LARGE_REGION = 4 << 20,
};

static const char cut_short[] = "the file ends inside it";
static const char corrupt[] = "its compressed data is corrupt";

void rks_inflow_begin(rks_inflow *in, const rks_darshan *log, rks_darshan_extent extent)
{
    uint64_t from = RKS_MIN(extent.offset, log->size);
    uint64_t size = RKS_MIN(extent.size, log->size - from);
    *in = (rks_inflow){.log = log,
                       .position = from,
                       .stop = from + size,
                       .cut = size < extent.size,
                       .stream_ahead = SHORT_STREAM,
                       .looks_ahead = size >= LARGE_REGION && rks_workers(log->ctx) > 1};
}

static bool is_zlib(const rks_inflow *in)
{
    return in->log->job.compression == RKS_DARSHAN_ZLIB;
}

static void end_stream(rks_inflow *in)
{
    if (in->streaming && is_zlib(in)) inflateEnd(&in->zlib);
    if (in->streaming && !is_zlib(in)) BZ2_bzDecompressEnd(&in->bzip2);
    in->streaming = false;
}

void rks_inflow_release(rks_inflow *in)
{
    end_stream(in);
    rks_lookahead_release(&in->ahead);
    libdeflate_free_decompressor(in->inflater);
    free(in->window);
    free(in->buffer);
}

static size_t room(const rks_inflow *in)
{
    return in->capacity - (size_t)(in->end - in->buffer);
}

/* Moves what is ready to the front of a buffer of at least `capacity` bytes. */
static rks_status rewind_buffer(rks_inflow *in, size_t capacity, rks_error *err)
{
    size_t ready = rks_inflow_ready(in);
    uint8_t *buffer = capacity > in->capacity ? malloc(capacity) : in->buffer;
    if (!buffer) return rks_fail_memory(err);
    if (ready) memmove(buffer, in->at, ready);
    if (buffer != in->buffer) {
        free(in->buffer);
        in->capacity = capacity;
    }
    in->at = in->buffer = buffer;
    in->end = buffer + ready;
    return RKS_OK;
}

/* Has `ahead` stored bytes from the position on in the window, or all that remain. */
static rks_status load_window(rks_inflow *in, size_t ahead, rks_error *err)
{
    if (in->window && in->window_to >= RKS_MIN(in->position + ahead, in->stop)) return RKS_OK;
    size_t most = RKS_MIN(WINDOW_STREAMS * RKS_MAX(ahead, in->stream_ahead), (size_t)WINDOW);
    size_t size = (size_t)RKS_MIN(in->stop - in->position, (uint64_t)most);
    if (size > in->window_size) {
        free(in->window);
        in->window = malloc(size);
        in->window_size = in->window ? size : 0;
    }
    if (!in->window) return rks_fail_memory(err);
    in->window_from = in->position;
    in->window_to = in->position + size;
    return rks_file_read_at(in->log->fd, in->log->path, in->position, in->window, size, err);
}

static uint8_t *stored(const rks_inflow *in)
{
    return in->window + (in->position - in->window_from);
}

static size_t stored_size(const rks_inflow *in)
{
    return (size_t)(in->window_to - in->position);
}

static rks_status copy_plain(rks_inflow *in, rks_error *err)
{
    size_t size = (size_t)RKS_MIN(in->stop - in->position, RKS_MIN(room(in), (size_t)WINDOW));
    RKS_TRY(rks_file_read_at(in->log->fd, in->log->path, in->position, in->end, size, err));
    in->position += size;
    in->end += size;
    return RKS_OK;
}

static rks_status begin_stream(rks_inflow *in, rks_error *err)
{
    in->zlib = (z_stream){0};
    in->bzip2 = (bz_stream){0};
    in->streaming = is_zlib(in) ? inflateInit(&in->zlib) == Z_OK
                                : BZ2_bzDecompressInit(&in->bzip2, 0, 0) == BZ_OK;
    return in->streaming ? RKS_OK : rks_fail_memory(err);
}

typedef enum outcome { GOES_ON, STREAM_ENDS, BAD_DATA, NO_MEMORY } outcome;

static outcome step_zlib(rks_inflow *in)
{
    in->zlib.next_in = stored(in);
    in->zlib.avail_in = (uInt)stored_size(in);
    in->zlib.next_out = in->end;
    in->zlib.avail_out = (uInt)room(in);
    int result = inflate(&in->zlib, Z_NO_FLUSH);
    in->position = in->window_to - in->zlib.avail_in;
    in->end = in->zlib.next_out;
    if (result == Z_OK || result == Z_BUF_ERROR) return GOES_ON;
    if (result == Z_MEM_ERROR) return NO_MEMORY;
    return result == Z_STREAM_END ? STREAM_ENDS : BAD_DATA;
}

static outcome step_bzip2(rks_inflow *in)
{
    in->bzip2.next_in = (char *)stored(in);
    in->bzip2.avail_in = (unsigned)stored_size(in);
    in->bzip2.next_out = (char *)in->end;
    in->bzip2.avail_out = (unsigned)room(in);
    int result = BZ2_bzDecompress(&in->bzip2);
    in->position = in->window_to - in->bzip2.avail_in;
    in->end = (uint8_t *)in->bzip2.next_out;
    if (result == BZ_OK) return GOES_ON;
    if (result == BZ_MEM_ERROR) return NO_MEMORY;
    return result == BZ_STREAM_END ? STREAM_ENDS : BAD_DATA;
}

/* Goes on to the stream's end or the buffer's, so that only a stream too long for the buffer is
 * handed out before its checksum is seen. What precedes a cut is right; corrupt data is dropped. */
static rks_status continue_stream(rks_inflow *in, rks_error *err)
{
    RKS_TRY(rewind_buffer(in, FULL_BUFFER, err));
    uint8_t *verified = in->end;
    while (room(in) > 0) {
        RKS_TRY(load_window(in, 1, err));
        outcome result = is_zlib(in) ? step_zlib(in) : step_bzip2(in);
        if (result == NO_MEMORY) return rks_fail_memory(err);
        if (result == STREAM_ENDS) {
            end_stream(in);
            break;
        }
        if (result == BAD_DATA || (in->position == in->stop && room(in) > 0)) {
            in->damage = result == GOES_ON && in->cut ? cut_short : corrupt;
            if (in->damage == corrupt) in->end = verified;
            in->finished = true;
            break;
        }
    }
    return RKS_OK;
}

static rks_status take_from_lookahead(rks_inflow *in, bool *taken, rks_error *err)
{
    if (in->position >= in->ahead.reach) {
        RKS_TRY(load_window(in, RKS_LOOKAHEAD_LANES * RKS_LOOKAHEAD_SLICE + LONG_STREAM, err));
        RKS_TRY(rks_lookahead_run(&in->ahead, in->log->ctx, stored(in), stored_size(in),
                                  in->position, err));
        in->looks_ahead = rks_lookahead_at(&in->ahead, in->position) != NULL;
    }
    const rks_lookahead_lane *lane = rks_lookahead_at(&in->ahead, in->position);
    *taken = lane != NULL;
    if (lane) {
        memcpy(in->end, lane->bytes, lane->size);
        in->end += lane->size;
        in->position = lane->to;
    }
    return RKS_OK;
}

/* libdeflate is much faster than zlib, but needs all of a stream and room for all its output. */
static rks_status inflate_whole(rks_inflow *in, rks_error *err)
{
    bool taken = false;
    if (in->looks_ahead) RKS_TRY(take_from_lookahead(in, &taken, err));
    if (taken) return RKS_OK;
    if (!in->inflater && !(in->inflater = libdeflate_alloc_decompressor()))
        return rks_fail_memory(err);
    RKS_TRY(load_window(in, in->stream_ahead, err));

    size_t used = 0;
    size_t made = 0;
    enum libdeflate_result result = libdeflate_zlib_decompress_ex(
        in->inflater, stored(in), stored_size(in), in->end, room(in), &used, &made);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE && in->capacity < FULL_BUFFER)
        return rewind_buffer(in, FULL_BUFFER, err);
    if (result != LIBDEFLATE_SUCCESS && in->stream_ahead < LONG_STREAM) {
        in->stream_ahead = LONG_STREAM;
        return RKS_OK;
    }
    if (result != LIBDEFLATE_SUCCESS) return begin_stream(in, err);
    in->position += used;
    in->end += made;
    return RKS_OK;
}

rks_status rks_inflow_refill(rks_inflow *in, size_t size, rks_error *err)
{
    if (in->finished) return RKS_OK;
    RKS_TRY(rks_check_cancel(in->log->ctx, err));
    bool plain = in->log->job.compression == RKS_DARSHAN_UNCOMPRESSED;
    bool small = size <= SMALL_BUFFER && (plain || in->stop - in->position <= SMALL_REGION);
    RKS_TRY(rewind_buffer(in, small ? SMALL_BUFFER : FULL_BUFFER, err));

    while (rks_inflow_ready(in) < size && !in->finished) {
        if (in->streaming) {
            RKS_TRY(continue_stream(in, err));
        } else if (in->position == in->stop) {
            in->damage = in->cut ? cut_short : NULL;
            in->finished = true;
        } else if (plain) {
            RKS_TRY(copy_plain(in, err));
        } else {
            RKS_TRY(is_zlib(in) ? inflate_whole(in, err) : begin_stream(in, err));
        }
    }
    return RKS_OK;
}
