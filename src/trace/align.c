/* Every two ranks that communicate give a link: the difference of their clocks over time, and how
 * uncertain it is (clock_fit.c). The most certain links that connect the ranks form a tree, along
 * which the differences add up to each rank's correction. The median clock then stays as it is,
 * unless that would put an event before the trace's origin. */
#include "trace/align.h"

#include "base/parallel.h"
#include "base/team.h"
#include "trace/clock_bounds.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Adding `difference` to a time of the higher rank gives that of the lower. */
typedef struct clock_link {
    uint32_t lower;
    uint32_t higher;
    rks_clock_quality quality;
    rks_clock difference;
} clock_link;

typedef struct rank_state {
    uint32_t group;      /* another rank that it is connected to, or itself */
    uint32_t first_link; /* an index into `next_links`, or RKS_NONE */
    bool is_placed;
    double uncertainty; /* against the root of its tree */
} rank_state;

typedef struct aligner {
    uint32_t rank_count;
    bool only_if_apart;
    rks_clock *clocks;
    rank_state *ranks;
    rks_shuffle *bounds;
    pthread_mutex_t lock;
    RKS_ARRAY(clock_link) links;
    uint32_t *next_links; /* two for each link: in the list of its lower rank, and of its higher */
    uint32_t *queue;
    int64_t *offsets;
} aligner;

static int most_certain_first(const void *left, const void *right)
{
    const clock_link *a = left, *b = right;
    if (a->quality.uncertainty != b->quality.uncertainty)
        return a->quality.uncertainty < b->quality.uncertainty ? -1 : 1;
    if (a->quality.waited != b->quality.waited)
        return a->quality.waited > b->quality.waited ? -1 : 1;
    if (a->lower != b->lower) return a->lower < b->lower ? -1 : 1;
    return (a->higher > b->higher) - (a->higher < b->higher);
}

static uint32_t group_of(rank_state *ranks, uint32_t rank)
{
    while (ranks[rank].group != rank)
        rank = ranks[rank].group = ranks[ranks[rank].group].group;
    return rank;
}

/* Kruskal's algorithm. A link that it drops from some of the links it would also drop from all, so
 * it may run whenever they grow many. */
static void keep_best_tree(aligner *all)
{
    if (all->links.count)
        qsort(all->links.items, all->links.count, sizeof(clock_link), most_certain_first);
    for (uint32_t rank = 0; rank < all->rank_count; rank++)
        all->ranks[rank].group = rank;
    size_t kept = 0;
    for (size_t i = 0; i < all->links.count; i++) {
        uint32_t a = group_of(all->ranks, all->links.items[i].lower);
        uint32_t b = group_of(all->ranks, all->links.items[i].higher);
        if (a == b) continue;
        all->ranks[RKS_MAX(a, b)].group = RKS_MIN(a, b);
        all->links.items[kept++] = all->links.items[i];
    }
    all->links.count = kept;
}

static void add_link(aligner *all, const clock_link *link)
{
    pthread_mutex_lock(&all->lock);
    if (all->links.count == all->links.capacity) keep_best_tree(all);
    all->links.items[all->links.count++] = *link;
    pthread_mutex_unlock(&all->lock);
}

static rks_status fit_links(void *job, size_t part, unsigned worker, rks_error *err)
{
    aligner *all = job;
    rks_shuffled *record = rks_shuffle_read(all->bounds, worker, part);
    const rks_bound_record *found = (const void *)record->words;
    while (record->bucket != RKS_SHUFFLE_END) {
        clock_link link = {(uint32_t)found->other_rank, record->bucket};
        rks_clock_fit fit = {all->clocks[link.higher]};
        for (; record->bucket == link.higher && found->other_rank == link.lower;
             rks_shuffle_next(record))
            rks_clock_tighten(
                &fit.bounds[found->is_upper][rks_clock_bin(&fit.clock, found->time)],
                &(rks_clock_bound){found->time, (int64_t)rks_unfold_difference(found->limit, 0),
                                   found->waited, found->shortest, found->is_upper, true});
        link.quality = rks_clock_solve(&fit);
        link.difference = fit.clock;
        add_link(all, &link);
    }
    return rks_shuffle_check(record, err);
}

static rks_status find_tree(rks_context *ctx, aligner *all, rks_error *err)
{
    RKS_TRY(
        rks_parallel(ctx, rks_workers(ctx), rks_shuffle_parts(all->bounds), fit_links, all, err));
    keep_best_tree(all);
    rks_parcels shared = {0};
    rks_status st = rks_team_gather_all(ctx, all->links.items,
                                        all->links.count * sizeof(clock_link), &shared, err);
    all->links.count = 0;
    for (uint64_t at = 0; st == RKS_OK && at < shared.starts[rks_team_size(ctx)];
         at += sizeof(clock_link))
        add_link(all, (const void *)(shared.bytes + at));
    rks_parcels_release(&shared);
    keep_best_tree(all);
    return st;
}

