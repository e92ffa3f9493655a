/* What cost the time, in plain words. Waiting is reported at its causes, not where it shows. */
#include "analysis/trace/show.h"
#include <math.h>

/* Shares of the time that the ranks worked. */
static const double HIGH_SHARE = 0.10;
static const double WARN_SHARE = 0.02;
static const double INFO_SHARE = 0.005;
/* Shares of all waiting. The second earns a cause its finding, however small the waiting is. */
static const double NOTABLE_DELAY = 0.05;
static const double DOMINANT_CAUSE = 0.2;
/* Of the whole run. */
static const double NOTABLE_STARTUP = 0.10;

enum { NAMED_DELAYS = 4, NAMED_PATHS = 4, SMALL_MESSAGE_DIGITS = 10, FEW_LOCATIONS = 3 };

typedef struct teller {
    rks_show *show;
    const rks_study *study;
    rks_level worst;
    size_t named_delays;
} teller;

static double share_of_work(const teller *t, double ticks)
{
    return rks_share(ticks, t->show->worked + (double)t->study->totals.idle_threads);
}

static bool matters(const teller *t, double ticks)
{
    return share_of_work(t, ticks) >= INFO_SHARE;
}

static rks_finding loss(teller *t, const char *id, double ticks, const char *advice)
{
    double share = share_of_work(t, ticks);
    rks_level level = share >= HIGH_SHARE   ? RKS_LEVEL_HIGH
                      : share >= WARN_SHARE ? RKS_LEVEL_WARN
                                            : RKS_LEVEL_INFO;
    t->worst = RKS_MIN(t->worst, level);
    return (rks_finding){
        .id = id, .level = level, .seconds = rks_in_seconds(t->show, ticks), .advice = advice};
}

/* "3.1 rank-seconds" */
static rks_phrase summed(const teller *t, double ticks)
{
    double seconds = rks_in_seconds(t->show, ticks);
    bool threads = t->show->calling_locations > t->study->scope.rank_count;
    rks_phrase phrase;
    int decimals = seconds > 0 ? (int)fmin(fmax(2 - floor(log10(seconds)), 0), 9) : 0;
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*f %s-seconds", decimals, seconds,
                   threads ? "thread" : "rank");
    return phrase;
}

static void tell_place(const teller *t, rks_node *finding, uint32_t path)
{
    const rks_region *source = rks_path_source(t->show, path);
    rks_put_text(finding, "region", rks_path_region(t->show, path)->name);
    rks_put_source(finding, source);
    rks_finding_evidence(finding, "Call path: %s%s%s%s", rks_path_phrase(t->show, path).text,
                         source ? " (" : "", rks_source_phrase(source).text, source ? ")" : "");
}

static void tell_moment(const teller *t, rks_node *finding, const rks_delay *delay)
{
    uint64_t end = RKS_MAX(delay->begin + delay->length, delay->wave.end);
    rks_finding_moment(finding, rks_study_moment(t->study, delay->begin),
                       rks_study_moment(t->study, end),
                       t->show->defs->locations[delay->location].rank);
}

static uint8_t traits_of(const teller *t, uint32_t path)
{
    return t->study->profile.path_traits[path];
}

static const char *delay_advice(const teller *t, const rks_delay *delay)
{
    if (traits_of(t, delay->path) & RKS_TRAIT_MPI)
        return "The time was lost inside MPI, not in waiting for another rank. Look for a large "
               "transfer, a first connection, a congested link, or a rank that lost its core.";
    if (t->show->defs->rank_count == 1)
        return "Find out what this thread did that the others did not: a larger share of the work, "
               "I/O, page faults, or another process on its core.";
    return "Find out what this call did that the others did not: I/O, a rare branch, page faults, "
           "or another process on its core. Overlapping communication with work lets the "
           "neighbours absorb such a delay.";
}

