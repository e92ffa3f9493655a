/* What each location was doing: labelled segments, end to end, in about three bytes each.
 * It lets later steps walk a location again without decoding the trace twice. */
#ifndef RKS_ANALYSIS_TRACE_TIMELINE_H
#define RKS_ANALYSIS_TRACE_TIMELINE_H

#include "base/array.h"
#include "base/packed.h"
#include "base/store.h"

enum {
    RKS_TIMELINE_CHUNK = 64 << 10,
    RKS_SEGMENT_BYTES = 1 + 4 + 8 + RKS_PACKED_SLACK,
    /* A segment's first byte has the size of its length, and its label if that is below this. */
    RKS_LONG_LABEL = 31,
};

typedef struct rks_timelines rks_timelines;

/* One worker's. A failure is kept for rks_timeline_end(). */
typedef struct rks_timeline_writer {
    rks_timelines *timelines;
    uint32_t location;
    size_t used;
    rks_error failure;
    uint8_t bytes[RKS_TIMELINE_CHUNK];
} rks_timeline_writer;

typedef struct rks_timeline_reader {
    uint32_t label;
    uint64_t begin;
    uint64_t end;

    const rks_timelines *timelines;
    uint32_t location;
    size_t next_chunk;
    const uint8_t *at;
    const uint8_t *chunk_end;
    rks_error failure;
    uint8_t bytes[RKS_TIMELINE_CHUNK];
} rks_timeline_reader;

rks_status rks_timelines_open(rks_context *ctx, uint32_t locations, uint64_t memory,
                              rks_timelines **out, rks_error *err);
void rks_timelines_close(rks_timelines *timelines);

/* Replaces what the location had. */
void rks_timeline_begin(rks_timeline_writer *writer, rks_timelines *timelines, uint32_t location);
void rks_timeline_flush(rks_timeline_writer *writer);
/* `first` is when the first segment begins. */
rks_status rks_timeline_end(rks_timeline_writer *writer, uint64_t first, rks_error *err);

static inline void rks_timeline_add(rks_timeline_writer *writer, uint32_t label, uint64_t length)
{
    uint8_t *head = writer->bytes + writer->used;
    uint8_t *at = head + 1;
    if (label >= RKS_LONG_LABEL) {
        at = mempcpy(at, &label, sizeof label);
        label = RKS_LONG_LABEL;
    }
    *head = (uint8_t)(label << 3 | (rks_pack_word(&at, length) - 1));
    writer->used = (size_t)(at - writer->bytes);
    if (writer->used > RKS_TIMELINE_CHUNK - RKS_SEGMENT_BYTES) rks_timeline_flush(writer);
}

/* A word about the segment before, which takes no time. The reader must know that one follows. */
static inline void rks_timeline_add_word(rks_timeline_writer *writer, uint64_t word)
{
    rks_timeline_add(writer, 0, word);
}

uint64_t rks_timeline_bytes(const rks_timelines *timelines, uint32_t location);

/* Starts on an empty segment at the location's first moment. */
void rks_timeline_read(rks_timeline_reader *reader, const rks_timelines *timelines,
                       uint32_t location);
bool rks_timeline_refill(rks_timeline_reader *reader);
rks_status rks_timeline_check(const rks_timeline_reader *reader, rks_error *err);

/* False, with the segment unchanged, after the last one or a failure. */
static inline bool rks_timeline_next(rks_timeline_reader *reader)
{
    if (reader->at == reader->chunk_end && !rks_timeline_refill(reader)) return false;
    unsigned head = *reader->at++;
    reader->label = head >> 3;
    if (reader->label == RKS_LONG_LABEL)
        reader->label = (uint32_t)rks_unpack_word(&reader->at, sizeof reader->label);
    reader->begin = reader->end;
    reader->end += rks_unpack_word(&reader->at, (head & 7) + 1);
    return true;
}

static inline uint64_t rks_timeline_next_word(rks_timeline_reader *reader)
{
    if (!rks_timeline_next(reader)) return 0;
    uint64_t word = reader->end - reader->begin;
    reader->end = reader->begin;
    return word;
}

#endif
