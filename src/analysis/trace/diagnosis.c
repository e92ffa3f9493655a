/* A cause is a function with the waiting that it led to. What kind of cause it is follows from how
 * the others waited for it (rks_blame), and from how the ranks differ in their time there:
 *
 *     one to three calls stand out from all the others      a delay each
 *     the waiters did less of it, and one rank stands out   a slow rank
 *     likewise, but several do, or each in turn             an imbalance
 *     the waiters did none of it, though most ranks run it  a chain
 *     the waiters did none of it, and only one rank runs it a master
 *
 * Where the waits cannot be told, a rank's excess of useful time stands in for them. */
#include "analysis/trace/diagnosis.h"
#include "trace/last_state.h"
#include <math.h>
#include <stdlib.h>

/* Late calls are alike if one is at least this part as late as the latest. */
static const double ALIKE = 0.4;
/* A rank is slow if it lies this far along from the usual time to the longest. */
static const double SLOW = 0.6;
/* A part of a function's cost that is less than this of another part is taken for that. */
static const double MINOR = 0.2;
/* The ranks' totals explain an imbalance if their differences make up this much of its cost. */
static const double STEADY = 0.3;
/* Ranks that take less than this times the usual are not slow, only unlucky. */
static const double LEAST_SLOWNESS = 1.015;
static const double NEARLY_ALL = 0.85;

enum { MOST_LATE_CALLS = 3 };

struct diagnostician {
    const rks_study *study;
    const rks_defs *defs;
    rks_diagnoses *found;
    double *times; /* per rank */
    double *sorted;
    bool is_named[RKS_MOST_DELAYS];
};

uint32_t rks_node_of(const rks_defs *defs, uint32_t rank)
{
    uint32_t process = defs->locations[defs->ranks[rank].locations[0]].process;
    return process == RKS_NONE ? RKS_NONE : defs->processes[process].node;
}

static uint32_t rank_of(const struct diagnostician *d, const rks_delay *delay)
{
    return d->defs->locations[delay->location].rank;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static uint32_t slow_node(const struct diagnostician *d, const rks_unevenness *u)
{
    uint32_t node = rks_node_of(d->defs, u->slowest);
    if (u->slow < 2 || u->slow == u->runners) return RKS_NONE;
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++)
        if (d->times[rank] > 0 &&
            (rks_node_of(d->defs, rank) == node) != (d->times[rank] >= u->threshold))
            return RKS_NONE;
    return node;
}

/* Of `d->times`. The usual time is the lower quartile, so that most ranks can be the slow ones. */
static rks_unevenness measure_unevenness(const struct diagnostician *d)
{
    rks_unevenness u = {.node = RKS_NONE};
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++) {
        if (d->times[rank] <= 0) continue;
        d->sorted[u.runners++] = d->times[rank];
        if (d->times[rank] > u.most) u.slowest = rank;
        u.most = fmax(u.most, d->times[rank]);
    }
    if (!u.runners) return u;
    qsort(d->sorted, u.runners, sizeof *d->sorted, ascending);
    u.usual = d->sorted[(u.runners - 1) / 4];
    u.threshold = u.usual + SLOW * (u.most - u.usual);
    while (u.slow < u.runners && d->sorted[u.runners - 1 - u.slow] >= u.threshold)
        u.slow++;
    u.node = slow_node(d, &u);
    return u;
}

static rks_diagnosis *add(struct diagnostician *d, rks_diagnosis diagnosis)
{
    rks_diagnoses *found = d->found;
    if (diagnosis.cost <= 0 || found->count == RKS_MOST_DIAGNOSES) return NULL;
    if (diagnosis.cause && diagnosis.cause->awaited_path != RKS_ROOT_PATH)
        diagnosis.path = diagnosis.cause->awaited_path;
    found->items[found->count] = diagnosis;
    return &found->items[found->count++];
}

static bool may_be_delay(const struct diagnostician *d, size_t index, const rks_cause *cause)
{
    const rks_delay *delay = &d->study->delays[index];
    return !d->is_named[index] && delay->blame != RKS_BLAME_LOCK &&
           delay->blame != RKS_BLAME_SERIAL && rks_cause_of(d->study, delay->path) == cause;
}

/* A sampled function has no count of calls, so its other late calls stand for them. */
static uint64_t usual_stay(const struct diagnostician *d, const rks_cause *cause,
                           const rks_delay *delay)
{
    uint64_t sum = 0;
    uint64_t count = 0;
    for (const rks_delay *other = d->study->delays;
         other < d->study->delays + d->study->delay_count; other++) {
        if (other == delay || other->path != delay->path ||
            rks_cause_of(d->study, other->path) != cause)
            continue;
        sum += other->length;
        count++;
    }
    return count >= MOST_LATE_CALLS ? sum / count : delay->length;
}

