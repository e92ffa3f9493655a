/* What each thread counts for itself, without locks: its time in calls and its bytes over time. */
#ifndef RKS_RECORD_PRELOAD_THREAD_H
#define RKS_RECORD_PRELOAD_THREAD_H

#include "record/preload/store.h"

#pragma GCC visibility push(hidden)

typedef struct rks_call {
    uint64_t start;
    uint64_t end;
} rks_call;

/* One instruction, so that a signal handler's own increment is not lost. */
static inline uint64_t rks_bump(uint64_t *counter, uint64_t amount)
{
#ifdef __x86_64__
    __asm__("xaddq %0, %1" : "+r"(amount), "+m"(*counter));
    return amount;
#else
    return RKS_ADD(counter, amount);
#endif
}

void rks_threads_start(void);
rks_mapped_thread *rks_thread_attach(void);

/* NULL if there is no room for it. */
static inline rks_mapped_thread *rks_thread_block(void)
{
    rks_thread *thread = &rks_this_thread;
    bool attached = thread->block && thread->generation == RKS_LOAD(&rks_live.generation);
    return RKS_LIKELY(attached) ? thread->block : rks_thread_attach();
}

void rks_thread_spread_time(rks_mapped_thread *block, rks_call call);
void rks_thread_spread_heat(rks_mapped_thread *block, rks_layer layer, rks_way way, uint64_t size,
                            rks_call call);
void rks_thread_add_outside(const rks_mapped_file *stand_in, rks_way way, uint64_t size,
                            rks_call call);
/* Allows for bytes that libc moves between a stream's buffer and its file unseen. */
void rks_thread_add_buffered(rks_way way, uint64_t size);

static inline void rks_thread_add_time(rks_layer layer, rks_call call)
{
    rks_mapped_thread *block = rks_thread_block();
    if (!block) return;
    if (layer == RKS_LAYER_POSIX || layer == RKS_LAYER_STDIO) {
        /* Signal handlers and asynchronous requests overlap the thread's other calls. */
        if (call.start < block->busy_span.last_end) call.start = block->busy_span.last_end;
        if (call.start >= call.end) return;
        unsigned shift = RKS_MAPPED_BUSY_SHIFT + block->level;
        uint64_t bin = call.end >> shift;
        if (RKS_LIKELY(bin == block->busy_span.last_end >> shift && block->busy_span.first_start &&
                       bin < RKS_MAPPED_BUSY_BINS))
            block->busy[bin] += call.end - call.start;
        else
            rks_thread_spread_time(block, call);
        block->busy_span.last_end = call.end;
    }
    block->layer_ns[layer] += call.end - call.start;
}

static inline void rks_thread_add_heat(rks_layer layer, rks_way way, uint64_t size, rks_call call)
{
    rks_mapped_thread *block = rks_thread_block();
    if (!block) return;
    rks_ref ref = RKS_LOAD(&block->heat[layer]);
    rks_mapped_heat *heat = rks_block(ref);
    if (RKS_LIKELY(ref)) {
        uint64_t bin = call.end / RKS_MAPPED_HEAT_NS >> heat->level;
        if (RKS_LIKELY(bin < RKS_MAPPED_HEAT_BINS &&
                       bin == call.start / RKS_MAPPED_HEAT_NS >> heat->level)) {
            rks_bump(&heat->bytes[way][bin], size);
            return;
        }
    }
    rks_thread_spread_heat(block, layer, way, size, call);
}

#pragma GCC visibility pop

#endif
