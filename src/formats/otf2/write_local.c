/* Takes locations that were written elsewhere into an archive. Their local definitions are encoded
 * here, because libotf2 would clear a chunk of 4 MiB for each. */
#include "formats/otf2/encoder.h"
#include "formats/otf2/writer_state.h"
#include <stdlib.h>

enum { MAPPING_TABLE = 5, CLOCK_OFFSET = 6, LONG_RECORD = 0xFF, RECORD_ROOM = 48, ID_BYTES = 5 };

static uint8_t *put_table(uint8_t *at, unsigned type, const uint32_t *ids, uint32_t count)
{
    *at++ = MAPPING_TABLE;
    *at++ = LONG_RECORD;
    uint8_t *body = at += sizeof(uint64_t);
    *at++ = (uint8_t)type;
    at = rks_otf2_put_field(at, RKS_TYPE_UINT64, sizeof(uint64_t), count);
    *at++ = OTF2_ID_MAP_DENSE;
    for (uint32_t index = 0; index < count; index++)
        at = rks_otf2_put_field(at, RKS_TYPE_UINT64, sizeof(uint64_t), ids[index]);
    uint64_t length = (uint64_t)(at - body);
    memcpy(body - sizeof length, &length, sizeof length);
    return at;
}

static uint8_t *put_offset(uint8_t *record, struct rks_otf2_clock_offset offset)
{
    uint8_t *at = rks_otf2_put_field(record + 2, RKS_TYPE_TIME, sizeof offset.time, offset.time);
    at = rks_otf2_put_field(at, RKS_TYPE_INT64, sizeof offset.offset, (uint64_t)offset.offset);
    const double deviation = 0;
    memcpy(at, &deviation, sizeof deviation);
    at += sizeof deviation;
    record[0] = CLOCK_OFFSET;
    record[1] = (uint8_t)(at - record - 2);
    return at;
}

static size_t encode(uint8_t *bytes, const rks_otf2_local_definitions *local)
{
    static const uint8_t header[18] = {RKS_OTF2_CHUNK_HEADER, RKS_OTF2_LITTLE, 1};
    uint8_t *at = mempcpy(bytes, header, sizeof header);
    for (unsigned type = 0; type < OTF2_MAPPING_MAX; type++)
        if (local->id_counts[type] > 0)
            at = put_table(at, type, local->ids[type], local->id_counts[type]);
    for (size_t index = 0; local->has_offsets && index < RKS_COUNT(local->offsets); index++)
        at = put_offset(at, local->offsets[index]);
    *at++ = RKS_OTF2_END_OF_FILE;
    *at++ = RKS_OTF2_END_OF_BUFFER;
    return (size_t)(at - bytes);
}

rks_status rks_otf2_adopt_location(rks_otf2_writer *writer, uint64_t location,
                                   const char *events_path, const rks_otf2_local_definitions *local,
                                   rks_error *err)
{
    size_t room = RECORD_ROOM * (1 + RKS_COUNT(local->offsets));
    for (unsigned type = 0; type < OTF2_MAPPING_MAX; type++)
        room += RECORD_ROOM + ID_BYTES * (size_t)local->id_counts[type];
    uint8_t *bytes = malloc(room);
    if (!bytes) return rks_fail_memory(err);
    size_t size = encode(bytes, local);
    rks_status status =
        size < OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT
            ? rks_otf2_writer_put_file(writer, location, "def", bytes, size, err)
            : rks_fail(err, RKS_ERR_LIMIT,
                       "cannot write %s: a process has more than a million call paths and names",
                       writer->label);
    free(bytes);
    RKS_TRY(status);
    return rks_otf2_writer_move(writer, events_path, location, err);
}
