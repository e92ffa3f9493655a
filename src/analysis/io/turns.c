/* Ranks that merely do their I/O at different times need not wait for each other. They take turns
 * if one starts as the one before it stops. So the spans in which ranks were busy are sorted by
 * their begin and cut into chains wherever there is a pause. A chain counts as turns if
 *
 * - several ranks are in it, and they spend at least half of its time in I/O, and
 * - its spans hardly overlap or, where a heat map is too coarse to show that, follow the order of
 *   the ranks.
 *
 * The spans come from the first and last access of each rank's own records, to like files or to
 * one file. That misses turns which repeat, and those on a file that all ranks opened. If the
 * ranks' times would fill such a file's window, the trace or the heat map gives the spans instead.
 * If that does not decide either, the I/O time is given as a range. */
#include "analysis/io/turns.h"

#include "analysis/io/activity.h"
#include <math.h>
#include <stdlib.h>

/* Shares of a chain's or a window's length that the I/O time must fill. */
static const double LEAST_FILL = 0.5, MOST_FILL = 1.1;
static const double MOST_OVERLAP = 0.15; /* of the spans' lengths */
static const double LEAST_ORDER = 0.75;  /* of the changes from one rank to the next */
static const double LONGEST_PAUSE = 0.5; /* of the mean span so far */
/* Of a group's I/O time, what its chains must hold. Some spans line up by chance. */
static const double LEAST_IN_CHAINS = 0.5;

typedef struct search {
    rks_io_job *job;
    double bin_seconds;             /* how coarse the spans are */
    rks_map rank_index;             /* into `rank_seconds` */
    RKS_ARRAY(double) rank_seconds; /* within the current chain */
    rks_io_spans chains;            /* `item` is a use */
    double gained;                  /* the chains' seconds without those of their slowest ranks */
    bool out_of_memory;
} search;

/* The records of like files, or of one file. */
typedef struct group {
    double seconds, slowest_seconds;
    rks_io_window window;
    uint32_t use; /* with the most time */
    size_t own_shares;
    bool takes_turns;
} group;

static double all_ranks_seconds(const rks_io_job *job, const rks_io_share *share)
{
    return share->mean_seconds * (share->rank == RKS_NONE ? (double)job->processes : 1);
}

static bool is_independent(const rks_io_job *job, const rks_io_share *share)
{
    return job->uses.items[share->use].outermost && !share->is_collective && share->end > 0;
}

static size_t chain_length(const search *look, const rks_io_span *spans, size_t count)
{
    double reached = spans->end;
    double lengths = spans->end - spans->begin;
    size_t length = 1;
    for (; length < count; length++) {
        const rks_io_span *next = &spans[length];
        double pause = LONGEST_PAUSE * lengths / (double)length;
        if (next->begin - reached > fmax(pause, look->bin_seconds / 2)) break;
        reached = fmax(reached, next->end);
        lengths += next->end - next->begin;
    }
    return length;
}

/* The share of the spans after which the next to begin is of a higher rank, or starts a round. */
static double share_in_rank_order(const search *look, const rks_io_span *spans, size_t count)
{
    double ordered = 0;
    double changes = 0;
    for (size_t i = 0, next = 0; i < count; i++) {
        while (next < count && spans[next].begin <= spans[i].begin)
            next++;
        if (next == count) break;
        changes++;
        ordered += spans[next].rank > spans[i].rank ||
                   (spans[next].rank == 0 && spans[i].rank == look->job->processes - 1);
    }
    return rks_io_ratio(ordered, changes);
}

/* Returns the number of ranks, and sets the seconds of the slowest. */
static size_t count_ranks(search *look, const rks_io_span *spans, size_t count, double *slowest)
{
    rks_map_release(&look->rank_index);
    look->rank_seconds.count = 0;
    *slowest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = rks_map_get(&look->rank_index, (uint64_t)spans[i].rank);
        if (at == RKS_NONE) {
            at = (uint32_t)look->rank_seconds.count;
            look->out_of_memory |= !rks_array_push(&look->rank_seconds, 0.0) ||
                                   !rks_map_put(&look->rank_index, (uint64_t)spans[i].rank, at);
            if (look->out_of_memory) return 0;
        }
        *slowest = fmax(*slowest, look->rank_seconds.items[at] += spans[i].seconds);
    }
    return look->rank_seconds.count;
}