static void tell_delay(teller *t, const rks_delay *delay)
{
    const rks_show *show = t->show;
    const rks_wave *wave = &delay->wave;
    bool travels = wave->hops_per_tick > 0;
    char reach[64] = "";
    if (wave->ranks && show->defs->rank_count > 1)
        (void)snprintf(reach, sizeof reach, " on %s rank%s", rks_count((double)wave->ranks).text,
                       wave->ranks == 1 ? "" : "s");
    rks_finding kind =
        loss(t, travels ? "idle_wave" : "delay", delay->cost, delay_advice(t, delay));
    rks_node *finding = rks_report_finding(
        show->report, &kind, "%s was %s late in `%s` at %s; that %scost %s%s.",
        rks_location_phrase(show, delay->location).text, rks_duration(show, delay->lateness).text,
        rks_path_region(show, delay->path)->name, rks_moment_phrase(show, delay->begin).text,
        travels ? "started an idle wave and " : "", summed(t, delay->cost).text, reach);
    tell_place(t, finding, delay->path);
    rks_figure explained = rks_percent(rks_share(delay->cost, (double)t->study->waiting));
    double passed_on = 1 - rks_share(delay->direct_cost, delay->cost);
    if (passed_on >= INFO_SHARE)
        rks_finding_evidence(finding, "It explains %s of all waiting; %s of that was passed on.",
                             explained.text, rks_percent(passed_on).text);
    else
        rks_finding_evidence(finding, "It explains %s of all waiting.", explained.text);
    if (travels)
        rks_finding_evidence(
            finding, "The wave moved one neighbour every %s (%s ranks/s) for %s hops%s.",
            rks_duration(show, 1 / wave->hops_per_tick).text,
            rks_count(round(wave->ranks_per_tick * (double)show->defs->ticks_per_second)).text,
            rks_count((double)wave->hops).text,
            wave->collective ? ", until a collective spread it" : "");
    tell_moment(t, finding, delay);
}

static bool is_named(const teller *t, const rks_delay *delay)
{
    if (traits_of(t, delay->path) & RKS_TRAIT_TRACER) return false;
    double of_waiting = rks_share(delay->cost, (double)t->study->waiting);
    bool most_of_its_path = 2 * delay->cost > rks_path_cost(t->study, delay->path);
    return share_of_work(t, delay->cost) >= WARN_SHARE ||
           (matters(t, delay->cost) && (of_waiting >= NOTABLE_DELAY || most_of_its_path)) ||
           (of_waiting >= DOMINANT_CAUSE && !rks_waits_are_partial(t->study));
}

static void tell_delays(teller *t)
{
    for (; t->named_delays < RKS_MIN(t->study->delay_count, NAMED_DELAYS); t->named_delays++)
        if (is_named(t, &t->study->delays[t->named_delays]))
            tell_delay(t, &t->study->delays[t->named_delays]);
}

/* A path's cost on one location, or on all, in the delays that have findings of their own. */
static double named_cost(const teller *t, uint32_t path, uint32_t location)
{
    double cost = 0;
    for (const rks_delay *delay = t->study->delays; delay < t->study->delays + t->named_delays;
         delay++)
        if (delay->path == path && is_named(t, delay) &&
            (location == RKS_NONE || delay->location == location))
            cost += delay->cost;
    return cost;
}

/* On one location, or on any. */
static void tell_worst_case(const teller *t, rks_node *finding, uint32_t path, uint32_t location)
{
    for (size_t i = 0; i < t->study->delay_count; i++) {
        const rks_delay *delay = &t->study->delays[i];
        if (delay->path != path || (i < t->named_delays && is_named(t, delay)) ||
            (location != RKS_NONE && delay->location != location))
            continue;
        rks_finding_evidence(finding, "Worst case: %s was %s late at %s.",
                             rks_location_phrase(t->show, delay->location).text,
                             rks_duration(t->show, delay->lateness).text,
                             rks_moment_phrase(t->show, delay->begin).text);
        tell_moment(t, finding, delay);
        return;
    }
}

