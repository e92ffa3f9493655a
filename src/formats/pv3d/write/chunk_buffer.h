/* Where one thread puts the chunks of the rank that it is reading. They reach the store in large
 * pieces. */
#ifndef RKS_FORMATS_PV3D_WRITE_CHUNK_BUFFER_H
#define RKS_FORMATS_PV3D_WRITE_CHUNK_BUFFER_H

#include "formats/pv3d/write/chunk.h"

/* Starts as {.store = store}. */
typedef struct rks_v3_chunk_buffer {
    rks_store *store;
    RKS_ARRAY(rks_v3_chunk) chunks;
    RKS_ARRAY(uint8_t) staged;
    RKS_ARRAY(size_t) staged_chunks;
} rks_v3_chunk_buffer;

/* Adds an empty chunk, which keeps its place in the order until it is filled. */
rks_status rks_v3_chunk_buffer_add(rks_v3_chunk_buffer *buffer, unsigned kind, size_t *slot,
                                   rks_error *err);
/* Room to build a chunk in. rks_v3_chunk_buffer_keep() then takes as many bytes as its `size` says.
 */
rks_status rks_v3_chunk_buffer_room(rks_v3_chunk_buffer *buffer, size_t columns, size_t rows,
                                    uint8_t **room, rks_error *err);
void rks_v3_chunk_buffer_keep(rks_v3_chunk_buffer *buffer, size_t slot);
/* Gives every kept chunk its place. */
rks_status rks_v3_chunk_buffer_flush(rks_v3_chunk_buffer *buffer, rks_error *err);
void rks_v3_chunk_buffer_clear(rks_v3_chunk_buffer *buffer);
void rks_v3_chunk_buffer_release(rks_v3_chunk_buffer *buffer);

#endif
