/* Follows the costliest delays forward in time, from long wait to long wait. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <math.h>
#include <stdlib.h>

/* A delay is followed if it explains this much of the waiting. */
static const double LEAST_SHARE = 0.005;
/* A wave has died out when its waits are shorter than this part of the delay. */
static const double LEAST_STRENGTH = 0.25;

enum { LEAST_HOPS_TO_FIT = 3 };

/* The latest wait through which a wave passed a location. */
struct crest {
    uint32_t wave; /* plus 1 */
    uint32_t hops;
    uint64_t distance; /* in ranks, along the chain */
    uint64_t number;
    uint64_t length;
    bool direct; /* only point-to-point waits lie between it and the delay */
};

/* Least squares of distance against time, by Welford's updates. */
struct fit {
    double count, mean_time, mean_distance, mean_hops;
    double time_time, time_distance, time_hops;
};

struct follower {
    rks_study *study;
    size_t count; /* of delays followed */
    struct crest *crests;
    uint32_t *reached; /* per rank, a bit for each wave */
    struct fit fits[RKS_FOLLOWED_DELAYS];
};

static void add_point(struct fit *fit, double time, const struct crest *crest)
{
    double step = time - fit->mean_time;
    fit->count++;
    fit->mean_time += step / fit->count;
    fit->mean_distance += ((double)crest->distance - fit->mean_distance) / fit->count;
    fit->mean_hops += (crest->hops - fit->mean_hops) / fit->count;
    fit->time_time += step * (time - fit->mean_time);
    fit->time_distance += step * ((double)crest->distance - fit->mean_distance);
    fit->time_hops += step * (crest->hops - fit->mean_hops);
}

/* What the wait mostly goes back to: one of the delays, or a wave that passed the causer. */
static struct crest origin_of(const struct follower *f, const rks_traced_wait *wait, uint64_t end)
{
    uint32_t causer = (uint32_t)wait->causer;
    const struct crest *passing = &f->crests[causer];
    if (passing->wave && passing->number >= wait->inherit_first && passing->length >= wait->by_work)
        return *passing;
    for (uint32_t wave = 0; wait->suspect && wave < f->count; wave++) {
        const rks_delay *delay = &f->study->delays[wave];
        if (delay->location == causer && delay->begin == end - wait->suspect)
            return (struct crest){.wave = wave + 1, .direct = true};
    }
    return (struct crest){0};
}

static void follow_wait(struct follower *f, const rks_traced_wait *wait)
{
    const rks_defs *defs = f->study->defs;
    uint64_t end = wait->age + f->study->run_begin;
    uint64_t length = wait->length;
    rks_wait_kind kind = (rks_wait_kind)wait->kind;
    struct crest crest = origin_of(f, wait, end);
    if (!crest.wave) return;
    rks_delay *delay = &f->study->delays[crest.wave - 1];
    if ((double)length < LEAST_STRENGTH * delay->lateness) return;

    uint32_t waiter = (uint32_t)wait->waiter;
    uint32_t rank = defs->locations[waiter].rank;
    uint32_t from = defs->locations[wait->causer].rank;
    uint32_t apart = rank > from ? rank - from : from - rank;
    crest.hops += apart > 0;
    crest.distance += RKS_MIN(apart, defs->rank_count - apart);
    crest.direct &= !apart || rks_wait_states[kind].point_to_point;
    crest.number = wait->number;
    crest.length = length;
    f->crests[waiter] = crest;

    uint32_t bit = 1U << (crest.wave - 1);
    if (rks_wait_states[kind].account != RKS_WAITING ||
        !rks_charged(f->study, waiter, kind, end, length))
        return;
    delay->wave.end = end;
    if (f->reached[rank] & bit) return;
    f->reached[rank] |= bit;
    delay->wave.ranks++;
    delay->wave.collective |= !crest.direct;
    if (!crest.direct || !apart) return;
    delay->wave.hops = RKS_MAX(delay->wave.hops, crest.hops);
    add_point(&f->fits[crest.wave - 1], (double)(end - length) - (double)delay->begin, &crest);
}

/* Puts the long waits in forward order: their age becomes the time since the start. */
static rks_status turn_around(rks_work *work, const struct follower *f, rks_shuffle *forward,
                              rks_error *err)
{
    const rks_study *study = work->study;
    double shortest = INFINITY;
    uint64_t earliest = study->run_end;
    for (const rks_delay *delay = study->delays; delay < study->delays + f->count; delay++) {
        shortest = fmin(shortest, LEAST_STRENGTH * delay->lateness);
        earliest = RKS_MIN(earliest, delay->begin);
    }
    uint32_t last_bucket = rks_time_bucket(study, study->run_end - earliest);
    for (size_t part = 0; f->count && part < rks_shuffle_parts(work->waits) &&
                          rks_shuffle_part_start(work->waits, part) <= last_bucket;
         part++) {
        rks_shuffled *wait = rks_shuffle_read(work->waits, 0, part);
        for (; wait->bucket != RKS_SHUFFLE_END; rks_shuffle_next(wait)) {
            rks_traced_wait turned = *RKS_RECORD(rks_traced_wait, wait);
            if ((double)turned.length < shortest) continue;
            turned.age = study->run_end - study->run_begin - turned.age;
            RKS_PUT(forward, 0, rks_time_bucket(study, turned.age), &turned);
        }
        RKS_TRY(rks_shuffle_check(wait, err));
    }
    return rks_shuffle_seal(forward, err);
}

static rks_status follow_all(struct follower *f, rks_shuffle *forward, rks_error *err)
{
    for (size_t part = 0; part < rks_shuffle_parts(forward); part++) {
        rks_shuffled *wait = rks_shuffle_read(forward, 0, part);
        for (; wait->bucket != RKS_SHUFFLE_END; rks_shuffle_next(wait))
            follow_wait(f, RKS_RECORD(rks_traced_wait, wait));
        RKS_TRY(rks_shuffle_check(wait, err));
    }
    for (size_t index = 0; index < f->count; index++) {
        rks_wave *wave = &f->study->delays[index].wave;
        const struct fit *fit = &f->fits[index];
        if (wave->hops < LEAST_HOPS_TO_FIT || fit->time_distance <= 0 || fit->time_hops <= 0)
            continue;
        wave->ranks_per_tick = fit->time_distance / fit->time_time;
        wave->hops_per_tick = fit->time_hops / fit->time_time;
    }
    return RKS_OK;
}

rks_status rks_follow_waves(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    struct follower f = {.study = study};
    while (f.count < RKS_MIN(study->delay_count, RKS_FOLLOWED_DELAYS) &&
           study->delays[f.count].cost >= LEAST_SHARE * (double)study->waiting)
        f.count++;
    f.crests = calloc((size_t)work->defs->location_count + 1, sizeof *f.crests);
    f.reached = calloc((size_t)work->defs->rank_count + 1, sizeof *f.reached);
    rks_shuffle *forward = NULL;
    rks_status st = f.crests && f.reached ? RKS_OK : rks_fail_memory(err);
    if (st == RKS_OK)
        st =
            rks_shuffle_open_gathered(work->ctx, RKS_TIME_BUCKETS, work->memory / 4, &forward, err);
    if (st == RKS_OK) st = turn_around(work, &f, forward, err);
    if (st == RKS_OK) st = follow_all(&f, forward, err);
    rks_shuffle_close(forward);
    rks_drop_shuffle(&work->waits);
    free(f.crests);
    free(f.reached);
    return st;
}
