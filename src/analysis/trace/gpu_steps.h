/* How GPUs take part in a study.
 *
 * A rank's streams are not analysed one by one. Its first stream stands for all of them: it gets
 * their waits, and a timeline of what set the rank's pace at each moment, a kernel or the host's
 * code. Causes and the critical path then come from that timeline as from any thread's. */
#ifndef RKS_ANALYSIS_TRACE_GPU_STEPS_H
#define RKS_ANALYSIS_TRACE_GPU_STEPS_H

#include "analysis/trace/steps.h"
#include "trace/gpu.h"

/* At one moment they are taken in this order. */
typedef enum rks_gpu_record_kind {
    RKS_GPU_HOST,   /* a thread that launches work goes on in `path` */
    RKS_GPU_STEP,   /* `subject` is its number */
    RKS_GPU_LAUNCH, /* of an operation, by the thread `subject` or by RKS_NONE */
    RKS_GPU_OPERATION,
} rks_gpu_record_kind;

/* By the location that met it, and later by the one that stands for its rank's GPUs. */
typedef struct rks_gpu_record {
    uint64_t time;
    uint64_t kind;
    uint64_t location;
    uint64_t path; /* the root for a copy without a region */
    uint64_t length;
    uint64_t subject;
    uint64_t bytes;
    uint64_t lead; /* of an operation: how long before it was launched */
} rks_gpu_record;

/* One worker's, while it scans. Starts as {0}. */
typedef struct rks_gpu_scanner {
    rks_work *work;
    unsigned worker;
    uint32_t location;
    bool has_seen_launch; /* an operation of this stream told of its launch */
    struct {
        uint32_t step, delay, thread, bytes;
    } attributes;
    RKS_ARRAY(struct rks_open_operation {
        rks_gpu_record record;
        uint64_t key; /* a region, or a copy's id */
        bool is_copy;
    })
    open;
    struct rks_open_step {
        uint64_t number;
        uint64_t begin;
        uint32_t depth; /* 0 outside */
    } step;
    rks_map gauge_of_member;
    RKS_ARRAY(struct rks_gauge_reading {
        uint32_t member;
        uint64_t time;
        double value;
        rks_gauge gauge;
        uint64_t readings;
        uint64_t rises;
        uint64_t falls;
    })
    gauges;
} rks_gpu_scanner;

void rks_gpu_scanner_open(rks_gpu_scanner *s, rks_work *work, unsigned worker);
void rks_gpu_scanner_release(rks_gpu_scanner *s);
/* For each event, once the profiler has taken it, if `work->follows_gpus`.
 * `*attribute` starts at 0 in each batch. */
rks_status rks_gpu_scan_event(rks_gpu_scanner *s, const rks_batch *batch, size_t event,
                              size_t *attribute, rks_location_sums *sums, rks_error *err);
rks_status rks_scan_gauges(rks_gpu_scanner *s, uint64_t time, const struct rks_Metric *event,
                           rks_error *err);
void rks_finish_gauges(rks_gpu_scanner *s);
void rks_gpu_scan_start(rks_gpu_scanner *s, uint32_t location);

/* Before the scan: decides what there is to follow, and who stands for whom. */
rks_status rks_prepare_gpus(rks_work *work, rks_error *err);
/* After the threads are placed, likewise for what stands for the GPUs. */
void rks_place_gpus(rks_study *study);
/* Uses up the scan's records, and adds the host's calls and the launches. The caller closes
 * `*by_rank`, even after a failure. */
rks_status rks_sort_gpu_records(rks_work *work, rks_shuffle **by_rank, rks_error *err);
/* Sums what each GPU did and why it idled, and writes the timelines. For an overlay it also writes
 * `work->gpu_places`: a segment's label is the location that set the pace, and the word after it
 * the stream on which NCCL ran. */
rks_status rks_follow_gpus(rks_work *work, rks_error *err);
/* Moves the sealed `work->links` to those places, and gives a copy of the critical path that is
 * moved likewise. The caller closes `*critical`, even after a failure. */
rks_status rks_place_gpu_overlay(rks_work *work, rks_shuffle **critical, rks_error *err);

/* On process 0, for the sums that the steps above made. */
rks_status rks_gather_gpu_sum(rks_study *study, uint32_t location, const rks_sum *sum,
                              rks_error *err);
rks_status rks_gather_gauge(rks_study *study, const rks_sum *sum, rks_error *err);
/* Takes the time of a path in a GPU's timeline. The host's paths are booked by its own threads. */
void rks_book_gpu_path(rks_study *study, uint32_t path, uint64_t ticks);
/* Adds the GPUs' time to the ledgers of the locations that stand for them. */
void rks_book_gpus(rks_study *study);

static inline rks_work_class rks_work_class_of(const rks_study *study, uint32_t path)
{
    if (path == RKS_ROOT_PATH) return RKS_WORK_COPY;
    rks_role role = rks_region_at(study->defs, study->profile.tree.paths.items[path].region)->role;
    if (role == RKS_ROLE_GPU_COPY || role == RKS_ROLE_GPU_PAGEABLE_COPY) return RKS_WORK_COPY;
    return role == RKS_ROLE_GPU_COMMUNICATION ? RKS_WORK_NCCL : RKS_WORK_COMPUTE;
}

#endif
