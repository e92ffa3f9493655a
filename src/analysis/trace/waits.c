/* Decides what each call waited for, and sums the waits.
 *
 * A call can have several reasons to wait, as MPI_Waitall has one for each request. Of each kind
 * the longest counts. The kind with precedence gets its time first, and the next only what it
 * lasts longer. What is left of a call whose waiting cannot be told is unknown. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <stdlib.h>

enum { REMEMBERED_LATE_SENDERS = 100, OVERTAKEN_PRECEDENCE = 0, UNTOLD_PRECEDENCE = 255 };

void rks_add_wait(rks_work *work, unsigned worker, const rks_found_wait *wait)
{
    if (wait->end <= wait->begin && !(wait->flags & RKS_OVERTAKEN)) return;
    uint64_t precedence = wait->flags & RKS_UNTOLD ? UNTOLD_PRECEDENCE
                          : wait->flags & RKS_OVERTAKEN
                              ? OVERTAKEN_PRECEDENCE
                              : rks_wait_states[wait->kind].precedence + 1U;
    const rks_candidate candidate = {.begin = wait->begin,
                                     .precedence = precedence,
                                     .causer =
                                         (uint32_t)(rks_stand_in(work->study, wait->causer) + 1),
                                     .length = wait->end - wait->begin,
                                     .kind = wait->kind,
                                     .flags = wait->flags,
                                     .since = rks_fold_difference(wait->since, wait->begin)};
    RKS_PUT(work->candidates, worker, rks_stand_in(work->study, wait->location), &candidate);
}

struct late_sender {
    uint64_t sent;
    uint64_t latest_sent; /* of this one and all before it */
    uint64_t end;
    uint64_t charged; /* 0 once it counts as wrong order */
    bool avoidable;
};

struct settler {
    rks_work *work;
    unsigned worker;
    rks_totals *totals;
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
        uint64_t ticks = RKS_MIN(end - begin, times->first + (cell + 1) * times->step - begin);
        s->map[row * times->cells + cell] += ticks;
        begin += ticks;
    }
}

static void book(struct settler *s, const rks_found_wait *wait, uint64_t charged)
{
    struct rks_wait_sums *sums = &s->totals->waits[wait->kind];
    if (wait->flags & RKS_UNTOLD) {
        sums->unknown += charged;
        return;
    }
    sums->ticks += charged;
    sums->count++;
    if (wait->flags & RKS_INFERRED) sums->inferred += charged;
    if (rks_wait_states[wait->kind].account != RKS_WAITING) return;
    /* The last states of the ranks explain a wait that never ended. */
    if (wait->causer == RKS_NONE && wait->kind != RKS_WAIT_UNENDED) sums->without_causer += charged;
    add_to_map(s, wait->begin, wait->end);
}

static void remember_late_sender(struct settler *s, const rks_found_wait *wait, uint64_t charged)
{
    uint64_t latest = wait->since;
    if (s->late_senders)
        latest =
            RKS_MAX(latest, s->recent[(s->late_senders - 1) % REMEMBERED_LATE_SENDERS].latest_sent);
    s->recent[s->late_senders++ % REMEMBERED_LATE_SENDERS] = (struct late_sender){
        wait->since, latest, wait->end, charged, !(wait->flags & RKS_ANY_ORDER)};
}

/* An older message is received only now, so earlier waits for younger ones were out of order.
 * Taking it first would have filled such a wait with the work on it, which is taken to be as long
 * as the work that followed the wait. */
static void find_wrong_order(struct settler *s, const rks_found_wait *older)
{
    for (size_t age = 1; age <= RKS_MIN(s->late_senders, REMEMBERED_LATE_SENDERS); age++) {
        struct late_sender *earlier = &s->recent[(s->late_senders - age) % REMEMBERED_LATE_SENDERS];
        if (earlier->latest_sent <= older->since) break;
        if (earlier->sent <= older->since) continue;
        s->totals->wrong_order += earlier->charged;
        if (earlier->avoidable && !(older->flags & RKS_NEXT_STEP) && age == 1 &&
            older->begin > earlier->end)
            s->totals->avoidable_order += RKS_MIN(earlier->charged, older->begin - earlier->end);
        earlier->charged = 0;
    }
}

