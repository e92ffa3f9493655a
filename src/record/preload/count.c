#include "record/preload/count.h"
#include "record/preload/trace_hooks.h"
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

enum { SPINS = 200, NAP_NS = 50000, MOST_NAPS = 5000, LARGEST_TRACE_BLOCK = 2048 };

/* A holder that left a signal handler by longjmp() never lets go, so the wait has an end. */
__attribute__((noinline)) static void wait_for(rks_mapped_file *file, uint32_t thread)
{
    int saved = errno;
    for (int round = 0; round < SPINS + MOST_NAPS; round++) {
        uint32_t holder = RKS_LOAD(&file->holder);
        if (!holder && RKS_SWAP(&file->holder, &holder, thread)) break;
        if (round >= SPINS) rks_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
    RKS_PUBLISH(&file->holder, thread);
    errno = saved;
}

/* False in a signal handler whose thread holds the file already. It goes ahead all the same: every
 * step below leaves the record sound. */
static inline bool hold(rks_mapped_file *file)
{
    if (!RKS_LIKELY(rks_this_thread.id)) rks_this_thread.id = (uint32_t)rks_syscall(SYS_gettid);
    uint32_t holder = 0;
    if (RKS_LIKELY(RKS_SWAP(&file->holder, &holder, rks_this_thread.id))) return true;
    if (holder == rks_this_thread.id) return false;
    wait_for(file, rks_this_thread.id);
    return true;
}

static inline void release(rks_mapped_file *file, bool held)
{
    if (held) RKS_PUBLISH(&file->holder, 0);
}

/* The block that `*place` refers to, made on first use. */
static inline void *part_of(rks_mapped_file *file, rks_ref *place, size_t size)
{
    rks_ref ref = RKS_LOAD(place);
    if (!RKS_LIKELY(ref)) {
        rks_ref fresh = rks_store_take(size, file->layer);
        if (!fresh) return NULL;
        if (RKS_SWAP(place, &ref, fresh)) ref = fresh;
    }
    return rks_block(ref);
}

rks_mapped_rare *rks_rare_of(rks_mapped_file *file)
{
    return rks_is_own(file) ? part_of(file, &file->rare, sizeof(rks_mapped_rare)) : NULL;
}

void rks_mark_file(rks_mapped_file *file, unsigned flags)
{
    if (rks_is_own(file) && flags & ~file->flags)
        __atomic_fetch_or(&file->flags, (uint16_t)flags, __ATOMIC_RELAXED);
}

/* Every counted call starts here, which books its time to the thread. False if there is no record
 * to count it in. What is not storage takes no time. */
static inline bool spend(rks_mapped_file *file, rks_trace_io_kind what, uint64_t size,
                         rks_call *call)
{
    if (!RKS_LIKELY(rks_is_own(file))) {
        if (rks_is_outside(file))
            rks_thread_add_outside(file, what == RKS_TRACE_WRITE ? RKS_WAY_WRITE : RKS_WAY_READ,
                                   size, *call);
        return false;
    }
    if (file->flags & RKS_FILE_NOT_STORAGE) {
        call->start = call->end;
        return true;
    }
    rks_thread_add_time(file->layer, *call);
    if (&rks_trace_io && (file->layer == RKS_LAYER_POSIX || file->layer == RKS_LAYER_STDIO))
        rks_trace_io(file, what, size, *call);
    return true;
}

static inline void widen(rks_mapped_span *span, rks_call call)
{
    if (!span->first_start || call.start < span->first_start) span->first_start = call.start;
    if (call.end > span->last_end) span->last_end = call.end;
}

static inline void add_time(rks_mapped_timer *timer, rks_call call)
{
    uint64_t until = timer->until;
    if (call.end <= until) return;
    timer->total += call.end - (call.start > until ? call.start : until);
    timer->until = call.end;
}

static void forget_last_bytes(rks_mapped_file *file)
{
    for (int way = 0; way < RKS_WAYS; way++)
        if (file->flows[way]) ((rks_mapped_flow *)rks_block(file->flows[way]))->last_byte = 0;
}

void rks_count_only(rks_mapped_file *file, rks_rare kind)
{
    rks_mapped_rare *rare = rks_rare_of(file);
    if (rare) RKS_ADD(&rare->counts[kind], 1);
}

void rks_count_open(rks_mapped_file *file, uint32_t mode, rks_call call)
{
    if (!spend(file, RKS_TRACE_OPEN, 0, &call)) return;
    bool held = hold(file);
    rks_bump(&file->opens, 1);
    if (mode || file->layer == RKS_LAYER_H5F) file->mode = mode;
    file->position = 0;
    forget_last_bytes(file);
    widen(&file->opening, call);
    add_time(&file->meta, call);
    release(file, held);
}

void rks_count_alias(rks_mapped_file *file, rks_rare kind, rks_call call)
{
    if (!spend(file, RKS_TRACE_OPEN, 0, &call)) return;
    rks_count_only(file, kind);
    bool held = hold(file);
    rks_bump(&file->opens, 1);
    widen(&file->opening, call);
    add_time(&file->meta, call);
    release(file, held);
}

void rks_count_close(rks_mapped_file *file, rks_call call)
{
    if (!spend(file, RKS_TRACE_CLOSE, 0, &call)) return;
    bool held = hold(file);
    forget_last_bytes(file);
    widen(&file->closing, call);
    add_time(&file->meta, call);
    release(file, held);
}

void rks_count_stat(rks_mapped_file *file, rks_call call)
{
    if (!spend(file, RKS_TRACE_STAT, 0, &call)) return;
    bool held = hold(file);
    rks_bump(&file->stats, 1);
    add_time(&file->meta, call);
    release(file, held);
}

void rks_count_meta(rks_mapped_file *file, rks_rare kind, rks_call call)
{
    if (!spend(file, kind == RKS_RARE_SEEKS ? RKS_TRACE_SEEK : RKS_TRACE_STAT, 0, &call)) return;
    rks_count_only(file, kind);
    bool held = hold(file);
    add_time(&file->meta, call);
    release(file, held);
}

void rks_count_seek(rks_mapped_file *file, int64_t position, rks_call call)
{
    if (position >= 0 && rks_is_own(file))
        __atomic_store_n(&file->position, (uint64_t)position, __ATOMIC_RELAXED);
    rks_count_meta(file, RKS_RARE_SEEKS, call);
}

void rks_count_wait(rks_mapped_file *file, rks_way way, rks_call call)
{
    if (!spend(file, RKS_TRACE_SYNC, 0, &call)) return;
    rks_mapped_flow *flow = part_of(file, &file->flows[way], sizeof *flow);
    if (!flow) return;
    bool held = hold(file);
    add_time(&flow->timer, call);
    release(file, held);
}

void rks_count_sync(rks_mapped_file *file, rks_rare kind, rks_call call)
{
    rks_count_only(file, kind);
    rks_count_wait(file, RKS_WAY_WRITE, call);
}

void rks_count_shortfall(rks_mapped_file *file, rks_way way, uint64_t size)
{
    if (!rks_is_own(file) || !file->flows[way]) return;
    bool held = hold(file);
    rks_bump(&((rks_mapped_flow *)rks_block(file->flows[way]))->bytes, -size);
    release(file, held);
}

void rks_count_call(rks_mapped_file *file, rks_supplement_call kind, uint64_t count, rks_call call)
{
    if (!spend(file, kind == RKS_CALL_MSYNC ? RKS_TRACE_SYNC : RKS_TRACE_STAT, 0, &call)) return;
    rks_mapped_calls *calls = part_of(file, &file->extra, sizeof *calls);
    rks_mapped_flow *writes =
        kind == RKS_CALL_MSYNC ? part_of(file, &file->flows[RKS_WAY_WRITE], sizeof *writes) : NULL;
    if (!calls) return;
    bool held = hold(file);
    rks_bump(&calls->kinds[kind].count, count);
    rks_bump(&calls->kinds[kind].ns, call.end - call.start);
    add_time(writes ? &writes->timer : &file->meta, call);
    release(file, held);
}

static inline unsigned size_bin(uint64_t size)
{
    static const uint32_t bounds[RKS_MAPPED_SIZE_BINS - 1] = {
        100, 1 << 10, 10 << 10, 100 << 10, 1 << 20, 4 << 20, 10 << 20, 100 << 20, 1 << 30,
    };
    unsigned bin = 0;
    while (bin < RKS_MAPPED_SIZE_BINS - 1 && size > bounds[bin])
        bin++;
    return bin;
}

/* Counts a value if it is among the first `places` distinct ones. */
static inline void tally(rks_mapped_file *file, rks_ref *list, uint64_t value, int places)
{
    for (;;) {
        rks_mapped_tally *block = part_of(file, list, sizeof *block);
        if (!block) return;
        for (int i = 0; i < RKS_MAPPED_TALLY_BLOCK; i++) {
            struct rks_mapped_tallied *place = &block->places[i];
            if (!place->count) place->value = value;
            if (place->value == value) {
                rks_bump(&place->count, 1);
                return;
            }
            if (--places == 0) return;
        }
        list = &block->next;
    }
}

/* Blocks double in size, so that a file with one request takes little room. */
__attribute__((noinline)) static bool extend_trace(rks_mapped_file *file, rks_mapped_flow *flow,
                                                   uint32_t last_capacity)
{
    rks_mapped_header *store = RKS_LOAD(&rks_live.store);
    uint32_t capacity = last_capacity < LARGEST_TRACE_BLOCK ? last_capacity * 2 : last_capacity;
    if (!capacity) capacity = 1;
    size_t size = sizeof(rks_mapped_trace) + capacity * sizeof(rks_mapped_request);
    if (RKS_LOAD(&store->trace_bytes) + size > rks_self.trace_limit) {
        rks_store_note_loss(file->layer, RKS_LOSS_TRACE);
        return false;
    }
    rks_ref ref = rks_store_take(size, file->layer);
    if (!ref) return false;
    RKS_ADD(&store->trace_bytes, size);
    rks_mapped_trace *block = rks_block(ref);
    block->capacity = capacity;
    rks_store_link(&flow->newest_trace, &block->older, ref);
    return true;
}

static inline void trace(rks_mapped_file *file, rks_mapped_flow *flow, int64_t offset,
                         uint64_t size, rks_call call)
{
    uint32_t capacity = 0;
    do {
        rks_ref ref = RKS_LOAD(&flow->newest_trace);
        if (!ref) continue;
        rks_mapped_trace *block = rks_block(ref);
        capacity = block->capacity;
        uint64_t place = rks_bump(&block->taken, 1);
        if (place >= capacity) continue;
        rks_mapped_request *request = (rks_mapped_request *)(block + 1) + place;
        request->offset = offset;
        request->length = (int64_t)size;
        request->start = call.start;
        RKS_PUBLISH(&request->end, call.end);
        return;
    } while (extend_trace(file, flow, capacity));
}

static inline void count_pattern(rks_mapped_file *file, rks_mapped_flow *flow, int64_t offset,
                                 uintptr_t addresses)
{
    int64_t last = flow->last_byte;
    if (offset > last) {
        flow->sequential++;
        uint64_t stride = (uint64_t)offset - (uint64_t)last - 1;
        if (!stride) flow->consecutive++;
        /* The stride 0 of every first access takes one place, and is never listed. */
        if (stride && last) tally(file, &file->strides, stride, RKS_MAPPED_TALLY_LIMIT - 1);
    }
    flow->memory_unaligned += addresses % RKS_MAPPED_MEMORY_ALIGNMENT != 0;
    uint64_t alignment = file->alignment;
    if (alignment & (alignment - 1))
        flow->file_unaligned += (uint64_t)offset % alignment != 0;
    else if (alignment)
        flow->file_unaligned += ((uint64_t)offset & (alignment - 1)) != 0;
}

void rks_count_transfer(rks_mapped_file *file, rks_way way, int64_t offset, uint64_t size,
                        uintptr_t addresses, rks_call call)
{
    if (!spend(file, way == RKS_WAY_READ ? RKS_TRACE_READ : RKS_TRACE_WRITE, size, &call)) return;
    rks_mapped_flow *flow = part_of(file, &file->flows[way], sizeof *flow);
    if (!flow) return;
    rks_layer layer = file->layer;
    bool held = hold(file);
    if (offset == RKS_AT_POSITION && layer != RKS_LAYER_MPIIO)
        offset = (int64_t)rks_bump(&file->position, size);
    else
        file->position = (uint64_t)offset + size;
    rks_bump(&flow->calls, 1);
    rks_bump(&flow->bytes, size);
    widen(&flow->span, call);
    add_time(&flow->timer, call);

    if (layer == RKS_LAYER_POSIX) count_pattern(file, flow, offset, addresses);
    flow->last_byte = (int64_t)((uint64_t)offset + size - 1);
    if (flow->last_byte > flow->max_byte) flow->max_byte = flow->last_byte;

    if (layer != RKS_LAYER_STDIO) {
        rks_bump(&flow->size_bins[size_bin(size)], 1);
        if (layer != RKS_LAYER_H5D) tally(file, &file->sizes, size, RKS_MAPPED_TALLY_LIMIT);
        if (file->last_way && file->last_way != way + 1) file->switches++;
        file->last_way = (uint8_t)(way + 1);
        if (call.end - call.start >= flow->longest) {
            flow->longest = call.end - call.start;
            flow->longest_size = size;
        }
        if (file->traced) trace(file, flow, offset, size, call);
    }
    release(file, held);
    if (size && (int)layer < RKS_HEAT_LAYERS &&
        rks_config_enables(&rks_self.config, RKS_MODULE_HEATMAP))
        rks_thread_add_heat(layer, way, size, call);
}

void rks_note_dataset(rks_mapped_file *file, const rks_mapped_dataset_facts *facts)
{
    rks_mapped_dataset *dataset =
        rks_is_own(file) ? part_of(file, &file->extra, sizeof *dataset) : NULL;
    if (dataset) dataset->facts = *facts;
}

/* NULL if it is not among the first distinct ones. */
static rks_mapped_shape *find_shape(rks_mapped_dataset *dataset, const rks_mapped_access *access)
{
    int known = 0;
    for (rks_ref ref = dataset->newest_shape; ref; known++) {
        rks_mapped_shape *shape = rks_block(ref);
        if (memcmp(&shape->access, access, sizeof *access) == 0) return shape;
        ref = shape->older;
    }
    rks_ref ref = known < RKS_MAPPED_TALLY_LIMIT
                      ? rks_store_take(sizeof(rks_mapped_shape), RKS_LAYER_H5D)
                      : 0;
    if (!ref) return NULL;
    rks_mapped_shape *shape = rks_block(ref);
    shape->access = *access;
    rks_store_link(&dataset->newest_shape, &shape->older, ref);
    return shape;
}

void rks_count_dataset_access(rks_mapped_file *file, rks_way way, const rks_mapped_access *access,
                              bool collective, rks_call call)
{
    if (!rks_is_own(file)) return;
    rks_count_transfer(file, way, 0, (uint64_t)access->size, 0, call);
    rks_mapped_dataset *dataset = part_of(file, &file->extra, sizeof *dataset);
    if (!dataset) return;
    bool held = hold(file);
    dataset->collective |= collective;
    rks_mapped_shape *shape = find_shape(dataset, access);
    if (shape) {
        shape->count++;
        shape->last_end = call.end;
    }
    release(file, held);
}
