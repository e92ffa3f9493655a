#include "formats/otf2/encoder.h"

#include "base/file.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = OTF2_CHUNK_SIZE_MIN, /* as rks_otf2_writer_open() declares */
    HEADER_BYTES = 18,
    /* A timestamp, the longest record, the widest store past its end, and the end of the file. */
    RECORD_ROOM = 128,
};

rks_status rks_otf2_encoder_open(rks_otf2_encoder *encoder, const char *path, rks_error *err)
{
    *encoder = (rks_otf2_encoder){.chunk = malloc(CHUNK_BYTES), .fd = -1};
    if (!encoder->chunk || (path && !(encoder->path = strdup(path)))) return rks_fail_memory(err);
    encoder->at = encoder->chunk + HEADER_BYTES;
    encoder->full = encoder->chunk + CHUNK_BYTES - RECORD_ROOM;
    return RKS_OK;
}

static void write_chunk(rks_otf2_encoder *encoder, size_t size)
{
    const uint64_t numbers[] = {encoder->events_before + 1, encoder->events};
    encoder->chunk[0] = RKS_OTF2_CHUNK_HEADER;
    encoder->chunk[1] = RKS_OTF2_LITTLE;
    memcpy(encoder->chunk + 2, numbers, sizeof numbers);
    if (!encoder->path || encoder->failure.status != RKS_OK) return;
    if (encoder->fd < 0)
        encoder->fd = open(encoder->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (encoder->fd < 0)
        rks_error_set_errno(&encoder->failure, "cannot write %s", encoder->path);
    else
        (void)rks_file_write_at(encoder->fd, encoder->path, encoder->offset, encoder->chunk, size,
                                &encoder->failure);
    encoder->offset += size;
}

void rks_otf2_encoder_next_chunk(rks_otf2_encoder *encoder)
{
    memset(encoder->at, RKS_OTF2_END_OF_CHUNK,
           (size_t)(encoder->chunk + CHUNK_BYTES - encoder->at));
    write_chunk(encoder, CHUNK_BYTES);
    encoder->events_before = encoder->events;
    encoder->at = encoder->chunk + HEADER_BYTES;
    encoder->has_time = false;
}

void rks_otf2_encode_attribute(rks_otf2_encoder *encoder, uint64_t time, uint32_t attribute,
                               uint64_t value)
{
    /* The event must follow in the same chunk. */
    if (encoder->at + RECORD_ROOM >= encoder->full) rks_otf2_encoder_next_chunk(encoder);
    uint8_t *record = rks_otf2_begin_record(encoder, time);
    uint8_t *at = rks_otf2_put_field(record + 2, RKS_TYPE_UINT32, sizeof(uint32_t), 1);
    at = rks_otf2_put_field(at, RKS_TYPE_ATTRIBUTE, sizeof attribute, attribute);
    *at++ = RKS_TYPE_UINT64;
    encoder->at = rks_otf2_put_field(at, RKS_TYPE_UINT64, sizeof value, value);
    record[0] = RKS_OTF2_ATTRIBUTE_LIST;
    record[1] = (uint8_t)(encoder->at - record - 2);
}

rks_status rks_otf2_encoder_finish(rks_otf2_encoder *encoder, rks_error *err)
{
    if (encoder->events == 0) return RKS_OK;
    *encoder->at++ = RKS_OTF2_END_OF_FILE;
    *encoder->at++ = RKS_OTF2_END_OF_BUFFER;
    write_chunk(encoder, (size_t)(encoder->at - encoder->chunk));
    int fd = encoder->fd;
    encoder->fd = -1;
    if (fd >= 0 && close(fd) != 0 && encoder->failure.status == RKS_OK)
        rks_error_set_errno(&encoder->failure, "cannot write %s", encoder->path);
    return rks_error_pass(&encoder->failure, err);
}

void rks_otf2_encoder_close(rks_otf2_encoder *encoder)
{
    if (encoder->chunk && encoder->fd >= 0) close(encoder->fd);
    free(encoder->chunk);
    free(encoder->path);
}
