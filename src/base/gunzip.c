#include "base/gunzip.h"

#include "base/array.h"
#include "base/file.h"
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rks_gunzip {
    rks_context *ctx;
    const char *path;
    int fd;
    uint64_t size;
    uint64_t offset;
    bool is_gzip;
    const char *damage;
    struct inflate_state state;
    uint8_t input[64 << 10];
};

static rks_status read_raw(rks_gunzip *file, void *bytes, size_t capacity, size_t *size,
                           rks_error *err)
{
    *size = RKS_MIN(capacity, file->size - file->offset);
    RKS_TRY(rks_file_read_at(file->fd, file->path, file->offset, bytes, *size, err));
    file->offset += *size;
    if (file->ctx) rks_progress_add(file->ctx, *size);
    return RKS_OK;
}

/* A file may hold several gzip members in a row. Other bytes after one are padding. */
static rks_status begin_member(rks_gunzip *file, uint64_t offset, bool *found, rks_error *err)
{
    uint8_t magic[2] = {0};
    if (file->size - offset >= sizeof magic)
        RKS_TRY(rks_file_read_at(file->fd, file->path, offset, magic, sizeof magic, err));
    *found = magic[0] == 0x1F && magic[1] == 0x8B;
    if (!*found) return RKS_OK;
    isal_inflate_init(&file->state);
    file->state.crc_flag = ISAL_GZIP;
    file->offset = offset;
    return RKS_OK;
}

rks_status rks_gunzip_open(rks_context *ctx, const char *path, rks_gunzip **out, rks_error *err)
{
    *out = NULL;
    int fd;
    uint64_t size;
    RKS_TRY(rks_file_open(path, &fd, &size, err));
    rks_gunzip *file = calloc(1, sizeof *file);
    if (!file) {
        close(fd);
        return rks_fail_memory(err);
    }
    file->ctx = ctx;
    file->path = path;
    file->fd = fd;
    file->size = size;
    rks_status status = begin_member(file, 0, &file->is_gzip, err);
    if (status == RKS_OK)
        *out = file;
    else
        rks_gunzip_close(file);
    return status;
}

void rks_gunzip_close(rks_gunzip *file)
{
    if (!file) return;
    close(file->fd);
    free(file);
}

rks_status rks_gunzip_read(rks_gunzip *file, void *bytes, size_t capacity, size_t *size,
                           rks_error *err)
{
    *size = 0;
    if (file->ctx) RKS_TRY(rks_check_cancel(file->ctx, err));
    if (!file->is_gzip) return read_raw(file, bytes, capacity, size, err);
    struct inflate_state *state = &file->state;
    while (*size < capacity && !file->damage) {
        if (state->block_state == ISAL_BLOCK_FINISH) {
            bool more = false;
            RKS_TRY(begin_member(file, file->offset - state->avail_in, &more, err));
            if (!more) break;
        }
        if (state->avail_in == 0) {
            size_t got = 0;
            RKS_TRY(read_raw(file, file->input, sizeof file->input, &got, err));
            state->next_in = file->input;
            state->avail_in = (uint32_t)got;
        }
        uint32_t offered = state->avail_in;
        state->next_out = (uint8_t *)bytes + *size;
        state->avail_out = (uint32_t)(capacity - *size);
        int code = isal_inflate(state);
        size_t filled = capacity - state->avail_out;
        if (code < 0)
            file->damage = "the compressed data is corrupt, so figures may be wrong";
        else if (state->avail_in == offered && filled == *size &&
                 state->block_state != ISAL_BLOCK_FINISH)
            file->damage = "the compressed data is cut short";
        *size = filled;
    }
    return RKS_OK;
}

uint64_t rks_gunzip_file_size(const rks_gunzip *file)
{
    return file->size;
}

const char *rks_gunzip_damage(const rks_gunzip *file)
{
    return file->damage;
}
