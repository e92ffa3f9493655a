/* Chooses the costliest causes, and finds each rank's time and cost in them. That is the evidence
 * by which the findings tell a slow rank from an imbalance or a chain. */
#include "analysis/trace/steps.h"
#include "base/team.h"
#include <stdlib.h>

/* A cause below this share of all costs is noise. */
static const double LEAST_SHARE = 0.001;

enum { NO_CAUSE = UINT8_MAX };

uint32_t rks_culprit_path(const rks_study *study, uint32_t path)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    const uint8_t *traits = study->profile.path_traits;
    uint8_t own = traits[path] & RKS_TRAIT_TRACER                ? RKS_TRAIT_TRACER
                  : study->profile.path_accounts[path] == RKS_IO ? 0
                                                                 : traits[path] & RKS_TRAIT_MPI;
    if (own) {
        while (traits[paths[path].parent] & own)
            path = paths[path].parent;
        return path;
    }
    for (uint32_t outer = path; outer != RKS_ROOT_PATH; outer = paths[outer].parent)
        if (rks_region_is_users(rks_region_at(study->defs, paths[outer].region)) &&
            !(traits[outer] & RKS_TRAIT_MPI))
            return outer;
    return path;
}

/* The outermost call of the path's own function among its callers, or RKS_NONE. */
static uint32_t recursion_of(const rks_call_path *paths, uint32_t path)
{
    uint32_t found = RKS_NONE;
    for (uint32_t outer = paths[path].parent; outer != RKS_ROOT_PATH; outer = paths[outer].parent)
        if (paths[outer].region == paths[path].region) found = outer;
    return found;
}

/* A function is one cause at every depth of a recursion. */
static bool fold_recursion(rks_study *study)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    size_t count = study->profile.tree.paths.count;
    uint32_t path = RKS_ROOT_PATH + 1;
    while (path < count && recursion_of(paths, path) == RKS_NONE)
        path++;
    if (path >= count || !study->path_costs.count) return true;
    uint32_t *folded = study->folded = calloc(count, sizeof *folded);
    rks_map firsts = {0};
    bool enough_memory = folded != NULL;
    for (path = RKS_ROOT_PATH + 1; enough_memory && path < count; path++) {
        uint32_t outer = recursion_of(paths, path);
        uint64_t key = (uint64_t)folded[paths[path].parent] << 32 | paths[path].region;
        folded[path] = outer != RKS_NONE ? folded[outer] : rks_map_get(&firsts, key);
        if (folded[path] == RKS_NONE)
            enough_memory = rks_map_put(&firsts, key, folded[path] = path);
    }
    rks_map_release(&firsts);
    return enough_memory;
}

static uint32_t path_of_cause(const rks_study *study, uint32_t path)
{
    uint32_t culprit = rks_culprit_path(study, path);
    return study->folded ? study->folded[culprit] : culprit;
}

static rks_account account_of_cause(const rks_study *study, uint32_t path)
{
    return study->profile.path_accounts[path] == RKS_IO
               ? RKS_IO
               : study->profile.path_accounts[rks_culprit_path(study, path)];
}

/* A function that is called in more places than there are causes counts under its costliest. */
const rks_cause *rks_cause_of(const rks_study *study, uint32_t path)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    uint32_t culprit = path_of_cause(study, path);
    rks_account account = account_of_cause(study, path);
    const rks_cause *same_region = NULL;
    for (const rks_cause *cause = study->causes; cause < study->causes + study->cause_count;
         cause++) {
        if (cause->account != account) continue;
        if (cause->path == culprit) return cause;
        if (!same_region && paths[cause->path].region == paths[culprit].region) same_region = cause;
    }
    return study->cause_count == RKS_MOST_CAUSES ? same_region : NULL;
}

struct candidate {
    uint32_t path;
    rks_account account;
    uint32_t leaf;
    uint64_t cost;
};

static int by_cause_then_cost(const void *a, const void *b)
{
    const struct candidate *x = a;
    const struct candidate *y = b;
    if (x->path != y->path) return x->path < y->path ? -1 : 1;
    if (x->account != y->account) return x->account < y->account ? -1 : 1;
    if (x->cost != y->cost) return x->cost > y->cost ? -1 : 1;
    return (x->leaf > y->leaf) - (x->leaf < y->leaf);
}

static int costliest_first(const void *a, const void *b)
{
    const struct candidate *x = a;
    const struct candidate *y = b;
    return x->cost == y->cost ? by_cause_then_cost(a, b) : x->cost > y->cost ? -1 : 1;
}

