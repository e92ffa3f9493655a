/* The words for each kind of cause. Waiting is reported where it began, not where it shows. */
#include "analysis/trace/findings.h"
#include "analysis/trace/hang.h"
#include <math.h>

/* A mere note is left out if it costs less than this of the first cause. */
static const double DWARFED = 0.1;
/* Ranks that take this part of the longest time differ little, if others do not run it at all. */
static const double ALIKE = 0.75;
/* A second slow rank is named if its excess is this part of the first's. */
static const double HIDDEN = 0.3;

enum { MOST_TOLD = 8, LISTED_RANKS = 6 };

static bool has_other_callers(const rks_show *show, const rks_call_path *path)
{
    for (const rks_call_path *other = show->paths + 1; other < show->paths + show->path_count;
         other++)
        if (other->region == path->region && other->inclusive &&
            show->paths[other->parent].region != show->paths[path->parent].region)
            return true;
    return false;
}

/* "`solve`", or for a helper that several functions use, "`dgemm` under `solve`". */
static rks_phrase name_of(const rks_show *show, const rks_diagnosis *found)
{
    const rks_call_path *path = &show->paths[found->path];
    const rks_region *region = rks_path_region(show, found->path);
    rks_phrase phrase;
    char *at = stpcpy(stpcpy(stpcpy(phrase.text, "`"), rks_name_phrase(region->name).text), "`");
    if (path->depth > 1 && region->role == RKS_ROLE_WORK &&
        rks_path_region(show, path->parent)->role == RKS_ROLE_WORK && has_other_callers(show, path))
        stpcpy(stpcpy(stpcpy(at, " under `"),
                      rks_name_phrase(rks_path_region(show, path->parent)->name).text),
               "`");
    return phrase;
}

static rks_phrase cost_of(const rks_show *show, const rks_diagnosis *found)
{
    return rks_summed(show, found->cost);
}

static rks_node *tell_delay(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    const rks_delay *delay = found->worst;
    const rks_wave *wave = &delay->wave;
    bool travels = wave->hops_per_tick > 0;
    char reach[64] = "";
    if (wave->ranks && show->defs->rank_count > 1)
        (void)snprintf(reach, sizeof reach, " on %s rank%s", rks_count((double)wave->ranks).text,
                       wave->ranks == 1 ? "" : "s");
    if (travels) kind->id = "idle_wave";
    if (found->cause->account == RKS_TRANSFER)
        kind->advice = "The time was lost inside MPI, not in waiting for another rank. Look for a "
                       "large transfer, a first connection, a congested link, or a rank that lost "
                       "its core.";
    rks_node *finding = rks_report_finding(
        show->report, kind, "%s was %s late in %s at %s; that %scost %s%s.",
        rks_location_phrase(show, delay->location).text, rks_duration(show, delay->lateness).text,
        name_of(show, found).text, rks_moment_phrase(show, delay->begin).text,
        travels ? "started an idle wave and " : "", cost_of(show, found).text, reach);
    double passed_on = 1 - rks_share(delay->direct_cost, delay->cost);
    if (passed_on >= RKS_INFO_SHARE)
        rks_finding_evidence(finding, "%s of its waiting was passed on by others.",
                             rks_percent(passed_on).text);
    if (travels)
        rks_finding_evidence(
            finding, "The wave moved one neighbour every %s (%s ranks/s) for %s hops%s.",
            rks_duration(show, 1 / wave->hops_per_tick).text,
            rks_count(round(wave->ranks_per_tick * (double)show->defs->ticks_per_second)).text,
            rks_count((double)wave->hops).text,
            wave->collective ? ", until a collective spread it" : "");
    return finding;
}

