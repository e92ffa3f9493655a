/* Merges what is one cause in several functions, so that it is told once with all its cost. */
#include "analysis/trace/diagnosis.h"
#include <math.h>
#include <stdlib.h>

/* From here on, two functions are slow on the same ranks. */
static const double SAME_RANKS_CORRELATION = 0.9;

bool rks_is_of_one_rank(const rks_diagnosis *diagnosis)
{
    return diagnosis->pattern == RKS_PATTERN_SLOW_RANK ||
           diagnosis->pattern == RKS_PATTERN_MASTER || diagnosis->pattern == RKS_PATTERN_DELAY ||
           (diagnosis->pattern == RKS_PATTERN_IO && diagnosis->rank_share > 0.9);
}

static double correlation(const rks_study *study, const rks_cause *a, const rks_cause *b)
{
    double count = study->defs->rank_count;
    double sum_a = 0, sum_b = 0, aa = 0, ab = 0, bb = 0;
    for (uint32_t rank = 0; rank < study->defs->rank_count; rank++) {
        sum_a += a->ranks[rank].time;
        sum_b += b->ranks[rank].time;
    }
    for (uint32_t rank = 0; rank < study->defs->rank_count; rank++) {
        double x = a->ranks[rank].time - sum_a / count;
        double y = b->ranks[rank].time - sum_b / count;
        aa += x * x;
        ab += x * y;
        bb += y * y;
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : 0;
}

static bool lies_in(const rks_call_path *paths, uint32_t path, uint32_t outer)
{
    while (paths[path].depth > paths[outer].depth)
        path = paths[path].parent;
    return path == outer;
}

/* A function of one rank that spends a good part of its time in file calls is its I/O, though most
 * may go to formatting. If the rest lies in the language's library, a small part is enough: turning
 * a number into text takes some tens of times as long as writing that text. */
static bool is_io_of(const rks_study *study, const rks_diagnosis *major, const rks_diagnosis *minor)
{
    if (minor->pattern != RKS_PATTERN_IO || major->path != minor->path ||
        major->rank != minor->rank || major->times.runners > 1 ||
        (major->pattern != RKS_PATTERN_MASTER && major->pattern != RKS_PATTERN_SLOW_RANK))
        return false;
    const rks_region *leaf =
        rks_region_at(study->defs, study->profile.tree.paths.items[major->cause->leaf].region);
    bool formats = leaf->otf2_role == OTF2_REGION_ROLE_WRAPPER && leaf->role == RKS_ROLE_RUNTIME;
    return minor->cost >= major->cost / (formats ? 50 : 4);
}

/* Whether `minor` is the cause of `major`, seen in another function or in another way. */
static bool is_same_cause(const rks_study *study, const rks_diagnosis *major,
                          const rks_diagnosis *minor)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    bool same_rank = major->rank == minor->rank;
    /* A delay can cost each thread no more than its length. The rest comes from the chain. */
    if (minor->pattern == RKS_PATTERN_DELAY && major->pattern == RKS_PATTERN_CHAIN)
        return minor->cost > 1.5 * minor->worst->lateness * study->scope.location_count;
    if (minor->pattern == RKS_PATTERN_DELAY)
        return major->pattern == RKS_PATTERN_IO && major->path == minor->path;
    /* A rank that has fallen behind is late with work that takes it no longer than the others. */
    if ((minor->pattern == RKS_PATTERN_CHAIN || minor->pattern == RKS_PATTERN_CHANGING) &&
        rks_is_of_one_rank(major) && same_rank && minor->rank_share > 0.8)
        return true;
    /* What a function computes while it writes is part of its output. */
    if (major->pattern == RKS_PATTERN_IO && major->path == minor->path) return true;
    if (is_io_of(study, major, minor)) return true;
    /* A function that only one rank runs leaves that rank's threads idle too, and may write. */
    if (rks_is_of_one_rank(major) && same_rank && major->path == minor->path &&
        major->times.runners == 1 &&
        (minor->pattern == RKS_PATTERN_IDLE_THREADS || minor->pattern == RKS_PATTERN_IO))
        return true;
    if (major->pattern != minor->pattern) return false;
    bool same_region = paths[major->path].region == paths[minor->path].region;
    bool nested =
        lies_in(paths, major->path, minor->path) || lies_in(paths, minor->path, major->path);
    switch (major->pattern) {
    case RKS_PATTERN_SLOW_RANK:
    case RKS_PATTERN_MASTER: return same_rank;
    case RKS_PATTERN_SLOW_RANKS:
        return correlation(study, major->cause, minor->cause) >= SAME_RANKS_CORRELATION;
    case RKS_PATTERN_CHAIN:
    case RKS_PATTERN_LOCK:
    case RKS_PATTERN_UNEVEN_THREADS:
        return same_region || nested || paths[major->path].parent == paths[minor->path].parent;
    default: return same_region;
    }
}

static void absorb(const rks_study *study, rks_diagnosis *major, const rks_diagnosis *minor)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    if (is_io_of(study, major, minor)) {
        major->pattern = RKS_PATTERN_IO;
        major->preparing = major->times.most;
        major->cause = minor->cause;
        major->times = minor->times;
    }
    major->cost += minor->cost;
    uint32_t region = paths[minor->path].region;
    if (paths[major->path].region == region) return;
    size_t at = 0;
    while (at < major->companion_count && paths[major->companions[at].path].region != region)
        at++;
    if (at == RKS_NAMED_COMPANIONS) return;
    if (at == major->companion_count)
        major->companions[major->companion_count++].path = minor->path;
    major->companions[at].cost += minor->cost;
}

static int costliest_first(const void *a, const void *b)
{
    const rks_diagnosis *x = a;
    const rks_diagnosis *y = b;
    if (x->cost != y->cost) return x->cost > y->cost ? -1 : 1;
    if (x->path != y->path) return x->path < y->path ? -1 : 1;
    if (x->pattern != y->pattern) return x->pattern < y->pattern ? -1 : 1;
    return (x->worst > y->worst) - (x->worst < y->worst);
}

void rks_diagnoses_sort(rks_diagnoses *found)
{
    qsort(found->items, found->count, sizeof *found->items, costliest_first);
}

void rks_diagnoses_merge(const rks_study *study, rks_diagnoses *found)
{
    rks_diagnoses_sort(found);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        size_t major = 0;
        while (major < kept && !is_same_cause(study, &found->items[major], &found->items[i]))
            major++;
        if (major < kept)
            absorb(study, &found->items[major], &found->items[i]);
        else
            found->items[kept++] = found->items[i];
    }
    found->count = kept;
}