static void add_chain(search *look, rks_io_span chain, double ranks, double slowest)
{
    rks_io_turns *turns = &look->job->turns;
    look->out_of_memory |= !rks_array_push(&look->chains, chain);
    look->gained += chain.seconds - slowest;
    turns->ranks = fmax(turns->ranks, ranks);
}

static void test_chain(search *look, const rks_io_span *spans, size_t count, uint32_t use)
{
    size_t least_ranks = (size_t)RKS_MIN(look->job->processes, 3);
    if (count < least_ranks) return;
    rks_io_span chain = {spans->begin, spans->end, rks_io_span_seconds(spans, count), .item = use};
    double lengths = 0;
    for (size_t i = 0; i < count; i++) {
        chain.end = fmax(chain.end, spans[i].end);
        lengths += spans[i].end - spans[i].begin;
    }
    double length = chain.end - chain.begin;
    if (chain.seconds < LEAST_FILL * length || chain.seconds > MOST_FILL * length) return;
    double slowest;
    size_t ranks = count_ranks(look, spans, count, &slowest);
    double covered = rks_io_covered_seconds(spans, count);
    bool apart = lengths - covered <= MOST_OVERLAP * lengths;
    bool in_order = look->bin_seconds > 0 && lengths <= covered * (double)ranks / 2 &&
                    share_in_rank_order(look, spans, count) >= LEAST_ORDER;
    if (ranks >= least_ranks && (apart || in_order)) add_chain(look, chain, (double)ranks, slowest);
}

/* Adds the chains in sorted spans, and returns true, if they hold enough of the time. */
static bool find_chains(search *look, const rks_io_span *spans, size_t count, uint32_t use)
{
    size_t known = look->chains.count;
    double gained = look->gained;
    for (size_t at = 0, length; at < count; at += length) {
        length = chain_length(look, spans + at, count - at);
        test_chain(look, spans + at, length, use);
    }
    if (look->chains.count > known &&
        rks_io_span_seconds(look->chains.items + known, look->chains.count - known) >=
            LEAST_IN_CHAINS * rks_io_span_seconds(spans, count))
        return true;
    look->chains.count = known;
    look->gained = gained;
    return false;
}

static uint32_t pattern_of(const rks_io_job *job, uint32_t use)
{
    return job->files.items[job->uses.items[use].file].pattern;
}

static void add_to_group(const rks_io_job *job, const rks_io_share *share, group *sum)
{
    double seconds = rks_io_all(share->seconds);
    if (sum->seconds == 0) sum->window = share->data_window;
    sum->window.begin = fmin(sum->window.begin, share->data_window.begin);
    sum->window.end = fmax(sum->window.end, share->data_window.end);
    sum->seconds += all_ranks_seconds(job, share);
    sum->own_shares += share->rank != RKS_NONE;
    if (seconds <= sum->slowest_seconds) return;
    sum->slowest_seconds = seconds;
    sum->use = share->use;
}

static double fill_of(const group *sum)
{
    return rks_io_ratio(sum->seconds, sum->window.end - sum->window.begin);
}

/* `groups` are by pattern or, if `patterns` is given, by use. */
static void search_timestamps(search *look, group *groups, const group *patterns)
{
    const rks_io_job *job = look->job;
    rks_io_spans spans = {0};
    for (size_t i = 0; i < job->shares.count && !look->out_of_memory; i++) {
        const rks_io_share *share = &job->shares.items[i];
        uint32_t pattern = pattern_of(job, share->use);
        uint32_t index = patterns ? share->use : pattern;
        group *sum = &groups[index];
        if (!is_independent(job, share) || (patterns && patterns[pattern].takes_turns) ||
            fill_of(sum) > MOST_FILL)
            continue;
        rks_io_span span = {share->data_window.begin,
                            share->data_window.end,
                            all_ranks_seconds(job, share),
                            share->number,
                            index,
                            share->use};
        if (share->rank != RKS_NONE && sum->own_shares > 1) {
            look->out_of_memory |= !rks_array_push(&spans, span);
        } else if (patterns && share->is_staggered && fill_of(sum) >= LEAST_FILL) {
            add_chain(look, span, (double)job->processes, rks_io_all(share->seconds));
            sum->takes_turns = true;
        }
    }
    rks_io_sort_spans(spans.items, spans.count);
    for (size_t at = 0, count; at < spans.count; at += count) {
        count = rks_io_group_length(spans.items + at, spans.count - at);
        group *sum = &groups[spans.items[at].group];
        sum->takes_turns = find_chains(look, spans.items + at, count, sum->use);
    }
    free(spans.items);
}

