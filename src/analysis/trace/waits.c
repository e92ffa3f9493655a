/* Decides what each call waited for, and sums the waits. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <stdlib.h>

enum { REMEMBERED_LATE_SENDERS = 100 };

const rks_term rks_wait_kinds[RKS_WAIT_KINDS] = {
    {"late_sender", "Late Sender", "a receive began before its send"},
    {"late_receiver", "Late Receiver", "a send was held until its receive was posted"},
    {"barrier", "Wait at Barrier", "not all ranks had reached the barrier"},
    {"nxn", "Wait at NxN", "not all ranks had reached an Allreduce or the like"},
    {"early_reduce", "Early Reduce", "the root came before the ranks that send to it"},
    {"late_broadcast", "Late Broadcast", "the root came after the ranks that it sends to"},
    {"early_scan", "Early Scan", "a lower rank had not reached the scan"},
    {"omp_barrier", "OpenMP barrier", "not all threads had reached the barrier"},
    {"finalize", "Wait at Finalize", "other ranks were still working; not in the total"},
};

struct found_wait {
    uint64_t begin;
    uint64_t end;
    uint64_t sent;
    rks_wait_kind kind;
    uint32_t causer;
    uint32_t path;
};

struct late_sender {
    uint64_t sent;
    uint64_t latest_sent; /* of this one and all before it */
    uint64_t charged;     /* 0 once it counts as wrong order */
    bool avoidable;
};

struct settler {
    rks_work *work;
    unsigned worker;
    rks_totals *totals;
    rks_spreader by_path;
    uint64_t *path_kinds;
    uint64_t *map;

    uint32_t location;
    uint64_t settled_until;
    struct late_sender recent[REMEMBERED_LATE_SENDERS];
    size_t late_senders;
};

static size_t map_cells(const rks_study *study)
{
    return study->map_ranks.cells * study->map_times.cells;
}

static void add_to_map(struct settler *s, uint64_t begin, uint64_t end)
{
    const rks_study *study = s->work->study;
    const rks_bins *times = &study->map_times;
    size_t row = rks_bin_of(&study->map_ranks, study->defs->locations[s->location].rank);
    begin = RKS_MAX(begin, study->work_begin);
    end = RKS_MIN(end, study->work_end);
    for (size_t cell = rks_bin_of(times, begin); begin < end; cell++) {
        uint64_t ticks = RKS_MIN(end - begin, times->step - (begin - times->first) % times->step);
        s->map[row * times->cells + cell] += ticks;
        begin += ticks;
    }
}

static void book(struct settler *s, const struct found_wait *wait, uint64_t charged)
{
    rks_study *study = s->work->study;
    uint32_t path = rks_final_paths(s->work, s->location)[wait->path];
    s->totals->waits[wait->kind] += charged;
    s->totals->wait_counts[wait->kind]++;
    study->locations[s->location].waiting += charged;
    rks_spreader_add(&s->by_path, 2 * path + (wait->kind == RKS_WAIT_LATE_RECEIVER), charged);
    if (wait->kind != RKS_WAIT_LATE_RECEIVER)
        s->path_kinds[path] = RKS_MAX(s->path_kinds[path], wait->kind);
    add_to_map(s, wait->begin, wait->end);
}

static void book_idle_thread(struct settler *s, const struct found_wait *wait)
{
    const rks_study *study = s->work->study;
    uint64_t begin = RKS_MAX(wait->begin, study->locations[wait->causer].work_begin);
    if (rks_scope_has(&study->scope, study->defs, s->location))
        s->totals->idle_threads += rks_scope_overlap(&study->scope, begin, wait->end);
}

static void remember_late_sender(struct settler *s, const struct found_wait *wait, uint64_t charged)
{
    uint32_t path = rks_final_paths(s->work, s->location)[wait->path];
    bool avoidable = !(s->work->study->profile.path_traits[path] & RKS_TRAIT_WAITS_FOR_ALL);
    uint64_t sent = wait->sent;
    uint64_t latest = sent;
    if (s->late_senders)
        latest =
            RKS_MAX(sent, s->recent[(s->late_senders - 1) % REMEMBERED_LATE_SENDERS].latest_sent);
    s->recent[s->late_senders++ % REMEMBERED_LATE_SENDERS] =
        (struct late_sender){sent, latest, charged, avoidable};
}