/* `list` has room for all paths with a cost. */
static bool choose_causes(rks_study *study, struct candidate *list)
{
    size_t count = study->path_costs.count;
    double all = 0;
    for (size_t i = 0; i < count; i++) {
        const rks_path_cost *cost = &study->path_costs.items[i];
        list[i] = (struct candidate){path_of_cause(study, cost->path),
                                     account_of_cause(study, cost->path), cost->path,
                                     cost->spread.total + cost->idle};
        all += (double)list[i].cost;
    }
    qsort(list, count, sizeof *list, by_cause_then_cost);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (merged && list[merged - 1].path == list[i].path &&
            list[merged - 1].account == list[i].account)
            list[merged - 1].cost += list[i].cost;
        else
            list[merged++] = list[i];
    }
    qsort(list, merged, sizeof *list, costliest_first);
    for (size_t i = 0; i < RKS_MIN(merged, RKS_MOST_CAUSES); i++) {
        if ((double)list[i].cost <= LEAST_SHARE * all) break;
        rks_cause *cause = &study->causes[study->cause_count++];
        *cause = (rks_cause){list[i].path, list[i].account, .leaf = list[i].leaf,
                             .ranks = calloc(study->defs->rank_count, sizeof *cause->ranks)};
        if (!cause->ranks) return false;
    }
    return true;
}

struct finder {
    rks_study *study;
    uint8_t *causes; /* per path, an index or NO_CAUSE */
    uint32_t location;
    double times[RKS_MOST_CAUSES]; /* of that location */
    double largest_excesses[2];    /* of the busiest ranks */
    /* A rank may start new threads for each step. These are the latest that ran together. */
    struct crew {
        uint32_t rank;
        uint64_t end;
        double earlier[RKS_MOST_CAUSES]; /* the time of those that had ended before */
        double longest[RKS_MOST_CAUSES];
    } crew;
};

static void join_crew(struct finder *f, uint32_t rank)
{
    const rks_location_sums *sums = &f->study->locations[f->location];
    struct crew *crew = &f->crew;
    if (rank != crew->rank) *crew = (struct crew){rank};
    for (size_t i = 0; i < f->study->cause_count; i++) {
        if (sums->first >= crew->end) {
            crew->earlier[i] += crew->longest[i];
            crew->longest[i] = 0;
        }
        crew->longest[i] = RKS_MAX(crew->longest[i], f->times[i]);
        f->times[i] += crew->earlier[i];
    }
    crew->end = RKS_MAX(crew->end, sums->last);
}

static bool is_helper(const rks_study *study, uint32_t location)
{
    const rks_location *where = &study->defs->locations[location];
    return where->thread && where->type == OTF2_LOCATION_TYPE_CPU_THREAD &&
           !study->locations[location].is_worker;
}

static void end_location(struct finder *f)
{
    rks_study *study = f->study;
    if (!study->cause_count) return;
    uint32_t rank = study->defs->locations[f->location].rank;
    if (is_helper(study, f->location)) join_crew(f, rank);
    for (size_t i = 0; i < study->cause_count; i++) {
        float *time = &study->causes[i].ranks[rank].time;
        *time = RKS_MAX(*time, (float)f->times[i]);
        f->times[i] = 0;
    }
}

static void weigh_for_busiest(struct finder *f, size_t place, uint32_t location, const rks_sum *sum)
{
    rks_study *study = f->study;
    uint32_t path = (uint32_t)sum->subject;
    if (location != study->defs->ranks[study->busiest[place].rank].locations[0] ||
        study->profile.path_accounts[path] != RKS_USEFUL)
        return;
    double excess = (double)sum->amount - (double)study->busy[path] / study->scope.rank_count;
    if (excess <= f->largest_excesses[place]) return;
    f->largest_excesses[place] = excess;
    study->busiest[place].path = rks_culprit_path(study, path);
}

