/* Threads that are ready to run but have no core make a rank look slow, and a message too. A
 * recording knows how long each rank's threads stood in the queue for a core, and how much of that
 * fell outside any call. What this explains is told once, here, and not blamed on the program.
 *
 * Ranks that queue only while they wait for others lose nothing by it, so that alone is no finding.
 */
#include "analysis/trace/findings.h"
#include "trace/last_state.h"
#include <math.h>
#include <string.h>

/* No scheduler keeps a ready thread from its core for longer than this at a time. */
static const double LONGEST_QUEUE_S = 0.05;
/* Ranks are slow by themselves if this much of their slowness is left without the queue. */
static const double OWN_PART = 1.0 / 3;
/* Waking late costs no more than this part of the time asleep. */
static const double LATE_WAKING = 0.15;

/* A thread with work for less than this part of the run says little about the queue. */
static const double NOTABLE_WORK = 0.02;
/* Chance does not make one thread's total this many times that of the others. */
static const double CLEARLY_SLOWER = 1.5;

static void add_thread(const rks_study *study, rks_rank_sums *rank, uint32_t location,
                       double queued)
{
    double useful = (double)study->locations[location].ledger[RKS_USEFUL];
    queued = fmin(queued, useful);
    rank->queued_in_work += queued;
    if (useful <= NOTABLE_WORK * (double)(study->work_end - study->work_begin)) return;
    double running = 1 - queued / useful;
    rank->least_running = rank->busy_threads ? fmin(rank->least_running, running) : running;
    rank->most_running = fmax(rank->most_running, running);
    if (rank->busy_threads++ && queued <= rank->thread_queued) return;
    rank->thread_queued = queued;
    rank->thread_useful = useful;
}

void rks_read_core_use(rks_show *show)
{
    const rks_defs *defs = show->defs;
    const rks_study *study = show->study;
    /* The figures are of the whole run, so a window gets its share of them. */
    double part =
        rks_share((double)(study->end - study->begin), (double)(study->run_end - study->run_begin));
    for (size_t at = 0; defs->context_count > 0 && at < defs->records.count; at++) {
        const rks_def *record = &defs->records.items[at];
        const struct rks_def_LocationProperty *property = RKS_DEF_FIELDS(LocationProperty, record);
        if (record->kind != RKS_DEF_LOCATION_PROPERTY || property->location == RKS_NONE ||
            !rks_scope_has(&study->scope, defs, (uint32_t)property->location))
            continue;
        const char *name = rks_defs_string(defs, property->name);
        rks_rank_sums *rank = &show->ranks[defs->locations[property->location].rank];
        if (strcmp(name, RKS_PROPERTY_CORES) == 0) rank->cores = (uint32_t)property->value;
        if (strcmp(name, RKS_PROPERTY_QUEUED) == 0) rank->queued = part * (double)property->value;
        if (strcmp(name, RKS_PROPERTY_QUEUED_IN_WORK) == 0)
            add_thread(study, rank, (uint32_t)property->location, part * (double)property->value);
    }
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        show->cores.in_work += show->ranks[rank].queued_in_work;
        show->cores.in_calls +=
            fmax(show->ranks[rank].queued - show->ranks[rank].queued_in_work, 0);
    }
}

/* The means of the slow ranks, or of the others that run the function. */
typedef struct rank_means {
    double ranks;
    double time;    /* in the function */
    double running; /* the part of that with a core, if the queue is spread evenly over the work */
    double queued;  /* in all the work of the thread that queued longest */
    double worked;  /* likewise, with a core */
} rank_means;

static rank_means means_of(const rks_show *show, const rks_diagnosis *found, bool of_slow)
{
    rank_means sums = {0};
    for (uint32_t rank = 0; rank < show->defs->rank_count; rank++) {
        const rks_rank_sums *own = &show->ranks[rank];
        double useful = own->busy_threads ? own->thread_useful
                                          : own->useful / show->defs->ranks[rank].location_count;
        double time = found->cause ? found->cause->ranks[rank].time : useful;
        if (time <= 0 || ((float)time >= (float)found->times.threshold) != of_slow) continue;
        sums.ranks++;
        sums.time += time;
        sums.running += time * (1 - rks_share(own->thread_queued, useful));
        sums.queued += own->thread_queued;
        sums.worked += useful - own->thread_queued;
    }
    double n = fmax(sums.ranks, 1);
    return (rank_means){sums.ranks, sums.time / n, sums.running / n, sums.queued / n,
                        sums.worked / n};
}

/* The queue must be long enough, and without it the slow ranks must be much like the others, in
 * this function or in all their work. */
static bool are_slow_by_queueing(const rks_show *show, const rks_diagnosis *found)
{
    rank_means slow = means_of(show, found, true);
    rank_means rest = means_of(show, found, false);
    if (rest.running <= 0 || 2 * slow.queued < slow.time - rest.time ||
        2 * slow.queued * slow.ranks * show->study->efficiency.threads < found->cost)
        return false;
    double slowness = slow.time / rest.time - 1;
    return slow.running / rest.running - 1 < OWN_PART * slowness ||
           slow.worked - rest.worked < OWN_PART * slowness * rest.running;
}

/* Whether one thread takes so much longer than the rest that it would with a core of its own too.
 * The other threads' time is what the rank's share of the function leaves. */
static bool has_slow_thread(const rks_show *show, const rks_diagnosis *found)
{
    const rks_rank_sums *rank = &show->ranks[found->times.slowest];
    if (rank->busy_threads < 2 || !found->times.runners || rank->most_running <= 0) return false;
    double all = 0;
    for (uint32_t each = 0; each < show->defs->rank_count; each++)
        all += found->cause->ranks[each].time;
    double most = found->times.most;
    double others = (found->cause->time * most / all - most) / (rank->busy_threads - 1);
    double running = most * rank->least_running / rank->most_running;
    return most > CLEARLY_SLOWER * others && running - others > OWN_PART * (most - others);
}

