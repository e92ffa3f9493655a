/* A rank's records add up the time of all its threads and worker processes. Three sources say how
 * much of it overlapped, and the best that a log has is used:
 *
 * - `rankscope record` measures the time during which any thread was in a call.
 * - A trace or heat map shows when the rank moved no data at all.
 * - The timestamps prove overlap where the records' times do not fit into their windows.
 *
 * Without such evidence a rank is taken to have one thread. */
#include "analysis/io/overlap.h"

#include "analysis/io/activity.h"
#include <math.h>
#include <stdlib.h>

/* Timestamps and timers differ a little, so times that shrink to more than this are left alone. */
static const double CLEAR_OVERLAP = 0.9;
/* Reading a heat map costs more than reading the counters, and threads matter most in small jobs.
 */
enum { MOST_RANKS_FOR_ACTIVITY = 16 };

/* What is known of one rank, or of the shared records. */
typedef struct load {
    double seconds;       /* in its outermost shares, as stored */
    double data_seconds;  /* the part in POSIX reads and writes */
    double factor;        /* for all its shares; 0 until one is found */
    double data_factor;   /* likewise for POSIX reads and writes */
    double fitted_factor; /* for the shares under and above those that were fitted one by one */
} load;

static size_t index_of(const rks_io_job *job, const rks_io_share *share)
{
    return share->rank == RKS_NONE ? job->ranks.count : share->rank;
}

static void shrink(rks_io_share *share, double data_factor, double meta_factor)
{
    double before = rks_io_all(share->seconds);
    share->seconds[RKS_IO_READ] *= data_factor;
    share->seconds[RKS_IO_WRITE] *= data_factor;
    share->seconds[RKS_IO_META] *= meta_factor;
    share->mean_seconds *= rks_io_ratio(rks_io_all(share->seconds), before);
}

static void measure(const rks_io_job *job, load *loads)
{
    for (size_t i = 0; i <= job->ranks.count; i++)
        loads[i].seconds = loads[i].data_seconds = 0;
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        if (!use->outermost) continue;
        loads[index_of(job, share)].seconds += rks_io_all(share->seconds);
        if (use->layer == RKS_IO_POSIX)
            loads[index_of(job, share)].data_seconds += rks_io_both(share->seconds);
    }
}

/* The recorder's wall time is that of POSIX and STDIO. What MPI-IO adds to them stays whole. */
static void take_recorded(rks_io_job *job, const rks_io_log *log, load *loads)
{
    load *shared = &loads[job->ranks.count];
    double longest = 0;
    for (size_t i = 0; i < log->supplement.ranks.count; i++) {
        const rks_supplement_rank *row = &log->supplement.ranks.items[i];
        double sum = fmax(row->layers.system_s, row->layers.mpiio_s);
        double wall = sum - fmax(0, row->layers.system_s - row->wall.likely_s);
        if (!(wall > 0)) continue;
        if (wall > longest) shared->factor = wall / sum;
        longest = fmax(longest, wall);
        uint32_t index = rks_map_get(&job->rank_index, (uint64_t)(log->first_rank + row->rank));
        if (index == RKS_NONE) continue;
        loads[index].factor = wall / sum;
        job->ranks.items[index].below = fmax(0, row->wall.likely_s - row->wall.least_s) / wall;
        job->ranks.items[index].above = fmax(0, row->wall.most_s - row->wall.likely_s) / wall;
    }
}

/* Each share gives two spans: an even item for its reads and writes, an odd one for the rest. */
static bool list_spans(const rks_io_job *job, const load *loads, double least, rks_io_spans *spans)
{
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        size_t group = index_of(job, share);
        if (!job->uses.items[share->use].outermost || loads[group].factor > 0 ||
            loads[group].seconds < least)
            continue;
        for (uint32_t meta = 0; meta < 2; meta++) {
            rks_io_window window = meta ? share->meta_window : share->data_window;
            double seconds = meta ? share->seconds[RKS_IO_META] : rks_io_both(share->seconds);
            rks_io_span span = {window.begin,          window.end, seconds, 0, (uint32_t)group,
                                2 * (uint32_t)i + meta};
            if (seconds > 0 && !rks_array_push(spans, span)) return false;
        }
    }
    return true;
}

static bool fit_rank(rks_io_job *job, rks_io_span *spans, size_t count, load *rank)
{
    if (count == 1 && spans->seconds <= spans->end - spans->begin) return true;
    rks_io_sort_spans(spans, count);
    if (!rks_io_fit_spans(spans, count)) return false;
    double fitted = rks_io_span_seconds(spans, count);
    if (fitted >= CLEAR_OVERLAP * rank->seconds) return true;
    rank->fitted_factor = fitted / rank->seconds;
    for (rks_io_span *span = spans; span < spans + count; span++) {
        rks_io_share *share = &job->shares.items[span->item / 2];
        bool meta = span->item % 2;
        double stored = meta ? share->seconds[RKS_IO_META] : rks_io_both(share->seconds);
        shrink(share, meta ? 1 : span->seconds / stored, meta ? span->seconds / stored : 1);
        span->seconds = stored;
    }
    double least = rks_io_overlapped_seconds(spans, count);
    if (spans->group < job->ranks.count)
        job->ranks.items[spans->group].below = fmax(0, 1 - rks_io_ratio(least, fitted));
    return !isnan(least);
}

