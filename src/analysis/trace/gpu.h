/* What a study finds out about GPUs, steps and gauges. Times are ticks within the scope. */
#ifndef RKS_ANALYSIS_TRACE_GPU_H
#define RKS_ANALYSIS_TRACE_GPU_H

#include "analysis/trace/spread.h"
#include "base/map.h"

/* Why a GPU had nothing to run. Each idle moment has one of these. */
typedef enum rks_idle_reason {
    RKS_IDLE_LOADER,
    RKS_IDLE_SYNC,   /* the host had waited for the GPU, and so lost its lead */
    RKS_IDLE_HOST,   /* the host had not launched the next work yet */
    RKS_IDLE_COPY,   /* the host was preparing a copy */
    RKS_IDLE_RANKS,  /* the host was in MPI or gloo */
    RKS_IDLE_DEVICE, /* the host was waiting for another GPU */
    RKS_IDLE_SETUP,  /* the host was in the runtime's start-up, or in the tracer */
    RKS_IDLE_QUEUED, /* work was launched, but had not begun */
    RKS_IDLE_REASONS,
} rks_idle_reason;

/* All but the count are unions of intervals, so work that overlaps counts once. */
typedef enum rks_device_figure {
    RKS_DEVICE_OPERATIONS,
    RKS_DEVICE_SPAN, /* from its first operation to the end of its last */
    RKS_DEVICE_IDLE,
    RKS_DEVICE_COMPUTE,
    RKS_DEVICE_COMMUNICATION,
    RKS_DEVICE_EXPOSED, /* communication without compute */
    RKS_DEVICE_COPIES,  /* without any kernel */
    RKS_DEVICE_EXPOSED_PAGEABLE,
    RKS_DEVICE_ALONE, /* busy, while no other GPU of its rank was */
    RKS_DEVICE_FIGURES,
} rks_device_figure;

typedef struct rks_device {
    uint32_t rank;
    uint32_t number;
    uint64_t figures[RKS_DEVICE_FIGURES];
} rks_device;

typedef enum rks_work_class {
    RKS_WORK_COMPUTE,
    RKS_WORK_NCCL,
    RKS_WORK_COPY,
    RKS_WORK_CLASSES
} rks_work_class;

/* GPU work counts for the step that launched it, idleness for the step that the host was in. */
typedef enum rks_step_figure {
    RKS_STEP_LENGTH = RKS_WORK_CLASSES,
    RKS_STEP_IDLE,
    RKS_STEP_FIGURES,
} rks_step_figure;

typedef struct rks_step {
    uint32_t number;
    uint64_t begin;
    rks_spread figures[RKS_STEP_FIGURES]; /* the first are by rks_work_class */
} rks_step;

/* Kernels and copies, summed by their region or by the call path that launched them. */
typedef struct rks_gpu_work {
    uint64_t ticks;
    uint64_t count;
    uint64_t bytes;
} rks_gpu_work;

typedef struct rks_idleness {
    uint64_t ticks;
    uint64_t in_long_gaps; /* of those */
    uint64_t gaps;
    rks_spread by_rank; /* on the locations that stand for their GPUs */
    struct rks_gap {
        uint64_t begin;
        uint64_t length;
        uint32_t rank;
    } longest;
    uint64_t *by_path; /* of the host */
} rks_idleness;

/* A metric that is read now and then, over all locations that record it. Values are unscaled. */
typedef struct rks_gauge {
    uint64_t ticks;
    double integral; /* of the value over those ticks */
    double least;
    double most;
    double growth;
    bool is_level; /* it falls or stays, as no running total does */
} rks_gauge;

typedef struct rks_gpu_study {
    RKS_ARRAY(rks_device) devices; /* by rank and number */
    rks_idleness idle[RKS_IDLE_REASONS];
    rks_gpu_work *by_region; /* these two are NULL without devices */
    rks_gpu_work *by_launcher;
    rks_gpu_work unnamed_copies; /* RMA records, which have no region */
    RKS_ARRAY(rks_step) steps;
    rks_gauge *gauges; /* by metric member, or NULL */
} rks_gpu_study;

void rks_gpu_study_release(rks_gpu_study *gpu);

static inline double rks_devices_sum(const rks_gpu_study *gpu, rks_device_figure figure)
{
    double sum = 0;
    for (size_t at = 0; at < gpu->devices.count; at++)
        sum += (double)gpu->devices.items[at].figures[figure];
    return sum;
}

#endif
