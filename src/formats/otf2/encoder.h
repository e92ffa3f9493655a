/* Writes one OTF2 event file, several times faster than libotf2, for a writer that makes its events
 * one by one. rks_otf2_adopt_location() takes the file into an archive. It knows no lists, so a
 * ProgramBegin has no arguments, and there are no metrics. */
#ifndef RKS_FORMATS_OTF2_ENCODER_H
#define RKS_FORMATS_OTF2_ENCODER_H

#include "formats/otf2/chunks.h"
#include "formats/otf2/library.h"
#include "trace/events.h"

/* A failure is kept until rks_otf2_encoder_finish(), and the events after it go nowhere. */
typedef struct rks_otf2_encoder {
    uint8_t *at;
    uint8_t *full; /* from here on, a record may not fit in the chunk */
    uint64_t time; /* of the latest event; the caller keeps times from going back */
    bool has_time; /* in this chunk */
    uint64_t events;

    uint8_t *chunk;
    uint64_t events_before; /* this chunk */
    uint64_t offset;
    int fd;
    char *path;
    rks_error failure;
} rks_otf2_encoder;

/* Without a path it only counts. The file is made when there is something to write. Close the
 * encoder also after a failure. */
rks_status rks_otf2_encoder_open(rks_otf2_encoder *encoder, const char *path, rks_error *err);
/* Without any events it leaves no file. */
rks_status rks_otf2_encoder_finish(rks_otf2_encoder *encoder, rks_error *err);
void rks_otf2_encoder_close(rks_otf2_encoder *encoder);

/* Gives the next event, which must have this time, its one attribute. */
void rks_otf2_encode_attribute(rks_otf2_encoder *encoder, uint64_t time, uint32_t attribute,
                               uint64_t value);

/* The rest serves rks_otf2_encode(). */
void rks_otf2_encoder_next_chunk(rks_otf2_encoder *encoder);

#define RKS_ENCODING static inline __attribute__((always_inline))

RKS_ENCODING uint8_t *rks_otf2_put_field(uint8_t *at, rks_type type, unsigned size, uint64_t value)
{
    uint64_t all = UINT64_MAX >> (64 - 8 * size);
    value &= all;
    if (size == 1 || type == RKS_TYPE_TIME) {
        memcpy(at, &value, sizeof value);
        return at + size;
    }
    if (value == all && type != RKS_TYPE_INT64) {
        *at = UINT8_MAX;
        return at + 1;
    }
    unsigned length = value ? 8 - (unsigned)__builtin_clzll(value) / 8 : 0;
    *at = (uint8_t)length;
    memcpy(at + 1, &value, sizeof value);
    return at + 1 + length;
}

RKS_ENCODING uint8_t *rks_otf2_begin_record(rks_otf2_encoder *encoder, uint64_t time)
{
    if (encoder->at >= encoder->full) rks_otf2_encoder_next_chunk(encoder);
    uint8_t *at = encoder->at;
    if (time == encoder->time && encoder->has_time) return at;
    encoder->time = time;
    encoder->has_time = true;
    *at = RKS_OTF2_TIMESTAMP;
    return rks_otf2_put_field(at + 1, RKS_TYPE_TIME, sizeof time, time);
}

/* `fields` are in the order of trace/events.h. It is meant for a `kind` that is a constant. */
RKS_ENCODING void rks_otf2_encode(rks_otf2_encoder *encoder, rks_event_kind kind, uint64_t time,
                                  const uint64_t *fields)
{
    uint8_t *record = rks_otf2_begin_record(encoder, time);
    uint8_t *at = record + (rks_otf2_lacks_length(kind) ? 1 : 2);
    switch (kind) {
        /* clang-format off */
#define RKS_PUT_FIELD(type, name) \
    at = rks_otf2_put_field(at, RKS_TYPE_##type, sizeof(rks_plain_##type), *fields++);
#define RKS_PUT_RECORD(kind, number, Name, ...) \
    case number: RKS_EACH_FIELD(RKS_PUT_FIELD, __VA_ARGS__) break;
    RKS_FIXED_EVENTS(RKS_PUT_RECORD) /* NOLINT(bugprone-branch-clone) */
        /* clang-format on */
    case RKS_EVENT_PROGRAM_BEGIN:
        at = rks_otf2_put_field(at, RKS_TYPE_STRING, sizeof(uint32_t), *fields);
        *at++ = 0;
        break;
    default: break;
    }
    record[0] = (uint8_t)kind;
    if (!rks_otf2_lacks_length(kind)) record[1] = (uint8_t)(at - record - 2);
    encoder->at = at;
    encoder->events++;
}

#endif