/* A call that others waited for as for their turn is late only if it is also long. */
static bool is_only_a_turn(const struct diagnostician *d, const rks_cause *cause,
                           const rks_delay *delay, const rks_unevenness *u)
{
    if (delay->blame != RKS_BLAME_TURN && delay->blame != RKS_BLAME_INSTEAD) return false;
    const rks_call_path *path = &d->study->profile.tree.paths.items[cause->path];
    double time = cause->ranks[rank_of(d, delay)].time;
    bool runs_once = u->runners <= 1 && time < 1.5 * (double)delay->length;
    /* What one rank does once, before or after all else, is a serial part of the program. */
    uint64_t edge = (d->study->work_end - d->study->work_begin) / 10;
    bool at_edge = delay->begin <= d->study->work_begin + edge ||
                   delay->begin + delay->length + edge >= d->study->work_end;
    if (runs_once) return at_edge && d->defs->rank_count > 2;
    return delay->length <
           2 * (path->calls ? path->inclusive / path->calls : usual_stay(d, cause, delay));
}

static bool is_unlike_its_fellows(const struct diagnostician *d, const rks_cause *cause,
                                  const rks_delay *const *late, size_t count,
                                  const rks_unevenness *u)
{
    const rks_study *study = d->study;
    for (size_t i = 0; i < count; i++) {
        double fellows = cause->ranks[rank_of(d, late[i])].time;
        double usual = 0;
        if (is_only_a_turn(d, cause, late[i], u)) return false;
        if (!study->scope.ranks[rank_of(d, late[i])] || study->scope.has_window) continue;
        for (size_t other = 0; other < count; other++) {
            if (late[other]->location != late[i]->location) continue;
            fellows -= (double)late[other]->length;
            usual += (double)late[other]->length - late[other]->lateness;
        }
        if (fellows > 0 && fellows >= 2 * usual) continue;
        /* A function that each rank calls once has its fellows on the other ranks. */
        if (count > 1 || u->slow > 1 || 2 * late[i]->length > study->work_end - study->work_begin)
            return false;
    }
    return true;
}

/* Names the latest calls of a cause as delays, if they are such, and takes their cost from it. */
static bool name_delays(struct diagnostician *d, const rks_cause *cause, double *costs)
{
    const rks_study *study = d->study;
    double latest = 0;
    for (size_t i = 0; i < study->delay_count; i++)
        if (may_be_delay(d, i, cause)) latest = fmax(latest, study->delays[i].lateness);
    const rks_delay *late[MOST_LATE_CALLS];
    size_t count = 0;
    for (size_t i = 0; i < study->delay_count; i++) {
        if (!may_be_delay(d, i, cause) || study->delays[i].lateness < ALIKE * latest) continue;
        if (count == MOST_LATE_CALLS) return false;
        late[count++] = &study->delays[i];
    }
    /* In a training job, a rank that is late in several steps is one straggler. */
    if (count > 1 && study->gpu.steps.count && late[0]->location == late[1]->location) return false;
    rks_unevenness times = measure_unevenness(d);
    if (!count || !is_unlike_its_fellows(d, cause, late, count, &times)) return false;
    for (size_t i = 0; i < count; i++) {
        double cost = late[i]->cost + late[i]->idle_cost;
        uint32_t rank = rank_of(d, late[i]);
        d->is_named[late[i] - study->delays] = true;
        d->times[rank] -= fmin(late[i]->lateness, d->times[rank]);
        add(d, (rks_diagnosis){RKS_PATTERN_DELAY, cause->path, cause, cost, .rank = rank,
                               .rank_share = 1, .worst = late[i]});
        double taken = fmin(cost, costs[late[i]->blame]);
        costs[late[i]->blame] -= taken;
        cost -= taken;
        for (rks_blame blame = 0; blame < RKS_BLAMES; blame++) {
            taken = fmin(cost, costs[blame]);
            costs[blame] -= taken;
            cost -= taken;
        }
    }
    return true;
}

