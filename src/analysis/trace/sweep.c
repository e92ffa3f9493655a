/* The one serial step: all waits, latest first. Each hands its cost to its causer's excess and to
 * the causer's own waits, and the critical path jumps along them. */
#include "analysis/trace/steps.h"
#include "base/cursor.h"
#include "base/team.h"
#include <stdlib.h>

/* Later waits claim a factor of each of a range of a location's waits. The sweep meets those in
 * descending order, so it only needs the sum of the claims and where each one ends. */
struct claims {
    double factor;
    uint64_t count;
};

struct track {
    struct claims open;
    uint64_t swept_number; /* of the wait that was swept last, plus 1; 0 before the first */
    uint64_t swept_length;
    uint32_t tied;       /* its wait among those in hand, plus 1 */
    uint32_t dependants; /* waits in hand that it caused and that are not swept yet */
};

struct swept_wait {
    uint64_t words[RKS_WAIT_WORDS];
};

struct sweeper {
    rks_work *work;
    rks_study *study;
    struct track *tracks;
    rks_map ending; /* by location and number of a wait: the claims that end with it */
    RKS_ARRAY(struct claims) slots;
    RKS_ARRAY(uint32_t) free_slots;
    RKS_ARRAY(struct swept_wait) tied; /* the waits that end at one moment */
    uint32_t path_location;
    uint64_t path_time;
};

static uint64_t claim_key(uint64_t location, uint64_t number)
{
    return location << 32 | (uint32_t)number;
}

static bool add_claim(struct sweeper *s, uint32_t location, uint64_t first, double factor)
{
    uint32_t slot = rks_map_get(&s->ending, claim_key(location, first));
    if (slot == RKS_NONE) {
        if (!s->free_slots.count && !(rks_array_push(&s->slots, (struct claims){0}) &&
                                      rks_array_push(&s->free_slots, (uint32_t)s->slots.count - 1)))
            return false;
        slot = s->free_slots.items[--s->free_slots.count];
        s->slots.items[slot] = (struct claims){0};
        if (!rks_map_put(&s->ending, claim_key(location, first), slot)) return false;
    }
    s->slots.items[slot].factor += factor;
    s->slots.items[slot].count++;
    s->tracks[location].open.factor += factor;
    s->tracks[location].open.count++;
    return true;
}

static bool end_claims(struct sweeper *s, uint32_t location, uint64_t number)
{
    struct claims *open = &s->tracks[location].open;
    uint32_t slot = open->count ? rks_map_get(&s->ending, claim_key(location, number)) : RKS_NONE;
    if (slot == RKS_NONE) return true;
    rks_map_remove(&s->ending, claim_key(location, number));
    open->count -= s->slots.items[slot].count;
    open->factor = open->count ? RKS_MAX(open->factor - s->slots.items[slot].factor, 0) : 0;
    return rks_array_push(&s->free_slots, slot);
}

static void extend_path(struct sweeper *s, uint64_t begin)
{
    const uint64_t piece[RKS_SHUFFLE_KEY] = {begin, s->path_time - begin};
    if (s->path_time > begin)
        rks_shuffle_put(s->work->critical, 0, s->path_location, piece, RKS_SHUFFLE_KEY);
    s->path_time = begin;
}

static bool pass_on(struct sweeper *s, const uint64_t *wait, double factor)
{
    uint32_t causer = (uint32_t)wait[RKS_WAIT_CAUSER];
    const struct track *track = &s->tracks[causer];
    uint64_t first = wait[RKS_WAIT_INHERIT_FIRST];
    uint64_t count = wait[RKS_WAIT_INHERIT_COUNT];
    if (count && track->swept_number == first + count) {
        /* Waits that cause each other, which only wrong clocks can show. */
        s->study->unexplained += factor * (double)track->swept_length;
        count--;
    }
    return !count || add_claim(s, causer, first, factor);
}

static bool sweep_wait(struct sweeper *s, const uint64_t *wait)
{
    rks_study *study = s->study;
    uint32_t waiter = (uint32_t)wait[RKS_WAIT_WAITER];
    uint32_t causer = (uint32_t)wait[RKS_WAIT_CAUSER];
    uint64_t end = study->run_end - wait[RKS_WAIT_AGE];
    uint64_t ticks = wait[RKS_WAIT_LENGTH];
    if (waiter == s->path_location) {
        extend_path(s, end);
        s->path_location = causer;
    }

    struct track *track = &s->tracks[waiter];
    double own = (double)rks_charged(study, waiter, wait[RKS_WAIT_KIND], end, ticks);
    double passed = track->open.factor * (double)ticks;
    track->swept_number = wait[RKS_WAIT_NUMBER] + 1;
    track->swept_length = ticks;
    if (!end_claims(s, waiter, wait[RKS_WAIT_NUMBER])) return false;

    uint64_t reasons = wait[RKS_WAIT_EXCESS] + wait[RKS_WAIT_INHERITED];
    if (!reasons || own + passed == 0) {
        study->unexplained += own + passed;
        return true;
    }
    double short_term = own / (double)RKS_MAX(reasons, ticks);
    double long_term = passed / (double)reasons;
    if (reasons < ticks) study->unexplained += short_term * (double)(ticks - reasons);
    const uint64_t verdict[RKS_VERDICT_WORDS] = {end, waiter, 0, rks_bits_of_double(short_term),
                                                 rks_bits_of_double(long_term)};
    if (wait[RKS_WAIT_EXCESS])
        rks_shuffle_put(s->work->verdicts, 0, causer, verdict, RKS_VERDICT_WORDS);
    return pass_on(s, wait, short_term + long_term);
}