/* Nobody waits for the second slowest rank until the slowest is cured, so it has no finding. */
static void name_hidden_rank(rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    const rks_study *study = show->study;
    const struct rks_busy_rank *next = &study->busiest[1];
    if (found->rank != study->busiest[0].rank || !found->cause || found->times.runners < 3 ||
        next->rank == found->rank || !study->scope.ranks[next->rank])
        return;
    const rks_diagnoses *all = show->diagnoses;
    for (const rks_diagnosis *other = all->items; other < all->items + all->count; other++)
        if (other->rank == next->rank && rks_stands_out(show, other->cost)) return;
    double others = (double)study->ledger[RKS_USEFUL] - show->ranks[found->rank].useful -
                    show->ranks[next->rank].useful;
    double threads = rks_threads_per_rank(&study->efficiency);
    double excess = (show->ranks[next->rank].useful - show->ranks[next->rank].queued_in_work -
                     others / RKS_MAX(study->scope.rank_count - 2, 1)) /
                    fmax(threads, 1);
    if (excess >= HIDDEN * (found->times.most - found->times.usual) &&
        rks_stands_out(show, excess * study->efficiency.threads))
        rks_finding_evidence(finding,
                             "Behind it, rank %u works %s longer than the rest, mostly in `%s`. "
                             "Curing only one of them gains less.",
                             next->rank, rks_duration(show, excess).text,
                             rks_name_phrase(rks_path_region(show, next->path)->name).text);
}

static rks_node *tell_slow_rank(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    const rks_unevenness *times = &found->times;
    rks_node *finding =
        rks_report_finding(show->report, kind, "rank %u is slow in %s; that cost %s.", found->rank,
                           name_of(show, found).text, cost_of(show, found).text);
    if (times->runners > 1 && times->slowest == found->rank)
        rks_finding_evidence(
            finding, "It %s %s, which is %s more than is usual for the other ranks.",
            found->cause ? "spends" : "computes for", rks_duration(show, times->most).text,
            rks_duration(show, times->most - times->usual).text);
    else if (times->runners == 1 && times->slowest == found->rank)
        rks_finding_evidence(finding, "No other rank runs it, and their own work ends sooner.");
    name_hidden_rank(show, finding, found);
    return finding;
}

static rks_phrase slow_ranks(const rks_show *show, const rks_diagnosis *found)
{
    rks_phrase list = {""};
    size_t length = 0;
    uint32_t listed = 0;
    for (uint32_t rank = 0; rank < show->defs->rank_count && listed < LISTED_RANKS; rank++)
        if (found->cause->ranks[rank].time >= (float)found->times.threshold)
            length += (size_t)snprintf(list.text + length, sizeof list.text - length, "%s%u",
                                       listed++ ? ", " : "", rank);
    if (listed < found->times.slow)
        (void)snprintf(list.text + length, sizeof list.text - length, " and more");
    return list;
}

static rks_node *tell_slow_ranks(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    const rks_unevenness *times = &found->times;
    if (times->node != RKS_NONE)
        kind->advice = "If these ranks have no more work than the others, the node is slow: check "
                       "its clock rate, its other jobs and the pinning, or run without it.";
    rks_node *finding = rks_report_finding(
        show->report, kind, "The work in %s is spread unevenly over the ranks; that cost %s.",
        name_of(show, found).text, cost_of(show, found).text);
    bool are_alike =
        times->slow == times->runners ||
        (times->runners < show->study->scope.rank_count && times->usual > ALIKE * times->most);
    if (are_alike)
        rks_finding_evidence(finding, "Only %s of %s ranks run it, for up to %s each.",
                             rks_count(times->runners).text,
                             rks_count(show->study->scope.rank_count).text,
                             rks_duration(show, times->most).text);
    else
        rks_finding_evidence(finding, "rank %u takes longest, %s, where the faster ones take %s.",
                             times->slowest, rks_duration(show, times->most).text,
                             rks_duration(show, times->usual).text);
    if (found->cause && times->slow > 1 && !are_alike)
        rks_finding_evidence(finding, "%s of %s ranks are slow: %s.", rks_count(times->slow).text,
                             rks_count(times->runners).text, slow_ranks(show, found).text);
    if (times->node != RKS_NONE)
        rks_finding_evidence(finding, "The slow ranks are exactly those on node %s.",
                             rks_name_phrase(show->defs->nodes[times->node].name).text);
    return finding;
}

