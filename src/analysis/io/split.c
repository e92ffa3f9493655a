/* Of a file that all ranks opened, Darshan keeps the sum of their times and the slowest rank's.
 * Its "time by slowest" adds up those slowest times, which is right for files that are used one
 * after another. But if 64 ranks each write one file and look at the other 63, it counts 64 writes
 * that took place side by side.
 *
 * So where the windows of such records overlap and their slowest ranks differ, each is split in
 * two: the mean time of the other ranks, which all have, and the excess of the slowest rank, which
 * becomes a record of that rank alone. */
#include "analysis/io/overlap.h"

#include <math.h>

enum { SLICES = 256 };

/* The excess that falls into a slice of the run, if each is spread evenly over its window. */
typedef struct slice {
    double seconds;
    double leader_seconds; /* of the rank with the densest record there */
    double densest;
    int64_t leader;
} slice;

static double others_seconds(const rks_io_share *share, double ranks)
{
    return fmax(0, (share->mean_seconds * ranks - rks_io_all(share->seconds)) / (ranks - 1));
}

static const rks_io_log *log_of(const rks_io_job *job, int64_t rank)
{
    for (const rks_io_log *log = job->logs; log < job->logs + job->log_count; log++)
        if (rank >= log->first_rank && rank - log->first_rank < log->ranks) return log;
    return NULL;
}

/* 0 for a record that must stay whole: in MPI-IO and the libraries, ranks wait for each other. */
static double excess_of(const rks_io_thresholds *thresholds, const rks_io_job *job,
                        const rks_io_share *share)
{
    const rks_io_use *use = &job->uses.items[share->use];
    if (share->rank != RKS_NONE || !use->outermost) return 0;
    for (rks_io_layer layer = 0; layer <= RKS_IO_MPIIO; layer++)
        if (rks_io_use_of(job, use->file, layer)) return 0;
    const rks_io_log *log = log_of(job, share->number);
    if (!log || log->ranks < 2) return 0;
    double seconds = rks_io_all(share->seconds);
    double excess = seconds - others_seconds(share, (double)log->ranks);
    return excess > thresholds->imbalance_share * seconds ? excess : 0;
}

static void slices_of(const rks_io_job *job, const rks_io_share *share, size_t *first, size_t *last)
{
    const rks_io_window *window = share->end > 0 ? &share->data_window : &share->meta_window;
    *first = (size_t)fmin(fmax(window->begin / job->run_time, 0) * SLICES, SLICES - 1);
    *last = (size_t)fmin(fmax(window->end / job->run_time * SLICES, (double)*first), SLICES - 1);
}

static bool split(rks_io_job *job, size_t index)
{
    rks_io_share *common = &job->shares.items[index];
    const rks_io_use *use = &job->uses.items[common->use];
    const rks_io_log *log = log_of(job, common->number);
    double ranks = (double)log->ranks;
    double others[RKS_IO_KINDS];
    for (int kind = 0; kind < RKS_IO_KINDS; kind++)
        others[kind] = fmax(0, use->sums.seconds[kind] - common->seconds[kind]);
    double factor = rks_io_ratio(others_seconds(common, ranks), rks_io_all(others));
    rks_io_share own = *common;
    for (int kind = 0; kind < RKS_IO_KINDS; kind++) {
        common->seconds[kind] = fmin(own.seconds[kind], others[kind] * factor);
        own.seconds[kind] -= common->seconds[kind];
    }
    common->bytes = fmax(0, (common->mean_bytes * ranks - own.bytes) / (ranks - 1));
    common->mean_bytes = common->bytes;
    common->mean_seconds = rks_io_all(common->seconds);
    own.mean_bytes = own.bytes = fmax(0, own.bytes - common->bytes);
    own.mean_seconds = rks_io_all(own.seconds);
    own.is_staggered = false;
    own.rank = rks_io_find_rank(job, own.number, log->step);
    job->steps[log->step].sharers = fmax(job->steps[log->step].sharers, use->movers);
    return own.rank != RKS_NONE && rks_array_push(&job->shares, own);
}

static void spread(const rks_io_job *job, const rks_io_share *share, double excess,
                   bool leaders_known, slice *slices)
{
    size_t first, last;
    slices_of(job, share, &first, &last);
    double part = excess / (double)(last - first + 1);
    for (slice *at = slices + first; at <= slices + last; at++) {
        if (leaders_known) {
            at->seconds += part;
            if (at->leader == share->number) at->leader_seconds += part;
        } else if (part > at->densest) {
            at->densest = part;
            at->leader = share->number;
        }
    }
}

/* Whether other ranks have, within its window, at least half as much excess as its own. */
static bool has_rivals(const rks_io_job *job, const rks_io_share *share, double excess,
                       const slice *slices)
{
    size_t first, last;
    slices_of(job, share, &first, &last);
    double rivals = 0;
    for (const slice *at = slices + first; at <= slices + last; at++)
        rivals +=
            at->leader == share->number ? at->seconds - at->leader_seconds : at->leader_seconds;
    return rivals >= excess / 2;
}

rks_status rks_io_split_shared(const rks_io_thresholds *thresholds, rks_io_job *job, rks_error *err)
{
    size_t count = job->shares.count;
    size_t uneven = 0;
    for (size_t i = 0; i < count; i++)
        uneven += excess_of(thresholds, job, &job->shares.items[i]) > 0;
    if (uneven < 2 || !(job->run_time > 0)) return RKS_OK;

    slice slices[SLICES] = {0};
    for (int leaders_known = 0; leaders_known < 2; leaders_known++) {
        for (size_t i = 0; i < count; i++) {
            double excess = excess_of(thresholds, job, &job->shares.items[i]);
            if (excess > 0) spread(job, &job->shares.items[i], excess, leaders_known, slices);
        }
    }
    for (size_t i = 0; i < count; i++) {
        double excess = excess_of(thresholds, job, &job->shares.items[i]);
        if (excess > 0 && has_rivals(job, &job->shares.items[i], excess, slices) && !split(job, i))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}