static void find_culprit(const struct diagnostician *d, rks_diagnosis *diagnosis, bool by_work)
{
    const rks_study *study = d->study;
    const rks_cause *cause = diagnosis->cause;
    double *costs = d->sorted;
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++)
        costs[rank] =
            (double)cause->ranks[rank].cost + (by_work ? 0 : cause->ranks[rank].other_cost);
    for (size_t i = 0; i < study->delay_count; i++) {
        const rks_delay *delay = &study->delays[i];
        if (d->is_named[i] && rks_cause_of(study, delay->path) == cause)
            costs[rank_of(d, delay)] -=
                fmin(delay->cost + delay->idle_cost, costs[rank_of(d, delay)]);
    }
    double all = 0;
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++) {
        all += costs[rank];
        if (costs[rank] > costs[diagnosis->rank]) diagnosis->rank = rank;
    }
    diagnosis->rank_share = all > 0 ? costs[diagnosis->rank] / all : 0;
}

static rks_pattern pattern_of_imbalance(const struct diagnostician *d, const rks_diagnosis *found)
{
    const rks_study *study = d->study;
    const rks_unevenness *u = &found->times;
    bool has_culprit = found->rank_share >= 0.5;
    if (has_culprit && (!study->scope.ranks[found->rank] || u->runners == 1))
        return RKS_PATTERN_SLOW_RANK;
    double threads = fmax(rks_threads_per_rank(&study->efficiency), 1);
    double differences = (u->most - u->usual) * (study->scope.rank_count - u->slow) * threads;
    bool is_one = has_culprit && u->slow == 1 && u->slowest == found->rank;
    /* If only some ranks run it, they are the slow ones, unless one's excess explains most. */
    if (found->cause->costs[RKS_BLAME_RANK] < found->cause->total / 2 &&
        u->runners < study->scope.rank_count)
        return is_one && 2 * differences > found->cost ? RKS_PATTERN_SLOW_RANK
                                                       : RKS_PATTERN_SLOW_RANKS;
    if (differences < STEADY * found->cost) return RKS_PATTERN_CHANGING;
    if (is_one) return RKS_PATTERN_SLOW_RANK;
    return u->most < LEAST_SLOWNESS * u->usual ? RKS_PATTERN_CHANGING : RKS_PATTERN_SLOW_RANKS;
}

/* In a chain the critical path runs through the function on one rank after another. Where that is
 * not plain, as in a pipeline that only fills and drains, the other evidence must be. */
static bool is_chain(const struct diagnostician *d, const rks_cause *cause, const rks_unevenness *u)
{
    if (u->runners < 2) return false;
    if (cause->critical > 1.5 * u->most) return true;
    return cause->critical > 1.02 * u->most && 4 * u->runners >= 3 * d->study->scope.rank_count &&
           cause->costs[RKS_BLAME_TURN] + cause->costs[RKS_BLAME_INSTEAD] >
               cause->costs[RKS_BLAME_RANK] &&
           !rks_much_is_unknown(d->study);
}

static double useful_time(const rks_study *study, uint32_t rank)
{
    return (double)study->locations[study->defs->ranks[rank].locations[0]].ledger[RKS_USEFUL];
}

/* One rank runs it, while the others wait their turn or have no work of their own in its place. */
static bool is_master(const struct diagnostician *d, const rks_diagnosis *found,
                      const double *costs)
{
    const rks_study *study = d->study;
    if (found->times.runners > 1 || d->defs->rank_count <= 2) return false;
    if (2 * costs[RKS_BLAME_TURN] > found->cost) return true;
    double own = useful_time(study, found->rank);
    for (uint32_t rank = 0; found->times.runners && rank < d->defs->rank_count; rank++)
        if (study->scope.ranks[rank] && own - useful_time(study, rank) >= 0.9 * found->times.most)
            return true;
    return false;
}

/* The one rank that does not run the function, if it does next to nothing else either, and if the
 * waiting for the function is its own. Otherwise RKS_NONE. */
static uint32_t find_coordinator(const struct diagnostician *d, const rks_diagnosis *found,
                                 double cost)
{
    const rks_study *study = d->study;
    if (found->times.runners < 2 || found->times.runners + 1 != d->defs->rank_count)
        return RKS_NONE;
    uint32_t rank = 0;
    while (d->times[rank] > 0)
        rank++;
    double waited = (double)study->locations[d->defs->ranks[rank].locations[0]].ledger[RKS_WAITING];
    return waited >= 0.8 * cost && waited > 4 * useful_time(study, rank) ? rank : RKS_NONE;
}

