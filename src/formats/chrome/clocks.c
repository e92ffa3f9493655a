/* Each host stamps its events with its own wall clock. The collectives show how far they differ.
 *
 * The kernels of one NCCL collective end within microseconds of each other, so the median of how
 * much earlier a rank's end is its offset. Gloo's ends scatter by milliseconds, so there a rank
 * moves only if it would otherwise leave a collective before another has entered.
 *
 * The lowest rank stays. Those that meet it are set by it, then those that meet these, and so on.
 */
#include "formats/chrome/meetings.h"

#include <stdlib.h>

enum {
    LEAST_SAMPLES = 3,
    LEAST_OFFSET = 20000, /* nanoseconds: ends on one clock differ by less */
    MOST_ROUNDS = 32,
};

/* What one collective says of the shift that a rank needs. */
typedef struct sample {
    uint32_t rank;
    bool is_sharp; /* from NCCL */
    int64_t likely;
    int64_t least;
    int64_t most;
} sample;

typedef struct aligner {
    rks_chrome_meetings *meetings;
    bool *is_set; /* by rank */
    RKS_ARRAY(sample) samples;
} aligner;

static bool take_samples(aligner *a, const rks_chrome_meeting *meeting)
{
    const rks_chrome_meetings *all = a->meetings;
    const rks_chrome_part *parts = all->parts.items + meeting->first;
    const rks_chrome_part *known = NULL;
    for (uint32_t at = meeting->count; at-- > 0;)
        if (a->is_set[parts[at].rank]) known = &parts[at];
    if (!known || !rks_chrome_couples(known->operation->op)) return true;
    int64_t begin = rks_chrome_common_time(all, known, rks_chrome_arrival(known->operation));
    int64_t end = rks_chrome_common_time(all, known, known->operation->end);
    for (const rks_chrome_part *part = parts; part < parts + meeting->count; part++) {
        if (a->is_set[part->rank]) continue;
        int64_t own_begin = rks_chrome_common_time(all, part, rks_chrome_arrival(part->operation));
        int64_t own_end = rks_chrome_common_time(all, part, part->operation->end);
        sample taken = {part->rank, part->operation->mark == RKS_MARK_NCCL_KERNEL, end - own_end,
                        begin - own_end, end - own_begin};
        if (!rks_array_push(&a->samples, taken)) return false;
    }
    return true;
}

static int by_rank_and_shift(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    RKS_RETURN_ORDER(a->rank, b->rank);
    RKS_RETURN_ORDER(b->is_sharp, a->is_sharp);
    RKS_RETURN_ORDER(a->likely, b->likely);
    return 0;
}

static int64_t shift_from(const sample *samples, size_t count)
{
    size_t sharp = 0;
    int64_t least = INT64_MIN, most = INT64_MAX;
    for (size_t at = 0; at < count; at++) {
        sharp += samples[at].is_sharp;
        least = RKS_MAX(least, samples[at].least);
        most = RKS_MIN(most, samples[at].most);
    }
    if (sharp >= LEAST_SAMPLES) {
        int64_t median = samples[sharp / 2].likely;
        int64_t spread = samples[sharp * 3 / 4].likely - samples[sharp / 4].likely;
        if (llabs(median) > LEAST_OFFSET && llabs(median) / 2 > spread) return median;
    }
    if (count < LEAST_SAMPLES || least > most || (least <= 0 && most >= 0)) return 0;
    return RKS_MIN(RKS_MAX(samples[count / 2].likely, least), most);
}

static void set_sampled_ranks(aligner *a)
{
    sample *samples = a->samples.items;
    if (!a->samples.count) return;
    qsort(samples, a->samples.count, sizeof *samples, by_rank_and_shift);
    for (size_t first = 0, end = 0; first < a->samples.count; first = end) {
        while (end < a->samples.count && samples[end].rank == samples[first].rank)
            end++;
        a->meetings->shifts[samples[first].rank] = shift_from(samples + first, end - first);
        a->is_set[samples[first].rank] = true;
    }
}

/* Lets the lowest rank of a meeting stay if no other is set. False if there is no such meeting. */
static bool choose_reference(aligner *a)
{
    const rks_chrome_meetings *meetings = a->meetings;
    for (size_t at = 0; at < meetings->all.count; at++) {
        const rks_chrome_part *part = &meetings->parts.items[meetings->all.items[at].first];
        if (meetings->all.items[at].count > 1 && rks_chrome_couples(part->operation->op) &&
            !a->is_set[part->rank])
            return a->is_set[part->rank] = true;
    }
    return false;
}

rks_status rks_chrome_estimate_shifts(rks_chrome_meetings *meetings, rks_error *err)
{
    aligner a = {meetings, calloc(meetings->run->rank_count, sizeof *a.is_set)};
    bool fine = a.is_set != NULL;
    for (int round = 0; fine && round < MOST_ROUNDS; round++) {
        if (!a.samples.count && !choose_reference(&a)) break;
        a.samples.count = 0;
        for (size_t at = 0; fine && at < meetings->all.count; at++)
            fine = take_samples(&a, &meetings->all.items[at]);
        if (fine && a.samples.count) set_sampled_ranks(&a);
    }
    free(a.is_set);
    free(a.samples.items);
    return fine ? RKS_OK : rks_fail_memory(err);
}