static rks_node *tell_path(teller *t, uint32_t path, double cost)
{
    const rks_show *show = t->show;
    const rks_spread *spread = &t->study->path_costs[2 * (size_t)path];
    const char *name = rks_path_region(show, path)->name;
    double most =
        (double)spread->most / t->study->cost_scale - named_cost(t, path, spread->most_location);
    rks_finding kind;
    rks_node *finding;
    uint32_t culprit = RKS_NONE;
    if (traits_of(t, path) & RKS_TRAIT_MPI) {
        kind = loss(t, "uneven_mpi", cost,
                    "Some ranks spend longer in this call than their partners, without waiting. "
                    "Compare message sizes and placement, and overlap the transfer with work.");
        finding =
            rks_report_finding(show->report, &kind, "Uneven time inside `%s` made others wait %s.",
                               name, summed(t, cost).text);
    } else if (most > cost / 2 && show->calling_locations >= FEW_LOCATIONS) {
        culprit = spread->most_location;
        kind = loss(t, "slow_rank", cost,
                    "Give it less of this work. If it has no more than the others, check its node "
                    "and its pinning.");
        finding = rks_report_finding(
            show->report, &kind, "%s is slow in `%s`: it causes %s of the %s lost to that region.",
            rks_location_phrase(show, culprit).text, name, rks_percent(most / cost).text,
            summed(t, cost).text);
    } else {
        kind = loss(t, "load_imbalance", cost,
                    "Spread this work more evenly. If the late ranks keep changing it is noise: "
                    "pin the processes, and synchronise less often.");
        finding =
            rks_report_finding(show->report, &kind, "Uneven time in `%s` made others wait %s.",
                               name, summed(t, cost).text);
    }
    tell_place(t, finding, path);
    rks_finding_evidence(
        finding, "It explains %s of all waiting, from delays on %s of %s locations.",
        rks_percent(rks_share(cost, (double)t->study->waiting)).text,
        rks_count((double)spread->locations).text, rks_count(show->defs->location_count).text);
    if (named_cost(t, path, RKS_NONE) > 0)
        rks_finding_evidence(finding, "Delays with a finding of their own are not counted here.");
    tell_worst_case(t, finding, path, culprit);
    return finding;
}

static void tell_paths(teller *t)
{
    rks_show *show = t->show;
    rks_rank_waits(show, 1);
    if (!show->ranked) return;
    const rks_ranked symptom = show->ranking[0];
    show->ranked = 0;
    for (uint32_t path = 0; path < show->path_count; path++) {
        double cost = rks_path_cost(t->study, path) - named_cost(t, path, RKS_NONE);
        if (!(traits_of(t, path) & RKS_TRAIT_TRACER) &&
            (matters(t, cost) || cost >= DOMINANT_CAUSE * (double)t->study->waiting))
            rks_ranking_add(show, path, cost);
    }
    rks_ranking_sort(show, NAMED_PATHS);
    RKS_EACH_RANKED (entry, show) {
        rks_node *finding = tell_path(t, entry->index, entry->value);
        if (entry == show->ranking)
            rks_finding_evidence(finding, "The run's waiting shows most as %s in `%s` (%s).",
                                 rks_ranked_wait_kind(show, &symptom)->name,
                                 rks_path_region(show, symptom.index / 2)->name,
                                 rks_duration(show, symptom.value).text);
    }
}

static void tell_tracer(teller *t)
{
    const rks_show *show = t->show;
    double own = 0;
    double cost = 0;
    double off = 0;
    uint32_t worst = RKS_ROOT_PATH;
    for (uint32_t path = 1; path < show->path_count; path++) {
        if (!(traits_of(t, path) & RKS_TRAIT_TRACER)) continue;
        bool is_off = strcasestr(rks_path_region(show, path)->name, "measurement off") != NULL;
        *(is_off ? &off : &own) += (double)show->paths[path].exclusive;
        cost += rks_path_cost(t->study, path);
        if (worst == RKS_ROOT_PATH ||
            rks_path_cost(t->study, path) > rks_path_cost(t->study, worst))
            worst = path;
    }
    if (own > 0) {
        rks_finding kind = loss(t, "tracer", own + cost,
                                "This is not the application's fault. Give the tracer more memory "
                                "(SCOREP_TOTAL_MEMORY) or filter small functions, so that it need "
                                "not flush.");
        rks_node *finding = rks_report_finding(
            show->report, &kind,
            "The tracer disturbed the run: its buffer flushes took %s, and it made others wait %s.",
            summed(t, own).text, summed(t, cost).text);
        tell_worst_case(t, finding, worst, RKS_NONE);
    } else if (matters(t, cost)) {
        rks_finding kind = loss(t, "tracer", cost,
                                "The trace cannot say what the late ranks did. Switch measurement "
                                "on and off on all ranks together, next to a barrier.");
        rks_node *finding = rks_report_finding(
            show->report, &kind, "Ranks waited %s for others whose measurement was off.",
            summed(t, cost).text);
        tell_worst_case(t, finding, worst, RKS_NONE);
    }
    if (off > 0)
        rks_report_finding(
            show->report,
            &(rks_finding){.id = "measurement_off",
                           .level = RKS_LEVEL_INFO,
                           .advice = "That time is in no region of the application and not in the "
                                     "efficiency."},
            "Measurement was off for %s, of which the trace says nothing.", summed(t, off).text);
}