static rks_node *tell_changing(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    rks_node *finding = rks_report_finding(
        show->report, kind, "%s takes uneven time, with the late rank changing; that cost %s.",
        name_of(show, found).text, cost_of(show, found).text);
    rks_finding_evidence(finding, "The ranks' totals hide it: most spend %s to %s there.",
                         rks_duration(show, found->times.usual).text,
                         rks_duration(show, found->times.most).text);
    return finding;
}

static rks_node *tell_chain(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    rks_node *finding = rks_report_finding(
        show->report, kind, "The ranks run %s one after another; waiting their turn cost %s.",
        name_of(show, found).text, cost_of(show, found).text);
    rks_finding_evidence(finding,
                         "No rank spends more than %s there, but the critical path does %s.",
                         rks_duration(show, found->times.most).text,
                         rks_duration(show, found->cause->critical).text);
    return finding;
}

static rks_node *tell_master(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    rks_node *finding = rks_report_finding(
        show->report, kind, "Only rank %u runs %s, and the others wait for it; that cost %s.",
        found->rank, name_of(show, found).text, cost_of(show, found).text);
    if (found->times.runners)
        rks_finding_evidence(finding, "It spends %s there.",
                             rks_duration(show, found->times.most).text);
    return finding;
}

static rks_node *tell_coordinator(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    return rks_report_finding(show->report, kind,
                              "rank %u only waits for the others to finish %s, for %s.",
                              found->rank, name_of(show, found).text, cost_of(show, found).text);
}

static rks_node *tell_lock(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    if (!found->cause)
        return rks_report_finding(show->report, kind,
                                  "Threads wait for a lock in %s; that cost %s.",
                                  name_of(show, found).text, cost_of(show, found).text);
    return rks_report_finding(show->report, kind,
                              "%s runs under a lock that others wait for; that cost %s.",
                              name_of(show, found).text, cost_of(show, found).text);
}

static rks_node *tell_uneven_threads(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    return rks_report_finding(show->report, kind,
                              "The threads of a team have uneven work in %s; that cost %s.",
                              name_of(show, found).text, cost_of(show, found).text);
}

static rks_node *tell_idle_threads(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    if (found->is_in_team)
        kind->advice = "It lies in a single or master section, or only one thread gets this work. "
                       "Share it among the threads, or let the others go on with nowait.";
    if (found->cause->account == RKS_TRANSFER)
        kind->advice = "Let one thread communicate while the others compute, or run more ranks "
                       "with fewer threads each.";
    rks_node *finding = rks_report_finding(
        show->report, kind, "%s runs on one thread while the others are idle; that cost %s.",
        name_of(show, found).text, cost_of(show, found).text);
    rks_finding_evidence(finding, "It takes up to %s on a thread.",
                         rks_duration(show, found->times.most).text);
    return finding;
}

static rks_node *tell_io(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    rks_node *finding =
        found->rank_share > 0.9
            ? rks_report_finding(show->report, kind,
                                 "rank %u does file I/O in %s while others wait; that cost %s.",
                                 found->rank, name_of(show, found).text, cost_of(show, found).text)
            : rks_report_finding(show->report, kind,
                                 "Ranks wait for each other's file I/O in %s; that cost %s.",
                                 name_of(show, found).text, cost_of(show, found).text);
    rks_finding_evidence(finding, "The I/O takes up to %s on a rank, mostly in `%s`.",
                         rks_duration(show, found->times.most).text,
                         rks_name_phrase(rks_path_region(show, found->cause->leaf)->name).text);
    rks_finding_file(show, finding);
    return finding;
}

static rks_node *tell_uneven_mpi(rks_show *show, rks_finding *kind, const rks_diagnosis *found)
{
    return rks_report_finding(show->report, kind, "Uneven time inside %s made others wait %s.",
                              name_of(show, found).text, cost_of(show, found).text);
}