/* Joins the calls that a rank makes with no other rank's between them. */
static size_t join_calls(rks_io_span *spans, size_t count, double longest_pause)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rks_io_span *last = kept ? &spans[kept - 1] : NULL;
        if (!last || last->rank != spans[i].rank || spans[i].begin - last->end > longest_pause) {
            spans[kept++] = spans[i];
            continue;
        }
        last->end = fmax(last->end, spans[i].end);
        last->seconds += spans[i].seconds;
    }
    return kept;
}

/* Returns whether turns remain possible, although none were found. `seconds` is the layer's time
 * over all ranks, which has the syncs that the activity lacks. */
static bool search_activity(search *look, rks_io_activity *activity, double seconds, uint32_t use)
{
    static const double PAUSE_WITHIN_A_TURN = 0.02; /* of the run */
    rks_io_span *spans = activity->spans.items;
    size_t count = activity->spans.count;
    double bin = look->bin_seconds = activity->bin_seconds;
    if (count == 0) return true;
    rks_io_sort_spans(spans, count);
    if (bin > 0 && seconds > MOST_FILL * rks_io_covered_seconds(spans, count)) return false;
    if (bin == 0) count = join_calls(spans, count, PAUSE_WITHIN_A_TURN * look->job->run_time);
    /* On average, a turn begins and ends in the middle of a bin. */
    for (rks_io_span *span = spans; span < spans + count && bin > 0; span++) {
        double trimmed = span->end - span->begin > 1.5 * bin ? bin / 2 : 0;
        span->begin += trimmed;
        span->end -= trimmed;
        span->seconds = span->end - span->begin;
    }
    rks_io_sort_spans(spans, count);
    double factor = rks_io_ratio(seconds, rks_io_span_seconds(spans, count));
    for (size_t i = 0; i < count; i++)
        spans[i].seconds *= factor;
    if (!find_chains(look, spans, count, use)) return bin > 0;
    look->job->turns.source = bin > 0 ? RKS_IO_FROM_HEATMAP : RKS_IO_FROM_TRACE;
    return false;
}

/* The recorder knows how long at least one rank was busy. If that is the sum of their times even
 * though they fill half of the run, they avoid each other on purpose. */
static void search_recorded(search *look, const group *heaviest)
{
    const rks_supplement *supplement = &look->job->logs->supplement;
    double sum = 0;
    double slowest = 0;
    for (size_t i = 0; i < supplement->ranks.count; i++) {
        sum += supplement->ranks.items[i].wall.least_s;
        slowest = fmax(slowest, supplement->ranks.items[i].wall.least_s);
    }
    rks_io_span chain = {heaviest->window.begin, heaviest->window.end, fmin(sum, heaviest->seconds),
                         .item = heaviest->use};
    if (MOST_FILL * supplement->job.wall.least_s < sum || fill_of(heaviest) < LEAST_FILL ||
        chain.seconds < 1.5 * slowest)
        return;
    add_chain(look, chain, (double)supplement->ranks.count, slowest);
    look->job->turns.source = RKS_IO_FROM_RECORDER;
}

/* For turns that the timestamps do not show. */
static rks_status search_further(rks_context *ctx, const rks_io_choices *choices, search *look,
                                 const group *heaviest, rks_error *err)
{
    rks_io_job *job = look->job;
    rks_io_layer layer = job->uses.items[heaviest->use].layer;
    double unexplained = heaviest->seconds - job->io_seconds;
    if (fill_of(heaviest) > MOST_FILL || unexplained < job->io_seconds / 2 ||
        heaviest->seconds < rks_io_notable_seconds(&choices->thresholds, job))
        return RKS_OK;
    rks_io_activity activity = {0};
    rks_status status = rks_io_read_activity(ctx, choices, job, job->logs, layer, &activity, err);
    bool possible =
        status == RKS_OK && search_activity(look, &activity, heaviest->seconds, heaviest->use);
    free(activity.spans.items);
    const rks_supplement *supplement = &job->logs->supplement;
    if (possible && supplement->present) {
        search_recorded(look, heaviest);
        unexplained = fmin(unexplained, supplement->job.wall.most_s - job->io_seconds);
    }
    if (possible && !look->chains.count && fill_of(heaviest) >= LEAST_FILL) {
        job->turns.possible_seconds = fmax(0, unexplained);
        job->turns.use = heaviest->use;
    }
    return status;
}