static rks_status take_sum(void *user, uint32_t location, const rks_sum *sum, rks_error *err)
{
    (void)err;
    struct finder *f = user;
    rks_study *study = f->study;
    if (location != f->location) end_location(f);
    f->location = location;
    for (size_t place = 0; sum->measure == RKS_SUM_BUSY && place < RKS_COUNT(study->busiest);
         place++)
        weigh_for_busiest(f, place, location, sum);
    bool of_path = sum->measure == RKS_SUM_BUSY || sum->measure == RKS_SUM_COST ||
                   sum->measure == RKS_SUM_CRITICAL;
    if (!of_path || f->causes[sum->subject] == NO_CAUSE) return RKS_OK;

    rks_cause *cause = &study->causes[f->causes[sum->subject]];
    if (sum->measure == RKS_SUM_BUSY) f->times[cause - study->causes] += (double)sum->amount;
    if (sum->measure == RKS_SUM_BUSY) cause->time += (double)sum->amount;
    if (sum->measure == RKS_SUM_CRITICAL) cause->critical += (double)sum->amount;
    if (sum->measure != RKS_SUM_COST) return RKS_OK;
    double cost = (double)(sum->amount + sum->idle) / study->cost_scale;
    cause->costs[sum->detail] += cost;
    cause->total += cost;
    struct rks_rank_part *part = &cause->ranks[study->defs->locations[location].rank];
    *(rks_blame_is_of_rank((rks_blame)sum->detail) ? &part->cost : &part->other_cost) +=
        (float)cost;
    return RKS_OK;
}

static uint32_t busiest_rank(const rks_study *study, uint32_t other_than)
{
    uint32_t busiest = 0;
    uint64_t most = 0;
    for (uint32_t rank = 0; rank < study->defs->rank_count; rank++) {
        uint64_t useful =
            study->locations[study->defs->ranks[rank].locations[0]].ledger[RKS_USEFUL];
        if (rank == other_than) continue;
        if (useful > most) busiest = rank;
        most = RKS_MAX(most, useful);
    }
    return busiest;
}

struct helper_times {
    const rks_study *study;
    uint32_t rank;
    double *ticks; /* per path */
};

static rks_status take_helper_sum(void *user, uint32_t location, const rks_sum *sum, rks_error *err)
{
    (void)err;
    const struct helper_times *h = user;
    if (sum->measure == RKS_SUM_BUSY && h->study->defs->locations[location].rank == h->rank &&
        is_helper(h->study, location))
        h->ticks[sum->subject] += (double)sum->amount;
    return RKS_OK;
}

/* A thread that sleeps on a future or a condition is not what holds the others up. That is the
 * function in which the other threads of the costliest rank exceed the ranks' mean by most. */
static rks_status find_awaited_path(rks_work *work, rks_cause *cause, rks_error *err)
{
    const rks_study *study = work->study;
    size_t paths = study->profile.tree.paths.count;
    struct helper_times h = {study, .ticks = calloc(paths, sizeof *h.ticks)};
    if (!h.ticks) return rks_fail_memory(err);
    for (uint32_t rank = 0; rank < study->defs->rank_count; rank++)
        if (cause->ranks[rank].cost > cause->ranks[h.rank].cost) h.rank = rank;
    rks_status st = rks_sums_read(work->sums, take_helper_sum, &h, err);
    double most = 0;
    for (uint32_t path = RKS_ROOT_PATH + 1; path < paths; path++) {
        rks_account account = study->profile.path_accounts[path];
        double excess = h.ticks[path] - (double)study->busy[path] / study->scope.rank_count;
        if ((account != RKS_USEFUL && account != RKS_IO) || excess <= most) continue;
        most = excess;
        cause->awaited_path = rks_culprit_path(study, path);
    }
    free(h.ticks);
    return st;
}

static rks_status fill_causes(rks_work *work, struct finder *f, rks_error *err)
{
    rks_study *study = work->study;
    for (uint32_t path = 0; path < study->profile.tree.paths.count; path++) {
        const rks_cause *cause = rks_cause_of(study, path);
        f->causes[path] = cause ? (uint8_t)(cause - study->causes) : NO_CAUSE;
    }
    study->busiest[0].rank = busiest_rank(study, RKS_NONE);
    study->busiest[1].rank = busiest_rank(study, study->busiest[0].rank);
    RKS_TRY(rks_sums_read(work->sums, take_sum, f, err));
    end_location(f);
    const rks_call_path *paths = study->profile.tree.paths.items;
    for (rks_cause *cause = study->causes; cause < study->causes + study->cause_count; cause++)
        if (rks_region_at(study->defs, paths[cause->leaf].region)->role == RKS_ROLE_THREAD_BLOCK)
            RKS_TRY(find_awaited_path(work, cause, err));
    return RKS_OK;
}

rks_status rks_find_causes(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    if (rks_team_rank(work->ctx)) return RKS_OK;
    struct candidate *list = calloc(study->path_costs.count + 1, sizeof *list);
    struct finder f = {.study = study, .causes = malloc(study->profile.tree.paths.count)};
    rks_status st = list && f.causes && fold_recursion(study) && choose_causes(study, list)
                        ? fill_causes(work, &f, err)
                        : rks_fail_memory(err);
    free(list);
    free(f.causes);
    return st;
}