/* A message sent at `sent` is received only now, so earlier waits for younger ones were needless.
 */
static void find_wrong_order(struct settler *s, uint64_t sent)
{
    for (size_t age = 1; age <= RKS_MIN(s->late_senders, REMEMBERED_LATE_SENDERS); age++) {
        struct late_sender *earlier = &s->recent[(s->late_senders - age) % REMEMBERED_LATE_SENDERS];
        if (earlier->latest_sent <= sent) break;
        if (earlier->sent <= sent) continue;
        s->totals->wrong_order += earlier->charged;
        if (earlier->avoidable) s->totals->avoidable_order += earlier->charged;
        earlier->charged = 0;
    }
}

static void settle(struct settler *s, struct found_wait *wait)
{
    /* Tasks inside a barrier can wait too, and no moment counts twice. */
    wait->begin = RKS_MAX(wait->begin, s->settled_until);
    if (wait->end <= wait->begin) return;
    s->settled_until = wait->end;
    uint64_t length = wait->end - wait->begin;
    uint64_t charged = rks_charged(s->work->study, s->location, wait->kind, wait->end, length);
    if (charged) book(s, wait, charged);
    if (wait->kind == RKS_WAIT_FORK) book_idle_thread(s, wait);
    if (wait->kind == RKS_WAIT_LATE_SENDER) remember_late_sender(s, wait, charged);

    const uint64_t waited[RKS_CONTACT_WORDS] = {wait->end, RKS_CONTACT_WAITED, wait->causer, length,
                                                wait->kind};
    const uint64_t caused[RKS_SHUFFLE_KEY] = {wait->end, RKS_CONTACT_CAUSED, s->location};
    rks_shuffle_put(s->work->contacts, s->worker, s->location, waited, RKS_CONTACT_WORDS);
    rks_shuffle_put(s->work->contacts, s->worker, wait->causer, caused, RKS_SHUFFLE_KEY);
}

/* Candidates come by kind, late senders first; the call is charged the longest of the first kind.
 */
static void settle_call(struct settler *s, rks_shuffled *candidate)
{
    const uint64_t *words = candidate->words;
    struct found_wait best = {.begin = words[RKS_CANDIDATE_BEGIN],
                              .kind = (rks_wait_kind)words[RKS_CANDIDATE_KIND]};
    for (; candidate->bucket == s->location && words[RKS_CANDIDATE_BEGIN] == best.begin;
         rks_shuffle_next(candidate)) {
        uint64_t end = best.begin + words[RKS_CANDIDATE_LENGTH];
        uint64_t sent = rks_unfold_difference(words[RKS_CANDIDATE_SENT], best.begin);
        uint32_t causer = (uint32_t)words[RKS_CANDIDATE_CAUSER];
        if (words[RKS_CANDIDATE_KIND] == RKS_WAIT_NONE) {
            find_wrong_order(s, sent);
        } else if (words[RKS_CANDIDATE_KIND] == best.kind &&
                   (end > best.end ||
                    (end == best.end && causer == best.causer && sent > best.sent))) {
            best.end = end;
            best.sent = sent;
            best.causer = causer;
            best.path = (uint32_t)words[RKS_CANDIDATE_PATH];
        }
    }
    settle(s, &best);
}

static rks_status settle_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct settler *s = (struct settler *)job + worker;
    rks_shuffled *candidate = rks_shuffle_read(s->work->candidates, worker, part);
    while (candidate->bucket != RKS_SHUFFLE_END) {
        s->location = candidate->bucket;
        s->settled_until = s->late_senders = 0;
        while (candidate->bucket == s->location)
            settle_call(s, candidate);
        rks_spreader_end_location(&s->by_path, s->location);
    }
    return rks_shuffle_check(candidate, err);
}

static void book_finalize(rks_work *work)
{
    const rks_study *study = work->study;
    rks_totals *totals = &work->tallies[0].totals;
    for (uint32_t location = work->first_location; location < work->end_location; location++) {
        const rks_location_sums *sums = &study->locations[location];
        if (!sums->finalizes) continue;
        uint64_t end = rks_finalize_wait_end(study, location);
        uint64_t charged =
            rks_charged(study, location, RKS_WAIT_FINALIZE, end, end - sums->work_end);
        totals->waits[RKS_WAIT_FINALIZE] += charged;
        totals->wait_counts[RKS_WAIT_FINALIZE] += charged > 0;
        totals->recorded[RKS_WAIT_FINALIZE]++;
    }
}

