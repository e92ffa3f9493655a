#include "record/preload/thread.h"

#include "record/spread.h"
#include <pthread.h>
#include <string.h>

/* glibc allocates nothing for the first keys of a process. */
enum { KEYS_WITHOUT_HEAP = 32 };

static pthread_key_t key;
static bool has_key;

static void at_thread_end(void *unused)
{
    (void)unused;
    rks_mapped_thread *block = rks_this_thread.block;
    rks_this_thread.block = NULL;
    if (block && rks_this_thread.generation == RKS_LOAD(&rks_live.generation))
        RKS_PUBLISH(&block->taken, 0);
}

void rks_threads_start(void)
{
    has_key = pthread_key_create(&key, at_thread_end) == 0 && key < KEYS_WITHOUT_HEAP;
}

static rks_mapped_thread *take_block(rks_mapped_header *store)
{
    for (rks_ref ref = RKS_LOAD(&store->newest_thread); ref;) {
        rks_mapped_thread *block = rks_block(ref);
        uint32_t free = 0;
        if (!RKS_LOAD(&block->taken) && RKS_SWAP(&block->taken, &free, 1)) return block;
        ref = block->older;
    }
    rks_ref ref = rks_store_take(sizeof(rks_mapped_thread), RKS_LAYER_POSIX);
    if (!ref) return NULL;
    rks_mapped_thread *block = rks_block(ref);
    block->taken = 1;
    rks_store_link(&store->newest_thread, &block->older, ref);
    return block;
}

rks_mapped_thread *rks_thread_attach(void)
{
    rks_mapped_header *store = rks_store_get();
    rks_mapped_thread *block = store ? take_block(store) : NULL;
    rks_this_thread.block = block;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    rks_this_thread.generation = rks_self.generation;
    if (block && has_key) pthread_setspecific(key, block);
    return block;
}

static void double_bin_width(rks_mapped_thread *block)
{
    enum { HALF = RKS_MAPPED_BUSY_BINS / 2 };
    for (size_t bin = 0; bin < HALF; bin++)
        block->busy[bin] = block->busy[2 * bin] + block->busy[2 * bin + 1];
    memset(block->busy + HALF, 0, HALF * sizeof *block->busy);
    block->level++;
}

void rks_thread_spread_time(rks_mapped_thread *block, rks_call call)
{
    if (!block->busy_span.first_start) block->busy_span.first_start = call.start;
    while (call.end >> (RKS_MAPPED_BUSY_SHIFT + block->level) >= RKS_MAPPED_BUSY_BINS)
        double_bin_width(block);
    unsigned shift = RKS_MAPPED_BUSY_SHIFT + block->level;
    for (uint64_t at = call.start; at < call.end;) {
        uint64_t edge = ((at >> shift) + 1) << shift;
        uint64_t until = edge < call.end ? edge : call.end;
        block->busy[at >> shift] += until - at;
        at = until;
    }
}

/* When time outgrows a block, one with wider bins takes over, and the old one stays for the log's
 * builder to add in. */
void rks_thread_spread_heat(rks_mapped_thread *block, rks_layer layer, rks_way way, uint64_t size,
                            rks_call call)
{
    unsigned level = rks_heat_level(call.end);
    rks_ref ref = RKS_LOAD(&block->heat[layer]);
    rks_mapped_heat *heat = rks_block(ref);
    if (!ref || heat->level < level) {
        if (!(ref = rks_store_take(sizeof *heat, layer))) return;
        heat = rks_block(ref);
        heat->layer = (uint16_t)layer;
        heat->level = (uint16_t)level;
        rks_store_link(&rks_store_get()->newest_heat, &heat->older, ref);
        RKS_PUBLISH(&block->heat[layer], ref);
    }
    rks_heat_spread(heat->bytes[way], RKS_MAPPED_HEAT_BINS, heat->level, call.start, call.end,
                    size);
}

void rks_thread_add_outside(const rks_mapped_file *stand_in, rks_way way, uint64_t size,
                            rks_call call)
{
    /* A child that only closes pipes before it runs a program needs no store. */
    if (!size && stand_in == &rks_outside[RKS_OUTSIDE_NO_STORAGE]) return;
    rks_mapped_thread *block = rks_thread_block();
    if (!block) return;
    struct rks_mapped_outside *tally = &block->outside[stand_in - rks_outside];
    tally->calls++;
    tally->ns += call.end - call.start;
    rks_bump(&tally->bytes[way], size);
}

void rks_thread_add_buffered(rks_way way, uint64_t size)
{
    rks_mapped_thread *block = rks_thread_block();
    if (block) block->buffered_bytes[way] += size;
}