static const struct wording {
    const char *id;
    rks_node *(*tell)(rks_show *, rks_finding *, const rks_diagnosis *);
    bool names_rank; /* its moment is on the culprit's rank, and not where the worst case is */
    bool has_late_calls;
    bool is_by_design; /* so it is never more than a note */
    const char *advice;
} wordings[RKS_PATTERNS] = {
    [RKS_PATTERN_DELAY] = {"delay", tell_delay, .names_rank = true,
                           .advice = "Find out what this call did that its fellows did not: I/O, a "
                                     "rare branch, page faults, or another process on its core."},
    [RKS_PATTERN_SLOW_RANK] = {"slow_rank", tell_slow_rank, .names_rank = true,
                               .has_late_calls = true,
                               .advice = "Give it less of this work. If it has no more than the "
                                         "others, check its node and its pinning."},
    [RKS_PATTERN_SLOW_RANKS] = {"load_imbalance", tell_slow_ranks, .has_late_calls = true,
                                .advice = "Move some of this work from the slow ranks to the "
                                          "others, by a decomposition that weighs its cost."},
    [RKS_PATTERN_CHANGING] = {"load_imbalance", tell_changing, .has_late_calls = true,
                              .advice = "If the work moves between the ranks, balance it in each "
                                        "step. If it does not, this is noise: pin the processes. "
                                        "Either way it helps to synchronise less often."},
    [RKS_PATTERN_CHAIN] = {"serialisation", tell_chain,
                           .advice =
                               "Pass partial results on early, in smaller blocks, so that the "
                               "ranks work as a pipeline, or remove the dependence. Moving "
                               "work between the ranks will not help."},
    [RKS_PATTERN_MASTER] = {"serialisation", tell_master, .names_rank = true,
                            .advice =
                                "Share this work among the ranks. If only a master can do it, let "
                                "the others go on meanwhile: hand out their next work first."},
    [RKS_PATTERN_COORDINATOR] = {"idle_coordinator", tell_coordinator, .names_rank = true,
                                 .is_by_design = true,
                                 .advice =
                                     "That is usual for a rank that hands out work, and holds "
                                     "nobody up. To use its core, let it take work too."},
    [RKS_PATTERN_LOCK] = {"lock_contention", tell_lock,
                          .advice = "Do the work on private data and hold the lock only to merge "
                                    "it, or use a reduction, atomics or several locks."},
    [RKS_PATTERN_UNEVEN_THREADS] = {"thread_imbalance", tell_uneven_threads, .has_late_calls = true,
                                    .advice =
                                        "Cut the work into smaller pieces and hand them out "
                                        "as threads come free, as schedule(dynamic) does. "
                                        "With tasks, split the largest or start it first, and "
                                        "check whether their dependences force them into a chain."},
    [RKS_PATTERN_IDLE_THREADS] = {"idle_threads", tell_idle_threads,
                                  .advice = "Run this function in a parallel region too, or use "
                                            "more ranks with fewer threads each."},
    [RKS_PATTERN_IO] = {"slow_io", tell_io, .names_rank = true,
                        .advice = "Let all ranks take part (MPI-IO, parallel HDF5), do the I/O in "
                                  "the background, or do less of it. 'rankscope record' shows how "
                                  "the files are used."},
    [RKS_PATTERN_UNEVEN_MPI] = {"uneven_mpi", tell_uneven_mpi, .has_late_calls = true,
                                .advice = "Some ranks spend longer in this call than their "
                                          "partners, without waiting. Compare message sizes and "
                                          "placement, and overlap the transfer with work."},
};

/* The named function may only wait for other threads, or be slow in a library that it calls. */
static void name_inner_call(rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    const rks_cause *cause = found->cause;
    if (!cause || cause->account != RKS_USEFUL) return;
    const rks_region *leaf = rks_path_region(show, cause->leaf);
    if (cause->awaited_path != RKS_ROOT_PATH)
        rks_finding_evidence(finding, "Other threads run it, while `%s` waits for them.",
                             rks_name_phrase(rks_path_region(show, cause->path)->name).text);
    else if (cause->leaf != cause->path && leaf->otf2_role == OTF2_REGION_ROLE_WRAPPER &&
             2 * (double)show->study->busy[cause->leaf] > cause->time)
        rks_finding_evidence(finding, "Most of its time is inside `%s`.",
                             rks_name_phrase(leaf->name).text);
}