/* Several chains can run side by side, as when the ranks of each group share a file. */
static void sum_up(search *look)
{
    rks_io_turns *turns = &look->job->turns;
    rks_io_span *chains = look->chains.items;
    size_t count = look->chains.count;
    if (count == 0) return;
    const rks_io_span *longest = chains;
    turns->window = (rks_io_window){INFINITY, 0};
    for (rks_io_span *chain = chains; chain < chains + count; chain++) {
        chain->group = 0;
        if (chain->seconds > longest->seconds) longest = chain;
        turns->window.begin = fmin(turns->window.begin, chain->begin);
        turns->window.end = fmax(turns->window.end, chain->end);
    }
    turns->use = longest->item;
    double gained_share = rks_io_ratio(look->gained, rks_io_span_seconds(chains, count));
    rks_io_sort_spans(chains, count);
    look->out_of_memory |= !rks_io_fit_spans(chains, count);
    turns->total_seconds = rks_io_span_seconds(chains, count);
    turns->longest_seconds = turns->total_seconds * (1 - gained_share);
    turns->seconds = fmax(
        0, fmin(turns->total_seconds * gained_share, look->job->run_time - look->job->io_seconds));
}

/* Workers with a log each wait for no turn, but the job is held up whenever any of them is in I/O.
 * That is at most what one process could have done within all their windows. */
static rks_status bound_workers(rks_io_job *job, rks_error *err)
{
    rks_io_spans spans = {0};
    double longest = 0;
    bool sound = true;
    for (size_t i = 0; i < job->shares.count && sound; i++) {
        const rks_io_share *share = &job->shares.items[i];
        if (!is_independent(job, share)) continue;
        double seconds = rks_io_all(share->seconds);
        if (seconds > longest) job->turns.use = share->use;
        longest = fmax(longest, seconds);
        sound = rks_array_push(
            &spans, (rks_io_span){share->data_window.begin, share->data_window.end, seconds});
    }
    rks_io_sort_spans(spans.items, spans.count);
    sound = sound && rks_io_fit_spans(spans.items, spans.count);
    double more = rks_io_span_seconds(spans.items, spans.count) - job->io_seconds;
    if (more >= job->io_seconds / 2) job->turns.possible_seconds = more;
    free(spans.items);
    return sound ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_io_find_turns(rks_context *ctx, const rks_io_choices *choices, rks_io_job *job,
                             rks_error *err)
{
    if (job->processes < 2 || !(job->run_time > 0) ||
        rks_io_all(job->outer_sums.seconds) < choices->thresholds.warn_share * job->run_time)
        return RKS_OK;
    if (job->log_count > 1)
        return (int64_t)job->log_count == job->processes ? bound_workers(job, err) : RKS_OK;
    size_t pattern_count = job->patterns.texts.count;
    group *patterns = calloc(pattern_count + job->uses.count + 1, sizeof *patterns);
    if (!patterns) return rks_fail_memory(err);
    group *uses = patterns + pattern_count;
    const group *heaviest = patterns;
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        if (!is_independent(job, share)) continue;
        group *pattern = &patterns[pattern_of(job, share->use)];
        add_to_group(job, share, pattern);
        add_to_group(job, share, &uses[share->use]);
        if (pattern->seconds > heaviest->seconds) heaviest = pattern;
    }
    search look = {job};
    search_timestamps(&look, patterns, NULL);
    search_timestamps(&look, uses, patterns);
    rks_status status = RKS_OK;
    if (!look.chains.count && heaviest->seconds > 0)
        status = search_further(ctx, choices, &look, heaviest, err);
    sum_up(&look);
    rks_map_release(&look.rank_index);
    free(look.rank_seconds.items);
    free(look.chains.items);
    free(patterns);
    return status == RKS_OK && look.out_of_memory ? rks_fail_memory(err) : status;
}