/* A rank that queues for much of its work queues for more of some calls than of others. */
static bool fits_in_queue(const rks_rank_sums *rank, const rks_delay *delay)
{
    double queued = rks_share(rank->thread_queued, rank->thread_useful) * (double)delay->length;
    return delay->lateness <= (1 - OWN_PART) * queued;
}

static bool is_explained(const rks_show *show, const rks_diagnosis *found)
{
    const rks_rank_sums *culprit = &show->ranks[found->rank];
    /* A thread that wakes from a sleep queues inside that call, which makes it a little longer. */
    bool sleeps = found->cause && rks_path_region(show, found->cause->leaf)->role == RKS_ROLE_SLEEP;
    bool woke_late = sleeps && found->cost < LATE_WAKING * found->cause->time &&
                     found->cost < show->cores.in_calls;
    switch (found->pattern) {
    case RKS_PATTERN_SLOW_RANK:
    case RKS_PATTERN_SLOW_RANKS:
        return woke_late || (show->cores.in_work > 0 && are_slow_by_queueing(show, found));
    case RKS_PATTERN_CHANGING: return woke_late || 2 * show->cores.in_work >= found->cost;
    case RKS_PATTERN_UNEVEN_THREADS:
        return woke_late ||
               (2 * show->cores.in_work >= found->cost && !has_slow_thread(show, found));
    case RKS_PATTERN_UNEVEN_MPI: return show->cores.in_calls >= found->cost;
    case RKS_PATTERN_DELAY:
        if (!sleeps && found->cause->account == RKS_USEFUL && fits_in_queue(culprit, found->worst))
            return true;
        return rks_in_seconds(show, found->worst->lateness) <= LONGEST_QUEUE_S &&
               found->worst->lateness <= (found->cause->account == RKS_USEFUL && !sleeps
                                              ? culprit->queued_in_work
                                              : culprit->queued);
    default: return false;
    }
}

bool rks_cores_take_cause(rks_show *show, const rks_diagnosis *found)
{
    if (!is_explained(show, found)) return false;
    show->cores.waiting += found->cost;
    return true;
}

bool rks_cores_take_calls(rks_show *show, double ticks)
{
    /* One thread in the queue holds up its partners too. */
    if (4 * show->cores.in_calls < ticks) return false;
    show->cores.calls += ticks;
    return true;
}

static void name_worst_rank(const rks_show *show, rks_node *finding)
{
    const rks_defs *defs = show->defs;
    bool in_work = show->cores.in_work >= show->cores.calls;
    uint32_t worst = 0;
    for (uint32_t rank = 1; rank < defs->rank_count; rank++)
        if (in_work ? show->ranks[rank].queued_in_work > show->ranks[worst].queued_in_work
                    : show->ranks[rank].queued > show->ranks[worst].queued)
            worst = rank;
    uint32_t neighbours = 0;
    for (uint32_t rank = 0; rank < defs->rank_count; rank++)
        neighbours += rks_node_of(defs, rank) == rks_node_of(defs, worst);
    uint32_t threads = RKS_MAX(show->ranks[worst].busy_threads, 1);
    uint32_t cores = show->ranks[worst].cores;
    if (cores)
        rks_finding_evidence(
            finding,
            "rank %u queued for %s. It has %u busy thread%s and may use %u core%s, on "
            "a node with %u rank%s.",
            worst, rks_duration(show, show->ranks[worst].queued).text, threads,
            threads == 1 ? "" : "s", cores, cores == 1 ? "" : "s", neighbours,
            neighbours == 1 ? "" : "s");
    rks_finding_when(show, finding, NULL, worst);
}

/* It carries no seconds, because the queue lies inside the times of all other findings. */
void rks_tell_shared_cores(rks_show *show)
{
    const struct rks_core_sums *sums = &show->cores;
    double lost = sums->in_work + sums->waiting + sums->calls;
    if (!rks_matters(show, lost) ||
        (sums->waiting + sums->calls == 0 && !rks_stands_out(show, lost)))
        return;
    double share = rks_share_of_work(show, lost);
    bool is_serious = share >= RKS_HIGH_SHARE;
    show->has_warning |= is_serious && rks_is_parallel(show->study);
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "shared_cores",
                       .level = is_serious ? RKS_LEVEL_WARN : RKS_LEVEL_INFO,
                       .leads = is_serious && lost >= show->largest_loss,
                       .advice = "Give each thread a core of its own, and record again. Check the "
                                 "numbers of ranks and "
                                 "threads, the binding (mpirun --report-bindings, srun "
                                 "--cpus-per-task), and other jobs on the node."},
        "Threads had to share cores; that cost about %s (%s of the work).",
        rks_summed(show, lost).text, rks_percent(fmin(share, 1)).text);
    if (rks_matters(show, sums->in_work))
        rks_finding_evidence(finding,
                             "For %s of the useful work they were ready to run, but had no core.",
                             rks_summed(show, sums->in_work).text);
    if (rks_matters(show, sums->waiting))
        rks_finding_evidence(finding, "That explains %s of waiting.",
                             rks_summed(show, sums->waiting).text);
    if (rks_matters(show, sums->calls))
        rks_finding_evidence(
            finding,
            "Calls took %s after all partners had arrived, and threads queued inside calls for %s.",
            rks_summed(show, sums->calls).text, rks_summed(show, sums->in_calls).text);
    name_worst_rank(show, finding);
}
