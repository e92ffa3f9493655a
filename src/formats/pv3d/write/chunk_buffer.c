#include "formats/pv3d/write/chunk_buffer.h"

#include <stdlib.h>

enum { STAGED_BYTES = 128 << 10 };

rks_status rks_v3_chunk_buffer_add(rks_v3_chunk_buffer *buffer, unsigned kind, size_t *slot,
                                   rks_error *err)
{
    *slot = buffer->chunks.count;
    if (!rks_array_push(&buffer->chunks, (rks_v3_chunk){.kind = (uint8_t)kind}))
        return rks_fail_memory(err);
    return RKS_OK;
}

rks_status rks_v3_chunk_buffer_room(rks_v3_chunk_buffer *buffer, size_t columns, size_t rows,
                                    uint8_t **room, rks_error *err)
{
    if (buffer->staged.count >= STAGED_BYTES) RKS_TRY(rks_v3_chunk_buffer_flush(buffer, err));
    size_t most = columns * (sizeof(rks_v3_stored_column) + rows * sizeof(uint64_t)) + RKS_V3_SLACK;
    if (!rks_array_reserve(&buffer->staged, most) || !rks_array_reserve(&buffer->staged_chunks, 1))
        return rks_fail_memory(err);
    *room = buffer->staged.items + buffer->staged.count;
    return RKS_OK;
}

void rks_v3_chunk_buffer_keep(rks_v3_chunk_buffer *buffer, size_t slot)
{
    buffer->chunks.items[slot].place = buffer->staged.count;
    buffer->staged.count += buffer->chunks.items[slot].size;
    buffer->staged_chunks.items[buffer->staged_chunks.count++] = slot;
}

rks_status rks_v3_chunk_buffer_flush(rks_v3_chunk_buffer *buffer, rks_error *err)
{
    if (buffer->staged.count == 0) return RKS_OK;
    rks_place place = 0;
    memset(buffer->staged.items + buffer->staged.count, 0, RKS_V3_SLACK);
    RKS_TRY(rks_store_put(buffer->store, buffer->staged.items, buffer->staged.count + RKS_V3_SLACK,
                          &place, err));
    for (size_t i = 0; i < buffer->staged_chunks.count; i++)
        buffer->chunks.items[buffer->staged_chunks.items[i]].place += place;
    buffer->staged.count = buffer->staged_chunks.count = 0;
    return RKS_OK;
}

void rks_v3_chunk_buffer_clear(rks_v3_chunk_buffer *buffer)
{
    buffer->chunks.count = buffer->staged.count = buffer->staged_chunks.count = 0;
}

void rks_v3_chunk_buffer_release(rks_v3_chunk_buffer *buffer)
{
    free(buffer->chunks.items);
    free(buffer->staged.items);
    free(buffer->staged_chunks.items);
}