/* Only if one thread of a team runs it do all the others wait for all of its time. */
static bool runs_on_one_thread(const struct diagnostician *d, const rks_cause *cause,
                               double waiting)
{
    const rks_study *study = d->study;
    const rks_call_path *paths = study->profile.tree.paths.items;
    bool is_in_team = false;
    for (uint32_t path = cause->path; path != RKS_ROOT_PATH; path = paths[path].parent) {
        rks_role role = rks_region_at(d->defs, paths[path].region)->role;
        if (role == RKS_ROLE_OMP_TASK) return false;
        is_in_team |= role == RKS_ROLE_OMP_PARALLEL;
    }
    double others = rks_threads_per_rank(&study->efficiency) - 1;
    return is_in_team && others >= 1 && waiting >= NEARLY_ALL * others * cause->time;
}

static void diagnose_work(struct diagnostician *d, const rks_cause *cause, double *costs)
{
    rks_diagnosis base = {.path = cause->path, .cause = cause, .times = measure_unevenness(d)};
    double parts[RKS_PATTERNS] = {[RKS_PATTERN_LOCK] = costs[RKS_BLAME_LOCK],
                                  [RKS_PATTERN_UNEVEN_THREADS] = costs[RKS_BLAME_THREAD],
                                  [RKS_PATTERN_IDLE_THREADS] = costs[RKS_BLAME_SERIAL]};
    base.is_in_team = runs_on_one_thread(d, cause, parts[RKS_PATTERN_UNEVEN_THREADS]);
    rks_diagnosis of_ranks = base;
    find_culprit(d, &of_ranks, true);
    find_culprit(d, &base, false);
    double turns = costs[RKS_BLAME_TURN] + costs[RKS_BLAME_INSTEAD];
    of_ranks.cost = costs[RKS_BLAME_RANK] + turns;
    rks_pattern pattern = RKS_PATTERN_UNEVEN_MPI;
    uint32_t coordinator = find_coordinator(d, &of_ranks, of_ranks.cost);
    /* One thread of a team works or communicates while the others wait. */
    if (base.is_in_team || cause->account == RKS_TRANSFER) {
        parts[RKS_PATTERN_IDLE_THREADS] += parts[RKS_PATTERN_UNEVEN_THREADS];
        parts[RKS_PATTERN_UNEVEN_THREADS] = 0;
    }
    if (cause->account == RKS_TRANSFER) {
        parts[pattern] = of_ranks.cost;
    } else if (is_master(d, &of_ranks, costs)) {
        parts[pattern = RKS_PATTERN_MASTER] = of_ranks.cost;
    } else if (coordinator != RKS_NONE) {
        parts[pattern = RKS_PATTERN_COORDINATOR] = of_ranks.cost;
        of_ranks.rank = coordinator;
    } else {
        if (is_chain(d, cause, &base.times)) parts[RKS_PATTERN_CHAIN] = turns;
        of_ranks.cost -= parts[RKS_PATTERN_CHAIN];
        parts[pattern = pattern_of_imbalance(d, &of_ranks)] = of_ranks.cost;
    }

    rks_pattern largest = 0;
    for (rks_pattern each = 0; each < RKS_PATTERNS; each++)
        if (parts[each] > parts[largest]) largest = each;
    double minor = MINOR * parts[largest];
    for (rks_pattern each = 0; each < RKS_PATTERNS; each++) {
        if (parts[each] >= minor) continue;
        parts[largest] += parts[each];
        parts[each] = 0;
    }
    for (rks_pattern each = 0; each < RKS_PATTERNS; each++) {
        rks_diagnosis diagnosis = each == pattern || each == RKS_PATTERN_CHAIN ? of_ranks : base;
        diagnosis.pattern = each;
        diagnosis.cost = parts[each];
        add(d, diagnosis);
    }
}

static void diagnose_cause(struct diagnostician *d, const rks_cause *cause)
{
    if (d->study->profile.path_traits[cause->path] &
        (RKS_TRAIT_TRACER | RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE))
        return;
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++)
        d->times[rank] = cause->ranks[rank].time;
    if (cause->account == RKS_IO) {
        rks_diagnosis io = {RKS_PATTERN_IO, cause->path, cause, cause->total,
                            .times = measure_unevenness(d)};
        find_culprit(d, &io, false);
        add(d, io);
        return;
    }
    double costs[RKS_BLAMES];
    memcpy(costs, cause->costs, sizeof costs);
    for (int round = 0; round < 2 && name_delays(d, cause, costs); round++)
        continue;
    diagnose_work(d, cause, costs);
}