static rks_status settle_all(rks_work *work, struct settler *settlers, rks_error *err)
{
    rks_study *study = work->study;
    size_t paths = study->profile.tree.paths.count;
    study->path_kinds = calloc(paths, sizeof *study->path_kinds);
    study->wait_map = calloc(map_cells(study), sizeof *study->wait_map);
    if (!study->path_kinds || !study->wait_map) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < work->workers; worker++) {
        struct settler *s = &settlers[worker];
        s->work = work;
        s->worker = worker;
        s->totals = &work->tallies[worker].totals;
        s->path_kinds = calloc(paths, sizeof *s->path_kinds);
        s->map = calloc(map_cells(study), sizeof *s->map);
        if (!s->path_kinds || !s->map) return rks_fail_memory(err);
        RKS_TRY(rks_spreader_open(&s->by_path, 2 * paths, err));
    }
    RKS_TRY(rks_shuffle_seal(work->candidates, err));
    RKS_TRY(rks_for_parts(work, work->candidates, settle_part, settlers, err));
    rks_drop_shuffle(&work->candidates);
    book_finalize(work);

    for (struct settler *s = settlers; s < settlers + work->workers; s++) {
        rks_spreads_collect(&study->path_waits, &s->by_path);
        rks_add_words(study->wait_map, s->map, map_cells(study));
        for (size_t path = 0; path < paths; path++)
            study->path_kinds[path] = RKS_MAX(study->path_kinds[path], s->path_kinds[path]);
    }
    RKS_TRY(rks_spreads_share(work->ctx, study->path_waits, 2 * paths, err));
    RKS_TRY(rks_team_sum(work->ctx, study->wait_map, map_cells(study), err));
    return rks_team_max(work->ctx, study->path_kinds, paths, err);
}

rks_status rks_settle_waits(rks_work *work, rks_error *err)
{
    struct settler *settlers = calloc(work->workers, sizeof *settlers);
    if (!settlers) return rks_fail_memory(err);
    rks_status st = settle_all(work, settlers, err);
    for (struct settler *s = settlers; s < settlers + work->workers; s++) {
        rks_spreader_release(&s->by_path);
        free(s->path_kinds);
        free(s->map);
    }
    free(settlers);
    return st;
}

static bool calls_kind(const rks_study *study, uint32_t region, rks_wait_kind kind)
{
    static const rks_role roles[RKS_WAIT_KINDS] = {
        [RKS_WAIT_BARRIER] = RKS_ROLE_MPI_BARRIER,
        [RKS_WAIT_NXN] = RKS_ROLE_MPI_ALL_TO_ALL,
        [RKS_WAIT_EARLY_REDUCE] = RKS_ROLE_MPI_ALL_TO_ONE,
        [RKS_WAIT_LATE_BROADCAST] = RKS_ROLE_MPI_ONE_TO_ALL,
        [RKS_WAIT_EARLY_SCAN] = RKS_ROLE_MPI_SCAN,
    };
    uint8_t traits = rks_region_traits(study->defs, region);
    if (kind == RKS_WAIT_OMP_BARRIER) return traits & RKS_TRAIT_TEAM_BARRIER;
    if (study->defs->rank_count < 2) return false;
    if (kind <= RKS_WAIT_LATE_RECEIVER) return traits & RKS_WAITS_TO_RECEIVE;
    const rks_region *called = &study->defs->regions[region];
    return roles[kind] && called->role == roles[kind] && !called->is_nonblocking;
}

/* A kind is unknown if calls that could have it were made, but left no records. */
void rks_mark_unknown_waits(rks_study *study)
{
    const rks_match_totals *matching = &study->matching;
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_FINALIZE; kind++) {
        bool of_messages = kind <= RKS_WAIT_LATE_RECEIVER;
        study->unknown[kind] = of_messages && matching->blind_ranks;
        if (of_messages ? matching->matched + matching->unmatched_receives + matching->cancelled
                        : study->totals.recorded[kind])
            continue;
        for (uint32_t region = 0; region < study->defs->region_count; region++)
            if (study->profile.regions[region].calls && calls_kind(study, region, kind))
                study->unknown[kind] = true;
    }
}