/* Time in MPI that is not known to be waiting. */
static void tell_transfer(teller *t)
{
    rks_show *show = t->show;
    const rks_totals *totals = &t->study->totals;
    double all = 0;
    show->ranked = 0;
    for (uint32_t path = 1; path < show->path_count; path++) {
        if (!(traits_of(t, path) & RKS_TRAIT_MPI) || traits_of(t, path) & RKS_TRAIT_TRACER ||
            rks_path_is_apart(show, path))
            continue;
        double ticks = rks_busy_in(show, path);
        all += ticks;
        rks_ranking_add(show, path, ticks);
    }
    if (share_of_work(t, all) < WARN_SHARE) return;
    rks_ranking_sort(show, 1);
    uint64_t messages = totals->matched + totals->unmatched_sends;
    uint64_t small = 0;
    for (int digits = 0; digits <= SMALL_MESSAGE_DIGITS; digits++)
        small += totals->sizes[digits];
    bool unknown = rks_waits_are_partial(t->study);
    rks_finding kind =
        loss(t, unknown ? "mpi_time" : "transfer", all,
             2 * small > messages ? "Most messages are under 1 KiB, so latency counts: send fewer, "
                                    "larger ones, and merge collectives."
                                  : "Move less data or move it less often, keep neighbours on one "
                                    "node, and overlap transfers with work.");
    rks_node *finding = rks_report_finding(
        show->report, &kind,
        unknown ? "MPI calls took %s (%s of the work) in transfer or in waiting that is unknown."
                : "MPI calls took %s (%s of the work) beyond their waiting.",
        summed(t, all).text, rks_percent(share_of_work(t, all)).text);
    uint32_t path = show->ranking[0].index;
    rks_finding_evidence(finding, "%s of that is in `%s`, over %s calls.",
                         rks_percent(show->ranking[0].value / all).text,
                         rks_path_region(show, path)->name,
                         rks_count((double)show->paths[path].calls).text);
    tell_place(t, finding, path);
    if (messages > 1)
        rks_finding_evidence(finding, "The %s messages have %s on average.",
                             rks_count((double)messages).text,
                             rks_bytes((double)totals->bytes / (double)messages).text);
}

/* Losses that have a remedy of their own, whoever was late. */
static void tell_patterns(teller *t)
{
    const rks_totals *totals = &t->study->totals;
    /* Behind one large delay, these two are only its wake. */
    bool symptoms =
        !t->study->delay_count || 2 * t->study->delays[0].cost < (double)t->study->waiting;
    const struct {
        const char *id;
        double ticks;
        const char *what;
        const char *advice;
    } patterns[] = {
        {"wrong_order", symptoms ? (double)totals->avoidable_order : 0,
         "Receives waited although an older message was there to be received",
         "Post all receives with MPI_Irecv, and handle them as they arrive with MPI_Waitany."},
        {"late_receiver", symptoms ? (double)totals->waits[RKS_WAIT_LATE_RECEIVER] : 0,
         "Sends were held until their receives were posted",
         "Post receives earlier with MPI_Irecv, or send with MPI_Isend and wait later."},
        {"idle_threads", (double)totals->idle_threads, "Threads sat idle between parallel regions",
         "Parallelise or shorten what the main thread does alone, MPI calls included, or run "
         "fewer threads per rank."},
        {"unexplained", t->study->unexplained, "Some waiting could not be traced to a delay",
         "The ranks were out of step from their start, or their clocks differ."},
    };
    for (size_t i = 0; i < RKS_COUNT(patterns); i++) {
        if (!matters(t, patterns[i].ticks)) continue;
        rks_finding kind = loss(t, patterns[i].id, patterns[i].ticks, patterns[i].advice);
        rks_report_finding(t->show->report, &kind, "%s: %s (%s of the work).", patterns[i].what,
                           summed(t, patterns[i].ticks).text,
                           rks_percent(share_of_work(t, patterns[i].ticks)).text);
    }
}