/* What the ranks with less useful time lost, as far as no known wait accounts for it. */
static void estimate_from_useful_time(struct diagnostician *d)
{
    const rks_study *study = d->study;
    /* The recordings of a job that did not finish end at different times. */
    if (*rks_defs_property(d->defs, RKS_PROPERTY_UNFINISHED)) return;
    double hidden = rks_untold(study) + study->unexplained;
    for (uint32_t rank = 0; rank < d->defs->rank_count; rank++) {
        const rks_location_sums *sums = &study->locations[d->defs->ranks[rank].locations[0]];
        bool counts = study->scope.ranks[rank] && sums->calls_mpi && !sums->damaged;
        d->times[rank] = counts ? (double)sums->ledger[RKS_USEFUL] : 0;
        /* A rank whose profiler stops earlier goes on with its next step, and does not wait. */
        if (counts && !sums->has_steps)
            hidden += (double)rks_scope_overlap(&study->scope, sums->end, study->work_end);
    }
    rks_unevenness u = measure_unevenness(d);
    double lost = 0;
    for (uint32_t i = 0; i < u.runners; i++)
        lost += u.most - d->sorted[i];
    rks_pattern pattern = u.slow == 1 ? RKS_PATTERN_SLOW_RANK : RKS_PATTERN_SLOW_RANKS;
    rks_diagnosis *same = NULL;
    for (rks_diagnosis *each = d->found->items; each && each < d->found->items + d->found->count;
         each++) {
        if (each->pattern != RKS_PATTERN_SLOW_RANKS && !rks_is_of_one_rank(each)) continue;
        lost -= each->cost;
        if (!same && each->pattern == pattern && (u.slow > 1 || each->rank == u.slowest))
            same = each;
    }
    lost = fmin(lost, hidden);
    if (lost < RKS_WARN_SHARE * rks_worked(study) || u.slowest != study->busiest[0].rank) return;
    if (same)
        same->cost += lost;
    else
        same = add(d, (rks_diagnosis){pattern, study->busiest[0].path, .cost = lost,
                                      .rank = u.slowest, .rank_share = 1, .times = u});
    if (same) same->estimated = lost;
}

/* Waiting at a lock is contention even if its holder is not known. */
static void add_locks_without_holder(struct diagnostician *d)
{
    const rks_study *study = d->study;
    const struct rks_wait_sums *sums = &study->totals.waits[RKS_WAIT_THREAD_LOCK];
    if (!sums->without_causer) return;
    double cost = fmin(study->unexplained, (double)sums->inferred);
    for (rks_diagnosis *each = d->found->items; each && each < d->found->items + d->found->count;
         each++) {
        if (each->pattern != RKS_PATTERN_LOCK) continue;
        each->cost += each->estimated = cost;
        return;
    }
    const rks_path_wait *most = NULL;
    for (size_t i = 0; i < study->path_waits.count; i++) {
        const rks_path_wait *wait = &study->path_waits.items[i];
        if (wait->kind == RKS_WAIT_THREAD_LOCK &&
            (!most || wait->spread.total > most->spread.total))
            most = wait;
    }
    if (most)
        add(d, (rks_diagnosis){RKS_PATTERN_LOCK, rks_culprit_path(study, most->path), .cost = cost,
                               .estimated = cost,
                               .rank = d->defs->locations[most->spread.most_location].rank});
}

static const rks_delay *worst_call(const struct diagnostician *d, const rks_diagnosis *diagnosis)
{
    for (size_t i = 0; diagnosis->cause && i < d->study->delay_count; i++) {
        const rks_delay *delay = &d->study->delays[i];
        if (diagnosis->pattern == RKS_PATTERN_SLOW_RANK && !rks_blame_is_of_rank(delay->blame))
            continue;
        if (!d->is_named[i] && rks_cause_of(d->study, delay->path) == diagnosis->cause &&
            (!rks_is_of_one_rank(diagnosis) || rank_of(d, delay) == diagnosis->rank))
            return delay;
    }
    return NULL;
}

void rks_diagnose(const rks_study *study, double *scratch, rks_diagnoses *found)
{
    struct diagnostician d = {study, study->defs, found, scratch,
                              scratch + study->defs->rank_count};
    found->count = 0;
    for (size_t cause = 0; cause < study->cause_count; cause++)
        diagnose_cause(&d, &study->causes[cause]);
    rks_diagnoses_merge(study, found);
    estimate_from_useful_time(&d);
    add_locks_without_holder(&d);
    rks_diagnoses_sort(found);
    for (rks_diagnosis *each = found->items; each && each < found->items + found->count; each++)
        if (!each->worst) each->worst = worst_call(&d, each);
}