/* What to add to a time of `rank` to get that of the link's other end. */
static uint64_t across(const clock_link *link, uint32_t rank, uint64_t time)
{
    const rks_clock *difference = &link->difference;
    if (rank == link->higher) return (uint64_t)rks_clock_shift(difference, time);
    /* The difference is given by the other clock's time, and changes slowly enough to iterate. */
    uint64_t shift = (uint64_t)difference->offset;
    for (int round = 0; round < 3; round++)
        shift = (uint64_t)rks_clock_shift(difference, time - shift);
    return 0 - shift;
}

static void place_rank(aligner *all, const clock_link *link, uint32_t rank, uint32_t parent)
{
    rks_clock *clock = &all->clocks[rank];
    for (int place = 0; place <= RKS_CLOCK_PIECES; place++) {
        uint64_t time =
            clock->first + rks_team_share(clock->length, (unsigned)place, RKS_CLOCK_PIECES);
        uint64_t shift = across(link, rank, time);
        shift += (uint64_t)rks_clock_shift(&all->clocks[parent], time + shift);
        if (place == 0) clock->offset = (int64_t)shift;
        clock->drift[place] = (double)(int64_t)(shift - (uint64_t)clock->offset);
    }
    /* The errors of the links are independent, so they add up as the sides of a triangle do. */
    all->ranks[rank].uncertainty = hypot(all->ranks[parent].uncertainty, link->quality.uncertainty);
    all->ranks[rank].is_placed = true;
}