/* A counting sort, which is far quicker than sorting thousands of ranks' spans in one go. */
static rks_io_span *order_by_group(const rks_io_spans *spans, size_t groups)
{
    rks_io_span *ordered = calloc(spans->count + 1, sizeof *ordered);
    size_t *next = calloc(groups + 1, sizeof *next);
    if (ordered && next) {
        for (size_t i = 0; i < spans->count; i++)
            next[spans->items[i].group + 1]++;
        for (size_t group = 1; group < groups; group++)
            next[group] += next[group - 1];
        for (size_t i = 0; i < spans->count; i++)
            ordered[next[spans->items[i].group]++] = spans->items[i];
    } else {
        free(ordered);
        ordered = NULL;
    }
    free(next);
    return ordered;
}

static bool fit_into_windows(rks_io_job *job, load *loads, double least)
{
    rks_io_spans listed = {0};
    bool sound = list_spans(job, loads, least, &listed);
    rks_io_span *spans = sound ? order_by_group(&listed, job->ranks.count + 1) : NULL;
    sound = spans;
    for (size_t at = 0, count; sound && at < listed.count; at += count) {
        count = rks_io_group_length(spans + at, listed.count - at);
        sound = fit_rank(job, spans + at, count, &loads[spans[at].group]);
    }
    free(spans);
    free(listed.items);
    return sound;
}

/* A trace has no syncs, and a heat map has nothing of a call that is long and moves few bytes. */
static bool shows_all_data_time(const rks_io_job *job, const rks_io_activity *activity)
{
    static const double BYTES_PER_BIN = 1024, SYNCS_PER_BIN = 4;
    const rks_io_sums *sums = &job->layer_sums[RKS_IO_POSIX];
    double bins = rks_io_ratio(rks_io_both(sums->seconds), activity->bin_seconds);
    if (activity->bin_seconds == 0) return sums->syncs == 0;
    return (sums->syncs == 0 || sums->syncs >= SYNCS_PER_BIN * bins) &&
           rks_io_both(sums->bytes) >= BYTES_PER_BIN * bins;
}

static rks_status fit_into_activity(rks_context *ctx, const rks_io_choices *choices,
                                    rks_io_job *job, const rks_io_log *log, load *loads,
                                    rks_error *err)
{
    rks_io_activity activity = {0};
    rks_status status = rks_io_read_activity(ctx, choices, job, log, RKS_IO_POSIX, &activity, err);
    rks_io_span *spans = activity.spans.items;
    size_t total =
        status == RKS_OK && shows_all_data_time(job, &activity) ? activity.spans.count : 0;
    for (size_t i = 0; i < total; i++)
        spans[i].group = rks_map_get(&job->rank_index, (uint64_t)spans[i].rank);
    rks_io_sort_spans(spans, total);
    for (size_t at = 0, count; at < total && spans[at].group != RKS_NONE; at += count) {
        count = rks_io_group_length(spans + at, total - at);
        load *rank = &loads[spans[at].group];
        double covered = rks_io_covered_seconds(spans + at, count);
        double least = rank->seconds * (1 - job->ranks.items[spans[at].group].below);
        if (covered > 0 && covered < CLEAR_OVERLAP * rank->data_seconds)
            rank->data_factor = covered / rank->data_seconds;
        double seconds = rank->seconds - fmax(0, rank->data_seconds - covered);
        job->ranks.items[spans[at].group].below =
            activity.bin_seconds > 0 ? fmax(0, 1 - rks_io_ratio(least, seconds)) : 0;
    }
    free(spans);
    return status;
}

static bool is_worth_its_activity(const rks_io_job *job, const rks_io_log *log, const load *loads,
                                  double least)
{
    if (log->supplement.present || log->ranks > MOST_RANKS_FOR_ACTIVITY) return false;
    for (int64_t rank = 0; rank < log->ranks; rank++) {
        uint32_t index = rks_map_get(&job->rank_index, (uint64_t)(log->first_rank + rank));
        if (index != RKS_NONE && loads[index].data_seconds >= least) return true;
    }
    return false;
}

static void apply_factors(rks_io_job *job, const load *loads)
{
    for (size_t i = 0; i < job->shares.count; i++) {
        rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        const load *rank = &loads[index_of(job, share)];
        if (rank->factor > 0) shrink(share, rank->factor, rank->factor);
        if (rank->fitted_factor > 0 && !use->outermost)
            shrink(share, rank->fitted_factor, rank->fitted_factor);
        if (rank->data_factor > 0 && use->outermost && use->layer == RKS_IO_POSIX)
            shrink(share, rank->data_factor, 1);
    }
}

static double total_of(const rks_io_job *job, const load *loads)
{
    double seconds = 0;
    for (size_t i = 0; i <= job->ranks.count; i++)
        seconds += loads[i].seconds;
    return seconds;
}

rks_status rks_io_count_threads_once(rks_context *ctx, const rks_io_choices *choices,
                                     rks_io_job *job, rks_error *err)
{
    const rks_io_thresholds *thresholds = &choices->thresholds;
    load *loads = calloc(job->ranks.count + 1, sizeof *loads);
    if (!loads) return rks_fail_memory(err);
    measure(job, loads);
    double stored = total_of(job, loads);
    for (size_t i = 0; i < job->log_count; i++)
        take_recorded(job, &job->logs[i], loads);
    rks_status status = fit_into_windows(job, loads, thresholds->warn_share * job->run_time)
                            ? RKS_OK
                            : rks_fail_memory(err);
    measure(job, loads);
    double least = rks_io_notable_seconds(thresholds, job);
    for (size_t i = 0; i < job->log_count && status == RKS_OK; i++)
        if (is_worth_its_activity(job, &job->logs[i], loads, least))
            status = fit_into_activity(ctx, choices, job, &job->logs[i], loads, err);
    apply_factors(job, loads);
    measure(job, loads);
    job->overlap_seconds = fmax(0, stored - total_of(job, loads));
    free(loads);
    return status;
}
