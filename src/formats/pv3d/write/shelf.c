#include "formats/pv3d/write/shelf.h"

#include <stdlib.h>

enum { STAGED_BYTES = 128 << 10 };

rks_status rks_v3_shelf_add(rks_v3_shelf *shelf, unsigned kind, size_t *slot, rks_error *err)
{
    *slot = shelf->chunks.count;
    if (!rks_array_push(&shelf->chunks, (rks_v3_chunk){.kind = (uint8_t)kind}))
        return rks_fail_memory(err);
    return RKS_OK;
}

rks_status rks_v3_shelf_room(rks_v3_shelf *shelf, size_t columns, size_t rows, uint8_t **room,
                             rks_error *err)
{
    if (shelf->staged.count >= STAGED_BYTES) RKS_TRY(rks_v3_shelf_flush(shelf, err));
    size_t most = columns * (sizeof(rks_v3_stored_column) + rows * sizeof(uint64_t)) + RKS_V3_SLACK;
    if (!rks_array_reserve(&shelf->staged, most) || !rks_array_reserve(&shelf->staged_chunks, 1))
        return rks_fail_memory(err);
    *room = shelf->staged.items + shelf->staged.count;
    return RKS_OK;
}

void rks_v3_shelf_keep(rks_v3_shelf *shelf, size_t slot)
{
    shelf->chunks.items[slot].place = shelf->staged.count;
    shelf->staged.count += shelf->chunks.items[slot].size;
    shelf->staged_chunks.items[shelf->staged_chunks.count++] = slot;
}

rks_status rks_v3_shelf_flush(rks_v3_shelf *shelf, rks_error *err)
{
    if (shelf->staged.count == 0) return RKS_OK;
    rks_place place = 0;
    memset(shelf->staged.items + shelf->staged.count, 0, RKS_V3_SLACK);
    RKS_TRY(rks_store_put(shelf->store, shelf->staged.items, shelf->staged.count + RKS_V3_SLACK,
                          &place, err));
    for (size_t i = 0; i < shelf->staged_chunks.count; i++)
        shelf->chunks.items[shelf->staged_chunks.items[i]].place += place;
    shelf->staged.count = shelf->staged_chunks.count = 0;
    return RKS_OK;
}

void rks_v3_shelf_clear(rks_v3_shelf *shelf)
{
    shelf->chunks.count = shelf->staged.count = shelf->staged_chunks.count = 0;
}

void rks_v3_shelf_release(rks_v3_shelf *shelf)
{
    free(shelf->chunks.items);
    free(shelf->staged.items);
    free(shelf->staged_chunks.items);
}