static void put_contacts(struct settler *s, const rks_found_wait *wait)
{
    rks_shuffle *contacts = s->work->contacts;
    rks_contact contact = {wait->begin, RKS_CONTACT_WAITED, (uint32_t)(wait->causer + 1),
                           wait->kind,  wait->flags,        wait->end - wait->begin};
    RKS_PUT(contacts, s->worker, s->location, &contact);
    if (wait->causer == RKS_NONE) return;
    contact.time = wait->end;
    contact.role = RKS_CONTACT_CAUSED;
    contact.peer = s->location + 1;
    RKS_PUT(contacts, s->worker, wait->causer, &contact);
    if (rks_wait_states[wait->kind].one_sided)
        RKS_PUT(contacts, s->worker, wait->causer,
                (&(rks_contact){wait->since, RKS_CONTACT_OPENS, s->location + 1}));
}

static void settle(struct settler *s, rks_found_wait *wait)
{
    wait->begin = RKS_MAX(wait->begin, s->settled_until);
    if (wait->end <= wait->begin) return;
    s->settled_until = wait->end;
    uint64_t charged =
        rks_charged(s->work->study, s->location, wait->kind, wait->end, wait->end - wait->begin);
    if (charged) book(s, wait, charged);
    if (wait->kind == RKS_WAIT_LATE_SENDER && wait->causer != RKS_NONE)
        remember_late_sender(s, wait, charged);
    put_contacts(s, wait);
}

static rks_found_wait read_candidate(const rks_shuffled *record)
{
    const rks_candidate *candidate = RKS_RECORD(rks_candidate, record);
    return (rks_found_wait){.location = record->bucket,
                            .kind = (rks_wait_kind)candidate->kind,
                            .begin = candidate->begin,
                            .end = candidate->begin + candidate->length,
                            .causer = (uint32_t)(candidate->causer - 1),
                            .flags = (unsigned)candidate->flags,
                            .since = rks_unfold_difference(candidate->since, candidate->begin)};
}

/* Candidates that differ only in what is not sorted by come in any order. */
static bool is_better(const rks_found_wait *wait, const rks_found_wait *best)
{
    if (wait->end != best->end) return wait->end > best->end;
    if (wait->causer != best->causer) return false;
    if (wait->since != best->since) return wait->since > best->since;
    return wait->kind != best->kind ? wait->kind < best->kind : wait->flags < best->flags;
}

/* Takes the candidates of one call that have the same precedence. */
static void settle_reason(struct settler *s, rks_shuffled *record)
{
    const rks_candidate *next = RKS_RECORD(rks_candidate, record);
    uint64_t precedence = next->precedence;
    rks_found_wait best = read_candidate(record);
    for (; record->bucket == s->location && next->begin == best.begin &&
           next->precedence == precedence;
         rks_shuffle_next(record)) {
        rks_found_wait wait = read_candidate(record);
        if (wait.flags & RKS_OVERTAKEN)
            find_wrong_order(s, &wait);
        else if (is_better(&wait, &best))
            best = wait;
    }
    settle(s, &best);
}

static rks_status settle_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    struct settler *s = (struct settler *)job + worker;
    rks_shuffled *record = rks_shuffle_read(s->work->candidates, worker, part);
    while (record->bucket != RKS_SHUFFLE_END) {
        s->location = record->bucket;
        s->settled_until = s->work->study->run_begin;
        s->late_senders = 0;
        while (record->bucket == s->location)
            settle_reason(s, record);
    }
    return rks_shuffle_check(record, err);
}

static rks_status settle_all(rks_work *work, struct settler *settlers, rks_error *err)
{
    rks_study *study = work->study;
    study->wait_map = calloc(map_cells(study), sizeof *study->wait_map);
    if (!study->wait_map) return rks_fail_memory(err);
    for (unsigned worker = 0; worker < work->workers; worker++) {
        struct settler *s = &settlers[worker];
        s->work = work;
        s->worker = worker;
        s->totals = &work->tallies[worker].totals;
        s->map = calloc(map_cells(study), sizeof *s->map);
        if (!s->map) return rks_fail_memory(err);
    }
    RKS_TRY(rks_shuffle_seal(work->candidates, err));
    RKS_TRY(rks_for_parts(work, work->candidates, settle_part, settlers, err));
    rks_drop_shuffle(&work->candidates);
    for (struct settler *s = settlers; s < settlers + work->workers; s++)
        rks_add_words(study->wait_map, s->map, map_cells(study));
    return rks_team_sum(work->ctx, study->wait_map, map_cells(study), err);
}

rks_status rks_settle_waits(rks_work *work, rks_error *err)
{
    struct settler *settlers = calloc(work->workers, sizeof *settlers);
    if (!settlers) return rks_fail_memory(err);
    rks_status st = settle_all(work, settlers, err);
    for (unsigned worker = 0; worker < work->workers; worker++)
        free(settlers[worker].map);
    free(settlers);
    return st;
}