/* Sweeps a location's wait in hand, and then those of its causers that nothing else depends on. */
static bool sweep_chain(struct sweeper *s, struct track *track)
{
    do {
        const uint64_t *wait = s->tied.items[track->tied - 1].words;
        track->tied = 0;
        if (!sweep_wait(s, wait)) return false;
        track = &s->tracks[wait[RKS_WAIT_CAUSER]];
    } while (--track->dependants == 0 && track->tied);
    return true;
}

/* With instant messages a wait can end at the same moment as the one that it caused. */
static bool sweep_tied(struct sweeper *s)
{
    for (uint32_t i = 0; i < s->tied.count; i++) {
        s->tracks[s->tied.items[i].words[RKS_WAIT_WAITER]].tied = i + 1;
        s->tracks[s->tied.items[i].words[RKS_WAIT_CAUSER]].dependants++;
    }
    for (int cycles = 0; cycles <= 1; cycles++) {
        for (size_t i = 0; i < s->tied.count; i++) {
            struct track *track = &s->tracks[s->tied.items[i].words[RKS_WAIT_WAITER]];
            if (track->tied && (cycles || !track->dependants) && !sweep_chain(s, track))
                return false;
        }
    }
    s->tied.count = 0;
    return true;
}

static rks_status sweep_part(struct sweeper *s, size_t part, rks_error *err)
{
    rks_shuffled *record = rks_shuffle_read(s->work->waits, 0, part);
    while (record->bucket != RKS_SHUFFLE_END) {
        uint64_t age = record->words[RKS_WAIT_AGE];
        if (!rks_array_reserve(&s->tied, 1)) return rks_fail_memory(err);
        memcpy(&s->tied.items[s->tied.count++], record->words, sizeof(struct swept_wait));
        rks_shuffle_next(record);
        if ((record->bucket == RKS_SHUFFLE_END || record->words[RKS_WAIT_AGE] != age) &&
            !sweep_tied(s))
            return rks_fail_memory(err);
    }
    return rks_shuffle_check(record, err);
}

/* Without MPI_Finalize, the main thread that ends last. */
static uint32_t last_location(const rks_study *study)
{
    if (study->last_to_finalize != RKS_NONE) return study->last_to_finalize;
    uint32_t last = study->defs->ranks[0].locations[0];
    for (uint32_t rank = 1; rank < study->defs->rank_count; rank++) {
        uint32_t location = study->defs->ranks[rank].locations[0];
        if (study->locations[location].last > study->locations[last].last) last = location;
    }
    return last;
}

static rks_status sweep_all(rks_work *work, rks_error *err)
{
    struct sweeper s = {.work = work,
                        .study = work->study,
                        .tracks = calloc(work->defs->location_count, sizeof *s.tracks),
                        .path_location = last_location(work->study),
                        .path_time = work->study->run_end};
    rks_status st = s.tracks ? RKS_OK : rks_fail_memory(err);
    for (size_t part = 0; st == RKS_OK && part < rks_shuffle_parts(work->waits); part++)
        st = sweep_part(&s, part, err);
    extend_path(&s, work->study->run_begin);
    free(s.tracks);
    free(s.slots.items);
    free(s.free_slots.items);
    free(s.tied.items);
    rks_map_release(&s.ending);
    return st;
}

rks_status rks_sweep(rks_work *work, rks_error *err)
{
    RKS_TRY(rks_shuffle_seal(work->waits, err));
    RKS_TRY(rks_shuffle_seal(work->excesses, err));
    RKS_TRY(rks_open_by_location(work, 6, &work->verdicts, err));
    RKS_TRY(rks_open_by_location(work, 16, &work->critical, err));
    if (rks_team_rank(work->ctx) == 0 && work->defs->location_count) RKS_TRY(sweep_all(work, err));
    RKS_TRY(rks_shuffle_seal(work->verdicts, err));
    return rks_shuffle_seal(work->critical, err);
}
