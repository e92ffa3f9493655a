#include "analysis/io/outliers.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_PEERS = 4, LEAST_BYTES = 1 << 20, MOST_CULPRITS = 64 };
/* A place is to blame only if nearly all that is on it is slow. */
static const double SLOW_SHARE = 0.9;

/* A file or a rank. */
typedef struct peer {
    uint64_t kind; /* equal for those that did the same work */
    double seconds, typical;
    uint32_t index;
    int64_t rank;
    const int64_t *places; /* NULL: the one in `place` */
    int64_t place;
    size_t place_count;
    bool slow, explained;
} peer;

typedef struct place {
    int64_t id;
    size_t peers, slow, unexplained;
    int64_t first_rank;
    bool several_ranks;
} place;

typedef struct survey {
    RKS_ARRAY(peer) peers;
    RKS_ARRAY(place) places;
    rks_map place_index;
} survey;

static int64_t place_at(const peer *one, size_t i)
{
    return one->places ? one->places[i] : one->place;
}

static place *place_of(const survey *all, const peer *one, size_t i)
{
    return &all->places.items[rks_map_get(&all->place_index, (uint64_t)place_at(one, i))];
}

static uint64_t magnitude(double value)
{
    return (uint64_t)lround(log2(value + 1)) & 0xFF;
}

static int by_kind_and_time(const void *left, const void *right)
{
    const peer *a = left;
    const peer *b = right;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    if (a->seconds != b->seconds) return a->seconds < b->seconds ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* Drops those that have too few of their kind. */
static void compare_with_medians(survey *all, double slow_factor)
{
    peer *peers = all->peers.items;
    size_t kept = 0;
    if (peers) qsort(peers, all->peers.count, sizeof *peers, by_kind_and_time);
    for (size_t from = 0, to; from < all->peers.count; from = to) {
        for (to = from; to < all->peers.count && peers[to].kind == peers[from].kind;)
            to++;
        double median = peers[from + (to - from - 1) / 2].seconds;
        for (size_t i = from; i < to && to - from >= LEAST_PEERS; i++) {
            peers[i].typical = median;
            peers[i].slow = peers[i].seconds > fmax(slow_factor, 1) * median;
            peers[kept++] = peers[i];
        }
    }
    all->peers.count = kept;
}

static bool count_places(survey *all)
{
    for (size_t p = 0; p < all->peers.count; p++) {
        const peer *one = &all->peers.items[p];
        for (size_t i = 0; i < one->place_count; i++) {
            int64_t id = place_at(one, i);
            if (rks_map_get(&all->place_index, (uint64_t)id) == RKS_NONE &&
                (!rks_array_push(&all->places, (place){.id = id, .first_rank = one->rank}) ||
                 !rks_map_put(&all->place_index, (uint64_t)id, (uint32_t)all->places.count - 1)))
                return false;
            place *at = place_of(all, one, i);
            at->peers++;
            at->slow += one->slow;
            at->unexplained += one->slow;
            at->several_ranks |= one->rank != at->first_rank;
        }
    }
    return true;
}

/* A slow file makes all its OSTs suspects, so the one that explains most goes first. */
static const place *likeliest_place(const survey *all, bool one_process)
{
    const place *worst = NULL;
    for (size_t i = 0; i < all->places.count; i++) {
        const place *at = &all->places.items[i];
        if (at->unexplained >= 2 && (at->several_ranks || one_process) &&
            (double)at->slow >= SLOW_SHARE * (double)at->peers &&
            (!worst || at->unexplained > worst->unexplained))
            worst = at;
    }
    return worst;
}

static void blame_place(survey *all, const place *culprit, double *excess, rks_io_outliers *found)
{
    double worst = 0;
    for (size_t p = 0; p < all->peers.count; p++) {
        peer *one = &all->peers.items[p];
        for (size_t i = 0; i < one->place_count && one->slow && !one->explained; i++) {
            if (place_at(one, i) != culprit->id) continue;
            one->explained = true;
            excess[one->index] = 1 - one->typical / one->seconds;
            worst = fmax(worst, one->seconds);
            for (size_t other = 0; other < one->place_count; other++)
                place_of(all, one, other)->unexplained--;
        }
    }
    rks_io_blame_add(&found->culprits, culprit->id, worst);
}

/* Releases the survey. `sound` is false if memory was short for it. */
static rks_status find_outliers(survey *all, bool sound, const rks_io_job *job, double slow_factor,
                                double *excess, rks_io_outliers *found, rks_error *err)
{
    compare_with_medians(all, slow_factor);
    sound = sound && count_places(all);
    found->compared = all->places.count > 1;
    const place *culprit;
    while (sound && found->culprits.count < MOST_CULPRITS &&
           (culprit = likeliest_place(all, job->processes == 1)))
        blame_place(all, culprit, excess, found);
    const peer *peers = all->peers.items;
    for (size_t from = 0, to; from < all->peers.count; from = to) {
        bool affected = false;
        for (to = from; to < all->peers.count && peers[to].kind == peers[from].kind; to++)
            affected |= peers[to].explained;
        for (size_t i = from; i < to && affected; i++) {
            if (peers[i].explained) continue;
            found->others++;
            found->others_seconds = fmax(found->others_seconds, peers[i].seconds);
        }
    }
    free(all->peers.items);
    free(all->places.items);
    rks_map_release(&all->place_index);
    return sound ? RKS_OK : rks_fail_memory(err);
}

rks_status rks_io_find_slow_osts(const rks_io_job *job, double slow_factor, double *excess,
                                 rks_io_outliers *found, rks_error *err)
{
    survey all = {0};
    bool sound = true;
    for (uint32_t f = 0; f < job->files.count && sound; f++) {
        const rks_io_file *file = &job->files.items[f];
        const rks_io_use *use = rks_io_use_of(job, f, RKS_IO_POSIX);
        if (!use) use = rks_io_use_of(job, f, RKS_IO_STDIO);
        if (!use || !file->stripe_count || rks_io_both(use->sums.bytes) < LEAST_BYTES) continue;
        uint64_t kind = (uint64_t)file->pattern << 32 | magnitude(use->sums.bytes[0]) << 24 |
                        magnitude(use->sums.bytes[1]) << 16 | magnitude(use->movers) << 8 |
                        magnitude(rks_io_both(use->sums.calls));
        sound = rks_array_push(&all.peers, (peer){.kind = kind,
                                                  .seconds = use->slowest_seconds,
                                                  .index = f,
                                                  .rank = use->slowest_rank,
                                                  .places = file->osts,
                                                  .place_count = file->stripe_count});
    }
    return find_outliers(&all, sound, job, slow_factor, excess, found, err);
}

rks_status rks_io_find_slow_hosts(const rks_io_job *job, double slow_factor, double *excess,
                                  rks_io_outliers *found, rks_error *err)
{
    survey all = {0};
    bool sound = true;
    for (uint32_t r = 0; r < job->ranks.count && sound; r++) {
        const rks_io_rank *rank = &job->ranks.items[r];
        if (rank->host == RKS_NONE || rank->bytes < LEAST_BYTES) continue;
        sound = rks_array_push(&all.peers, (peer){.kind = magnitude(rank->bytes),
                                                  .seconds = rank->seconds,
                                                  .index = r,
                                                  .rank = rank->number,
                                                  .place = rank->host,
                                                  .place_count = 1});
    }
    return find_outliers(&all, sound, job, slow_factor, excess, found, err);
}
