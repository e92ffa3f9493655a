#include "record/counters.h"

#include "base/file.h"
#include "record/listing.h"
#include "record/session.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* Smaller files are read, because a job can leave more of them than a process may map. */
enum { SMALLEST_MAPPED = 256 << 10 };

static rks_status bring_in(int fd, const char *path, uint64_t size, rks_counters *out,
                           rks_error *err)
{
    if (size >= SMALLEST_MAPPED) {
        void *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
        if (mapping == MAP_FAILED) return rks_fail_errno(err, "%s: cannot map", path);
        out->bytes = mapping;
        out->size = size;
        out->mapped = true;
        return RKS_OK;
    }
    void *bytes = malloc(size);
    if (!bytes) return rks_fail_memory(err);
    out->bytes = bytes;
    out->size = size;
    return rks_file_read_at(fd, path, 0, bytes, size, err);
}

static bool is_running(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void rks_counters_await(const char *folder, unsigned milliseconds)
{
    rks_listing files = {0};
    bool listed = rks_listing_add(&files, folder, "*" RKS_MAPPED_SUFFIX, NULL) == RKS_OK;
    for (size_t i = 0; listed && i < files.paths.count; i++) {
        int fd;
        if (rks_file_open(files.paths.items[i], &fd, NULL, NULL) != RKS_OK) continue;
        for (; milliseconds > 0 && is_running(fd); milliseconds--)
            usleep(1000);
        close(fd);
    }
    rks_listing_release(&files);
}

static rks_status read_open_file(int fd, const char *path, uint64_t size, rks_counters *out,
                                 rks_error *err)
{
    static const char unwritten[sizeof out->header.magic] = {0};
    rks_mapped_header *header = &out->header;
    out->running = is_running(fd);
    RKS_TRY(rks_file_read_at(fd, path, 0, header, RKS_MIN(size, sizeof *header), err));
    /* A process killed as it made its file had counted nothing yet. */
    if (memcmp(header->magic, unwritten, sizeof unwritten) == 0 && !header->newest_file)
        return RKS_OK;
    out->damaged =
        size < sizeof *header || memcmp(header->magic, RKS_MAPPED_MAGIC, sizeof header->magic) != 0;
    if (out->damaged) return RKS_OK;
    if (header->version != RKS_MAPPED_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s: has counters of version %u; use the rankscope that recorded them",
                        path, header->version);
    out->damaged = header->origin_ns <= 0 || !rks_is_sound_rank(header->rank, header->ranks) ||
                   header->used < sizeof *header;
    if (out->damaged) return RKS_OK;
    header->host[sizeof header->host - 1] = '\0';
    header->program[sizeof header->program - 1] = '\0';
    out->damaged = size < header->used && !out->running;
    return bring_in(fd, path, RKS_MIN(size, header->used), out, err);
}

rks_status rks_counters_load(rks_context *ctx, const char *path, rks_counters *out, rks_error *err)
{
    int fd;
    uint64_t size;
    *out = (rks_counters){0};
    RKS_TRY(rks_check_cancel(ctx, err));
    RKS_TRY(rks_file_open(path, &fd, &size, err));
    rks_status st = read_open_file(fd, path, size, out, err);
    close(fd);
    if (st != RKS_OK) rks_counters_release(out);
    return st;
}

void rks_counters_release(rks_counters *counters)
{
    if (counters->mapped)
        munmap((void *)counters->bytes, counters->size);
    else
        free((void *)counters->bytes);
    *counters = (rks_counters){0};
}

const rks_mapped_file *rks_counters_file(const rks_counters *counters, rks_ref ref)
{
    const rks_mapped_file *file = RKS_BLOCK(counters, rks_mapped_file, ref);
    if (!file || file->layer >= RKS_LAYERS || file->name_length >= RKS_MAPPED_NAME_LIMIT ||
        !rks_counters_block(counters, ref, sizeof *file + file->name_length + 1))
        return NULL;
    return ((const char *)(file + 1))[file->name_length] == '\0' ? file : NULL;
}

static uint64_t trace_size(const rks_mapped_trace *trace)
{
    return sizeof *trace + (uint64_t)trace->capacity * sizeof(rks_mapped_request);
}

const rks_mapped_trace *rks_counters_trace(const rks_counters *counters, rks_ref ref)
{
    const rks_mapped_trace *trace = RKS_BLOCK(counters, rks_mapped_trace, ref);
    return trace ? rks_counters_block(counters, ref, trace_size(trace)) : NULL;
}

const rks_mapped_layout *rks_counters_layout(const rks_counters *counters,
                                             const rks_mapped_file *file)
{
    const rks_mapped_rare *rare = RKS_BLOCK(counters, rks_mapped_rare, file->rare);
    rks_ref ref = rare ? rare->layout : 0;
    const rks_mapped_layout *layout = RKS_BLOCK(counters, rks_mapped_layout, ref);
    if (!layout || layout->size > layout->capacity) return NULL;
    return rks_counters_block(counters, ref, sizeof *layout + (uint64_t)layout->capacity);
}

static bool charge(const void *block, uint64_t size, int64_t *budget)
{
    return block && (*budget -= (int64_t)size) >= 0;
}

static bool check_tally(const rks_counters *counters, rks_ref ref, int64_t *budget)
{
    while (ref) {
        const rks_mapped_tally *tally = RKS_BLOCK(counters, rks_mapped_tally, ref);
        if (!charge(tally, sizeof *tally, budget)) return false;
        ref = tally->next;
    }
    return true;
}

static bool check_flow(const rks_counters *counters, rks_ref ref, int64_t *budget)
{
    if (!ref) return true;
    const rks_mapped_flow *flow = RKS_BLOCK(counters, rks_mapped_flow, ref);
    if (!charge(flow, sizeof *flow, budget)) return false;
    for (ref = flow->newest_trace; ref;) {
        const rks_mapped_trace *trace = rks_counters_trace(counters, ref);
        if (!trace || !charge(trace, trace_size(trace), budget)) return false;
        ref = trace->older;
    }
    return true;
}

static bool check_extra(const rks_counters *counters, const rks_mapped_file *file, int64_t *budget)
{
    if (!file->extra) return true;
    if (file->layer != RKS_LAYER_H5D)
        return RKS_BLOCK(counters, rks_mapped_calls, file->extra) != NULL;
    const rks_mapped_dataset *dataset = RKS_BLOCK(counters, rks_mapped_dataset, file->extra);
    for (rks_ref ref = dataset ? dataset->newest_shape : 0; ref;) {
        const rks_mapped_shape *shape = RKS_BLOCK(counters, rks_mapped_shape, ref);
        if (!charge(shape, sizeof *shape, budget)) return false;
        ref = shape->older;
    }
    return dataset != NULL;
}

const rks_mapped_thread *rks_counters_next_thread(const rks_counters *counters,
                                                  const rks_mapped_thread *thread, size_t *count)
{
    if (++*count > counters->size / sizeof *thread) return NULL;
    thread = RKS_BLOCK(counters, rks_mapped_thread,
                       thread ? thread->older : counters->header.newest_thread);
    return thread && thread->level <= RKS_MAPPED_BUSY_LEVELS ? thread : NULL;
}

bool rks_counters_check(const rks_counters *counters, const rks_mapped_file *file, int64_t *budget)
{
    const rks_mapped_layout *layout = rks_counters_layout(counters, file);
    return charge(file, sizeof *file + file->name_length, budget) &&
           (!file->rare || RKS_BLOCK(counters, rks_mapped_rare, file->rare)) &&
           (!layout || charge(layout, layout->size, budget)) &&
           check_extra(counters, file, budget) && check_tally(counters, file->sizes, budget) &&
           check_tally(counters, file->strides, budget) &&
           check_flow(counters, file->flows[RKS_WAY_READ], budget) &&
           check_flow(counters, file->flows[RKS_WAY_WRITE], budget);
}
