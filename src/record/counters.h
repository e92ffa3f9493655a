/* Reads the mapped file that one process left. The process may have been killed at any point, or
 * still be writing, so every reference is checked where it is followed. */
#ifndef RKS_RECORD_COUNTERS_H
#define RKS_RECORD_COUNTERS_H

#include "base/array.h"
#include "base/context.h"
#include "record/mapped.h"

typedef struct rks_counters {
    const uint8_t *bytes;
    size_t size;
    bool mapped;
    bool running; /* some process still has it mapped */
    bool damaged;
    rks_mapped_header header;
    size_t session;    /* its place among those of the job */
    size_t order;      /* in which it was loaded */
    size_t file_count; /* that can be trusted */
    int64_t shift_ns;  /* from the job's start to this file's origin */
} rks_counters;

/* `out->bytes` stays NULL if there is nothing to use, and `out->damaged` says if that is a loss. */
rks_status rks_counters_load(rks_context *ctx, const char *path, rks_counters *out, rks_error *err);
void rks_counters_release(rks_counters *counters);
/* Waits, for at most so long, until the processes that count in a session's folder have ended. */
void rks_counters_await(const char *folder, unsigned milliseconds);

/* NULL if there is no such block. */
static inline const void *rks_counters_block(const rks_counters *counters, rks_ref ref,
                                             uint64_t size)
{
    uint64_t start = (uint64_t)ref * RKS_MAPPED_UNIT;
    bool inside = start >= sizeof(rks_mapped_header) && start + size <= counters->size;
    return inside ? counters->bytes + start : NULL;
}

#define RKS_BLOCK(counters, type, ref)                                                             \
    ((const type *)rks_counters_block(counters, ref, sizeof(type)))

/* These check what follows the block too. */
const rks_mapped_file *rks_counters_file(const rks_counters *counters, rks_ref ref);
const rks_mapped_trace *rks_counters_trace(const rks_counters *counters, rks_ref ref);
const rks_mapped_layout *rks_counters_layout(const rks_counters *counters,
                                             const rks_mapped_file *file);

/* The first if `thread` is NULL. `*count` starts at 0, and ends a cycle. */
const rks_mapped_thread *rks_counters_next_thread(const rks_counters *counters,
                                                  const rks_mapped_thread *thread, size_t *count);

/* Whether all that hangs from a file is in place. Each block is charged to `*budget`, which starts
 * as the size of the whole: that ends cycles, and bounds the work on blocks referred to twice. */
bool rks_counters_check(const rks_counters *counters, const rks_mapped_file *file, int64_t *budget);

/* A time as nanoseconds since the job's start, and never past what a heatmap can hold. */
static inline uint64_t rks_counters_time(const rks_counters *counters, uint64_t time)
{
    const uint64_t latest = UINT64_C(1) << 60;
    return time ? RKS_MIN(RKS_MIN(time, latest) + (uint64_t)counters->shift_ns, latest) : 0;
}

#endif