static void add_evidence(rks_show *show, rks_node *finding, const rks_diagnosis *found)
{
    const struct wording *wording = &wordings[found->pattern];
    rks_finding_place(show, finding, found->path);
    name_inner_call(show, finding, found);
    if (found->preparing > found->times.most)
        rks_finding_evidence(finding,
                             "The function takes another %s to prepare the data. If it formats "
                             "numbers as text, a binary file is much faster.",
                             rks_duration(show, found->preparing).text);
    if (found->pattern != RKS_PATTERN_UNEVEN_MPI && rks_lacks_functions(show))
        rks_finding_evidence(finding, "The trace does not show the program's own functions; "
                                      "'rankscope record --trace' would.");
    for (size_t i = 0; i < found->companion_count; i++)
        if (found->companions[i].cost >= RKS_WARN_SHARE * found->cost)
            rks_finding_evidence(
                finding, "%s of that cost arises in `%s`.",
                rks_percent(found->companions[i].cost / found->cost).text,
                rks_name_phrase(rks_path_region(show, found->companions[i].path)->name).text);
    if (found->estimated > 0)
        rks_finding_evidence(
            finding,
            "%s of that cost is an estimate, because the trace does not show whom they waited for.",
            rks_percent(found->estimated / found->cost).text);
    const rks_delay *worst = found->worst;
    if (worst && wording->has_late_calls)
        rks_finding_evidence(finding, "Worst case: %s was %s late at %s.",
                             rks_location_phrase(show, worst->location).text,
                             rks_duration(show, worst->lateness).text,
                             rks_moment_phrase(show, worst->begin).text);
    rks_add_training_evidence(show, finding, found);
    bool on_worst = worst && !wording->names_rank;
    rks_finding_when(show, finding, worst,
                     on_worst ? show->defs->locations[worst->location].rank : found->rank);
}

static void add_symptom(rks_show *show, rks_node *finding)
{
    rks_rank_waits(show, 1);
    if (!show->ranked) return;
    const rks_path_wait *most = &show->study->path_waits.items[show->ranking[0].index];
    rks_finding_evidence(finding, "The run's waiting shows most as %s in `%s` (%s).",
                         rks_wait_states[most->kind].name,
                         rks_name_phrase(rks_path_region(show, most->path)->name).text,
                         rks_summed(show, show->ranking[0].value).text);
}

/* Unevenness in a transfer or in I/O that takes longer than it makes others wait is told with it.
 * A lock that is never released is told as a hang. */
static bool is_told_elsewhere(const rks_show *show, const rks_diagnosis *found)
{
    const rks_study *study = show->study;
    if (found->pattern == RKS_PATTERN_LOCK && !found->cause)
        return rks_report_has_hang(show->report);
    if (found->pattern == RKS_PATTERN_UNEVEN_MPI)
        return found->cost <
               fmax((double)study->ledger[RKS_TRANSFER], RKS_WARN_SHARE * rks_worked(study));
    return found->pattern == RKS_PATTERN_IO && rks_io_is_shared(show, found);
}

void rks_tell_causes(rks_show *show)
{
    const rks_diagnoses *all = show->diagnoses;
    size_t told = 0;
    for (const rks_diagnosis *found = all->items; found && found < all->items + all->count;
         found++) {
        if (told == MOST_TOLD || !rks_matters(show, found->cost)) break;
        if (!rks_stands_out(show, found->cost) && found->cost < DWARFED * all->items[0].cost) break;
        if (is_told_elsewhere(show, found) || rks_is_loading(show, found) ||
            rks_may_be_chance(show, found) || rks_cores_take_cause(show, found))
            continue;
        const struct wording *wording = &wordings[found->pattern];
        const char *advice = rks_straggler_advice(show, found);
        rks_finding kind =
            wording->is_by_design
                ? (rks_finding){wording->id, RKS_LEVEL_INFO, rks_in_seconds(show, found->cost),
                                wording->advice}
                : rks_loss(show, wording->id, found->cost, advice ? advice : wording->advice);
        rks_node *finding = wording->tell(show, &kind, found);
        add_evidence(show, finding, found);
        if (!told++ && found->pattern != RKS_PATTERN_IDLE_THREADS) add_symptom(show, finding);
    }
}