static void follow_tree(aligner *all)
{
    for (uint32_t rank = 0; rank < all->rank_count; rank++)
        all->ranks[rank].first_link = RKS_NONE;
    for (uint32_t end = 0; end < 2 * all->links.count; end++) {
        const clock_link *link = &all->links.items[end / 2];
        rank_state *rank = &all->ranks[end % 2 ? link->higher : link->lower];
        all->next_links[end] = rank->first_link;
        rank->first_link = end;
    }
    bool has_reference = false;
    for (uint32_t root = 0; root < all->rank_count; root++) {
        if (all->ranks[root].is_placed) continue;
        all->ranks[root].is_placed = true;
        bool is_reference = !has_reference && all->ranks[root].first_link != RKS_NONE;
        all->ranks[root].uncertainty = is_reference ? 0 : INFINITY;
        has_reference |= is_reference;
        all->queue[0] = root;
        for (size_t next = 0, count = 1; next < count; next++) {
            uint32_t parent = all->queue[next];
            for (uint32_t end = all->ranks[parent].first_link; end != RKS_NONE;
                 end = all->next_links[end]) {
                const clock_link *link = &all->links.items[end / 2];
                uint32_t rank = end % 2 ? link->lower : link->higher;
                if (all->ranks[rank].is_placed) continue;
                place_rank(all, link, rank, parent);
                all->queue[count++] = rank;
            }
        }
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static rks_alignment settle(aligner *all, uint64_t origin)
{
    rks_alignment result = {all->clocks};
    for (uint32_t rank = 0; rank < all->rank_count; rank++)
        all->offsets[rank] = all->clocks[rank].offset;
    qsort(all->offsets, all->rank_count, sizeof *all->offsets, ascending);
    uint64_t median = (uint64_t)all->offsets[all->rank_count / 2];
    result.spread = (uint64_t)all->offsets[all->rank_count - 1] - (uint64_t)all->offsets[0];

    int64_t forward = 0;
    for (uint32_t rank = 0; rank < all->rank_count; rank++) {
        const rks_clock *clock = &all->clocks[rank];
        double drift = 0;
        for (int place = 0; place <= RKS_CLOCK_PIECES; place++)
            drift = fmax(drift, fabs(clock->drift[place]));
        result.moved_ranks += (uint64_t)clock->offset != median || drift > 0;
        if (clock->first == UINT64_MAX) continue; /* it has no events */
        if (clock->length)
            result.largest_drift = fmax(result.largest_drift, drift / (double)clock->length);
        result.spread = RKS_MAX(result.spread, (uint64_t)drift);
        double uncertainty = all->ranks[rank].uncertainty;
        result.unknown_ranks += isinf(uncertainty) != 0;
        if (uncertainty < 0x1p62)
            result.uncertainty = RKS_MAX(result.uncertainty, (uint64_t)ceil(uncertainty));
        uint64_t first = clock->first + (uint64_t)clock->offset - median;
        forward = RKS_MAX(forward, (int64_t)(RKS_MIN(origin, clock->first) - first));
    }
    for (uint32_t rank = 0; rank < all->rank_count; rank++)
        all->clocks[rank].offset =
            (int64_t)((uint64_t)all->clocks[rank].offset - median + (uint64_t)forward);
    return result;
}

/* If aligning does not help, it was not the clocks: records are missing, and others paired wrongly.
 */
static rks_status keep_if_better(rks_context *ctx, rks_trace *trace, aligner *all,
                                 const rks_order_check *raw, rks_error *err)
{
    rks_order_check aligned = {0};
    rks_shuffle_close(all->bounds);
    all->bounds = NULL;
    memset(all->clocks, 0, all->rank_count * sizeof *all->clocks);
    RKS_TRY(rks_clock_bounds_find(ctx, trace, all->clocks, &all->bounds, &aligned, err));
    RKS_TRY(rks_order_share(ctx, &aligned, err));
    if (aligned.worst < raw->worst || aligned.violations < raw->violations) return RKS_OK;
    return rks_trace_set_alignment(trace, NULL, err);
}

static rks_status align(rks_context *ctx, rks_trace *trace, aligner *all, rks_error *err)
{
    size_t count = all->rank_count;
    all->clocks = calloc(count, sizeof *all->clocks);
    all->ranks = calloc(count, sizeof *all->ranks);
    all->next_links = calloc(2 * count, sizeof *all->next_links);
    all->queue = calloc(count, sizeof *all->queue);
    all->offsets = calloc(count, sizeof *all->offsets);
    if (!all->clocks || !all->ranks || !all->next_links || !all->queue || !all->offsets ||
        !rks_array_reserve(&all->links, 2 * count))
        return rks_fail_memory(err);
    RKS_TRY(rks_trace_set_alignment(trace, NULL, err));
    rks_order_check order = {0};
    RKS_TRY(rks_clock_bounds_find(ctx, trace, all->clocks, &all->bounds, &order, err));
    RKS_TRY(rks_order_share(ctx, &order, err));
    if (all->only_if_apart &&
        !rks_clocks_are_apart(&order, rks_trace_defs(trace)->ticks_per_second))
        return RKS_OK;
    RKS_TRY(find_tree(ctx, all, err));
    follow_tree(all);
    rks_alignment result = settle(all, rks_trace_defs(trace)->origin);
    RKS_TRY(rks_trace_set_alignment(trace, &result, err));
    return all->only_if_apart ? keep_if_better(ctx, trace, all, &order, err) : RKS_OK;
}

static rks_status align_clocks(rks_context *ctx, rks_trace *trace, bool only_if_apart,
                               rks_error *err)
{
    aligner all = {.rank_count = rks_trace_defs(trace)->rank_count,
                   .only_if_apart = only_if_apart,
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    if (all.rank_count < 2) return RKS_OK;
    rks_reservation memory = {0};
    rks_status st = rks_reserve(ctx, &memory, (uint64_t)all.rank_count * 4 * sizeof(clock_link),
                                rks_trace_name(trace), "the clocks of its ranks", err);
    if (st == RKS_OK) st = align(ctx, trace, &all, err);
    const rks_alignment *result = st == RKS_OK ? rks_trace_alignment(trace) : NULL;
    uint32_t unknown = result ? result->unknown_ranks : 0;
    if (unknown && rks_team_rank(ctx) == 0)
        rks_warn(ctx,
                 "%s: the clocks of %u of %u ranks cannot be aligned with certainty, because they "
                 "recorded no traffic both ways with the others",
                 rks_trace_name(trace), unknown, all.rank_count);
    rks_shuffle_close(all.bounds);
    rks_reservation_release(&memory);
    pthread_mutex_destroy(&all.lock);
    free(all.clocks);
    free(all.ranks);
    free(all.links.items);
    free(all.next_links);
    free(all.queue);
    free(all.offsets);
    return st;
}

rks_status rks_trace_align_clocks(rks_context *ctx, rks_trace *trace, rks_error *err)
{
    return align_clocks(ctx, trace, false, err);
}

rks_status rks_trace_repair_clocks(rks_context *ctx, rks_trace *trace, rks_error *err)
{
    return rks_trace_may_repair_clocks(trace) ? align_clocks(ctx, trace, true, err) : RKS_OK;
}

rks_status rks_order_share(rks_context *ctx, rks_order_check *check, rks_error *err)
{
    RKS_TRY(rks_team_sum(ctx, &check->dependencies, 1, err));
    RKS_TRY(rks_team_sum(ctx, &check->violations, 1, err));
    return rks_team_max(ctx, &check->worst, 1, err);
}