/* These carry no seconds, so that they never push the solver's findings down. */
static void tell_apart(const teller *t)
{
    const rks_show *show = t->show;
    double all = show->startup + show->worked + show->finalisation;
    if (rks_share(show->startup, all) >= NOTABLE_STARTUP)
        rks_report_finding(
            show->report,
            &(rks_finding){.id = "startup",
                           .level = RKS_LEVEL_INFO,
                           .advice = "It matters only if real runs are as short as this one. "
                                     "Then look at the launcher and at where libraries load from."},
            "MPI_Init took %s of all time (%s). It is kept out of the other findings.",
            rks_percent(show->startup / all).text, summed(t, show->startup).text);
    if (rks_share(show->finalisation, all - show->startup) < NOTABLE_STARTUP) return;
    double waited = (double)t->study->totals.waits[RKS_WAIT_FINALIZE];
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "finalisation",
                       .level = RKS_LEVEL_INFO,
                       .advice = "If most of it is waiting, share out what the last rank does "
                                 "alone at the end, such as writing results."},
        "MPI_Finalize took %s of the time after start-up (%s). It is kept out of the other "
        "findings.",
        rks_percent(show->finalisation / (all - show->startup)).text,
        summed(t, show->finalisation).text);
    if (waited > 0)
        rks_finding_evidence(finding, "%s of that is waiting for %s, which came last.",
                             rks_percent(waited / show->finalisation).text,
                             rks_location_phrase(show, t->study->last_to_finalize).text);
}

static bool is_own_code(const teller *t, uint32_t path)
{
    return !rks_path_is_apart(t->show, path) && !(traits_of(t, path) & RKS_TRAIT_TRACER);
}

static bool is_kernel(const teller *t, uint32_t path)
{
    const rks_region *region = rks_path_region(t->show, path);
    return region->role == RKS_ROLE_GPU_KERNEL;
}

/* The root if no such path has any time. */
static uint32_t hottest_path(const teller *t, bool (*counts)(const teller *, uint32_t))
{
    uint32_t hottest = RKS_ROOT_PATH;
    uint64_t most = 0;
    for (uint32_t path = 1; path < t->show->path_count; path++) {
        if (t->study->team_exclusive[path] <= most || !counts(t, path)) continue;
        hottest = path;
        most = t->study->team_exclusive[path];
    }
    return hottest;
}

static rks_figure share_in(const teller *t, uint32_t path)
{
    return rks_percent(rks_share((double)t->study->team_exclusive[path], t->show->worked));
}

static void tell_all_well(const teller *t)
{
    rks_show *show = t->show;
    uint32_t hottest = hottest_path(t, is_own_code);
    if (hottest == RKS_ROOT_PATH) return;
    const rks_region *region = rks_path_region(show, hottest);
    bool in_runtime = rks_region_has(region, RKS_IS_GPU) && !is_kernel(t, hottest);
    bool parallel = t->study->efficiency.ranks > 1 &&
                    t->study->efficiency.factors[RKS_FACTOR_PARALLEL] >= 1 - HIGH_SHARE;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "hot_spot",
                       .level = RKS_LEVEL_OK,
                       .advice = in_runtime ? "The host is in the GPU's runtime here. Make the "
                                              "kernels and copies that it waits for faster, or "
                                              "give it other work meanwhile."
                                            : "To make the run faster, start with this region's "
                                              "own code."},
        "%sMost time, %s, is in `%s`.",
        parallel ? "No large loss to waiting or communication was found. " : "",
        share_in(t, hottest).text, region->name);
    tell_place(t, finding, hottest);
    uint32_t kernel = in_runtime ? hottest_path(t, is_kernel) : RKS_ROOT_PATH;
    if (kernel != RKS_ROOT_PATH)
        rks_finding_evidence(finding, "The kernel with most time, %s, is `%s`.",
                             share_in(t, kernel).text, rks_path_region(show, kernel)->name);
}

void rks_show_findings(rks_show *show)
{
    teller t = {.show = show, .study = show->study, .worst = RKS_LEVEL_OK};
    tell_delays(&t);
    tell_paths(&t);
    tell_tracer(&t);
    tell_transfer(&t);
    tell_patterns(&t);
    tell_apart(&t);
    if (t.worst > RKS_LEVEL_WARN && !rks_waits_are_partial(t.study)) tell_all_well(&t);
}
