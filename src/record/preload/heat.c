/* Bytes over time. When time outgrows a block, one with wider bins takes over and the old one stays
 * for the log's builder to add in. Threads are spread over lanes so as not to share cache lines. */
#include "record/preload/count.h"
#include "record/spread.h"

__attribute__((noinline)) static rks_mapped_heat *new_block(rks_mapped_header *store, rks_ref *lane,
                                                            rks_layer layer, uint64_t end)
{
    rks_ref ref = rks_store_take(store, sizeof(rks_mapped_heat), layer);
    if (!ref) return NULL;
    rks_mapped_heat *block = rks_block(store, ref);
    block->layer = (uint16_t)layer;
    block->level = (uint16_t)rks_heat_level(end);
    rks_store_link(&store->newest_heat, &block->older, ref);
    RKS_PUBLISH(lane, ref);
    return block;
}

void rks_heat_add(rks_mapped_header *store, rks_layer layer, rks_way way, uint64_t size,
                  rks_call call)
{
    rks_ref *lane = &store->heat[layer][rks_this_thread.id % RKS_MAPPED_HEAT_LANES];
    rks_ref ref = RKS_LOAD(lane);
    rks_mapped_heat *block = rks_block(store, ref);
    uint64_t last = call.end / RKS_MAPPED_HEAT_NS;
    if (!RKS_LIKELY(ref && last >> block->level < RKS_MAPPED_HEAT_BINS))
        block = new_block(store, lane, layer, call.end);
    if (!block) return;
    last >>= block->level;
    if (RKS_LIKELY(call.start / RKS_MAPPED_HEAT_NS >> block->level == last &&
                   last < RKS_MAPPED_HEAT_BINS))
        RKS_ADD(&block->bytes[way][last], size);
    else
        rks_heat_spread(block->bytes[way], RKS_MAPPED_HEAT_BINS, block->level, call.start, call.end,
                        size);
}
