/* The table of the rules that tell findings, what they share, and the notes on the run as a whole.
 */
#include "analysis/trace/findings.h"
#include <math.h>

/* Of all time, start-up included: a smaller loss earns no finding, or no warning. */
static const double NEGLIGIBLE = 0.001;
static const double SLIGHT = 0.005;
static const double NOTABLE_STARTUP = 0.10;

double rks_share_of_work(const rks_show *show, double ticks)
{
    return rks_share(ticks, rks_worked(show->study));
}

static double share_of_run(const rks_show *show, double ticks)
{
    return rks_share(ticks, rks_worked(show->study) + (double)show->study->ledger[RKS_STARTUP]);
}

bool rks_matters(const rks_show *show, double ticks)
{
    return rks_share_of_work(show, ticks) >= RKS_INFO_SHARE &&
           share_of_run(show, ticks) >= NEGLIGIBLE;
}

static rks_level level_of(const rks_show *show, double ticks)
{
    double share = rks_share_of_work(show, ticks);
    if (share < RKS_WARN_SHARE || share_of_run(show, ticks) < SLIGHT) return RKS_LEVEL_INFO;
    return share >= RKS_HIGH_SHARE ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN;
}

bool rks_stands_out(const rks_show *show, double ticks)
{
    return rks_matters(show, ticks) && rks_share_of_work(show, ticks) >= RKS_WARN_SHARE;
}

rks_finding rks_loss(rks_show *show, const char *id, double ticks, const char *advice)
{
    rks_level level = level_of(show, ticks);
    show->has_warning |= level != RKS_LEVEL_INFO;
    show->largest_loss = fmax(show->largest_loss, ticks);
    return (rks_finding){
        .id = id, .level = level, .seconds = rks_in_seconds(show, ticks), .advice = advice};
}

void rks_finding_place(const rks_show *show, rks_node *finding, uint32_t path)
{
    const rks_region *source = rks_path_source(show, path);
    rks_put_text(finding, "region", rks_path_region(show, path)->name);
    uint32_t chain[RKS_DEEPEST_PATH];
    size_t depth = 0;
    for (uint32_t outer = path; outer != RKS_ROOT_PATH; outer = show->paths[outer].parent)
        chain[depth++] = outer;
    rks_node *names = rks_put_list(finding, "path");
    while (depth)
        rks_put_text(names, NULL,
                     rks_name_phrase(rks_path_region(show, chain[--depth])->name).text);
    rks_put_source(finding, source);
    if (source) rks_put_source(rks_put_object(finding, "source"), source);
    if (path != RKS_ROOT_PATH)
        rks_finding_evidence(finding, "Call path: %s%s%s%s", rks_path_phrase(show, path).text,
                             source ? " (" : "", rks_source_phrase(source).text, source ? ")" : "");
}

void rks_finding_when(const rks_show *show, rks_node *finding, const rks_delay *delay, int64_t rank)
{
    const rks_study *study = show->study;
    uint64_t begin = delay ? delay->begin : study->work_begin;
    uint64_t end = delay ? RKS_MAX(begin + delay->length, delay->wave.end) : study->work_end;
    rks_finding_moment(finding, rks_study_moment(study, begin), rks_study_moment(study, end), rank);
}

bool rks_lacks_functions(const rks_show *show)
{
    for (uint32_t path = 1; path < show->path_count; path++)
        if (rks_path_region(show, path)->role == RKS_ROLE_WORK &&
            (show->paths[path].depth > 1 || show->paths[path].calls > show->defs->location_count ||
             rks_path_region(show, path)->line))
            return false;
    return true;
}

static void tell_tracer(rks_show *show)
{
    const rks_study *study = show->study;
    const uint8_t *traits = study->profile.path_traits;
    double own = 0;
    double cost = 0;
    for (uint32_t path = 1; path < show->path_count; path++)
        if (traits[path] & RKS_TRAIT_TRACER && !(traits[path] & RKS_TRAIT_OFF))
            own += (double)study->busy[path];
    for (size_t i = 0; i < study->path_costs.count; i++) {
        const rks_path_cost *of_path = &study->path_costs.items[i];
        if (traits[of_path->path] & RKS_TRAIT_TRACER)
            cost += (double)(of_path->spread.total + of_path->idle) / study->cost_scale;
    }
    if (!rks_matters(show, own + cost)) return;
    rks_finding kind = rks_loss(
        show, "tracer", own + cost,
        own > 0 ? "This is not the application's fault. Give the tracer more memory "
                  "(SCOREP_TOTAL_MEMORY) or filter small functions, so that it need not flush."
                : "The trace cannot say what the late ranks did. Switch measurement on and off on "
                  "all ranks together, next to a barrier.");
    rks_node *finding =
        own > 0
            ? rks_report_finding(show->report, &kind,
                                 "The tracer disturbed the run: its buffer flushes took %s, and "
                                 "it made others wait %s.",
                                 rks_summed(show, own).text, rks_summed(show, cost).text)
            : rks_report_finding(show->report, &kind,
                                 "Ranks waited %s for others whose measurement was off.",
                                 rks_summed(show, cost).text);
    for (const rks_delay *delay = study->delays; delay < study->delays + study->delay_count;
         delay++) {
        if (!(traits[delay->path] & RKS_TRAIT_TRACER)) continue;
        rks_finding_when(show, finding, delay, show->defs->locations[delay->location].rank);
        break;
    }
}

static void tell_unrecorded(rks_show *show)
{
    if (!rks_matters(show, (double)show->study->unrecorded)) return;
    rks_report_finding(show->report,
                       &(rks_finding){.id = "measurement_off",
                                      .level = RKS_LEVEL_INFO,
                                      .advice =
                                          "That time is unknown in the ledger, and is left out "
                                          "of all shares and of the efficiency."},
                       "Measurement was off for %s, of which the trace says nothing.",
                       rks_summed(show, (double)show->study->unrecorded).text);
}

/* Behind one large cause, the order of calls only decides where its waiting shows. */
static bool has_dominant_culprit(const rks_show *show)
{
    const rks_diagnosis *first = show->diagnoses->items;
    return show->diagnoses->count && first->pattern != RKS_PATTERN_CHANGING &&
           2 * first->cost >= (double)show->study->waiting;
}

static void tell_order(rks_show *show)
{
    const rks_totals *totals = &show->study->totals;
    if (show->study->has_gloo || show->study->gpu.steps.count) return; /* the remedies are MPI's */
    const struct {
        const char *id;
        double ticks;
        const char *what;
        const char *advice;
        bool may_be_symptom;
    } remedies[] = {
        {"wrong_order", (double)totals->avoidable_order,
         "Receives waited although an older message was there to be worked on",
         "Post all receives with MPI_Irecv, and handle them as they arrive with MPI_Waitany."},
        {"late_receiver", (double)totals->waits[RKS_WAIT_LATE_RECEIVER].ticks,
         "Sends were held until their receives were posted",
         "Post receives earlier with MPI_Irecv, or send with MPI_Isend and wait later.", true},
        {"no_progress", (double)totals->waits[RKS_WAIT_PROGRESS].ticks,
         "Transfers stood still while their other side computed",
         "Call MPI_Test now and then during that work, or switch on the library's progress "
         "thread."},
    };
    for (size_t i = 0; i < RKS_COUNT(remedies); i++) {
        if (remedies[i].may_be_symptom && has_dominant_culprit(show)) continue;
        if (!rks_stands_out(show, remedies[i].ticks)) continue;
        /* This time is counted at its cause, so it carries none here. */
        rks_report_finding(show->report,
                           &(rks_finding){.id = remedies[i].id,
                                          .level = RKS_LEVEL_INFO,
                                          .advice = remedies[i].advice},
                           "%s: %s, which the findings above include.", remedies[i].what,
                           rks_summed(show, remedies[i].ticks).text);
    }
}

static void tell_unexplained(rks_show *show)
{
    double ticks = show->study->unexplained;
    for (size_t i = 0; i < show->diagnoses->count; i++)
        ticks -= show->diagnoses->items[i].estimated;
    if (!rks_stands_out(show, ticks) || rks_much_is_unknown(show->study) ||
        rks_tell_staggered_start(show, ticks))
        return;
    rks_finding kind = rks_loss(show, "unexplained", ticks,
                                "The late ranks did nothing longer than the others. They may have "
                                "started later, or done something that was not recorded.");
    rks_report_finding(
        show->report, &kind, "Some waiting could not be traced to a cause: %s (%s of the work).",
        rks_summed(show, ticks).text, rks_percent(rks_share_of_work(show, ticks)).text);
}

/* These carry no seconds, so that they never push the solver's findings down. */
static void tell_startup(rks_show *show)
{
    double finalising =
        fmax(show->finalisation - (double)show->study->totals.waits[RKS_WAIT_FINALIZE].ticks, 0);
    /* In an unfinished job, some ranks may still wait there for the others. */
    if (show->study->last_to_finalize == RKS_NONE) finalising = 0;
    double starting = fmax((double)show->study->ledger[RKS_STARTUP] - finalising, 0);
    /* Without MPI or GPUs, a process that starts late was just forked late. */
    bool has_startup =
        show->defs->mpi_rank_count || show->startup > 0 || show->study->gpu.devices.count;
    /* A profiler's steps begin in the middle of a run. */
    if (has_startup && !show->study->gpu.steps.count &&
        share_of_run(show, starting) >= NOTABLE_STARTUP)
        rks_report_finding(
            show->report,
            &(rks_finding){.id = "startup",
                           .level = RKS_LEVEL_INFO,
                           .advice = "It matters only if real runs are as short as this one. "
                                     "Then look at the launcher and at where libraries load from."},
            "Start-up%s took %s of all time (%s). It is kept out of the other findings.",
            2 * show->startup > starting ? ", mostly MPI_Init," : "",
            rks_percent(share_of_run(show, starting)).text, rks_summed(show, starting).text);
    if (share_of_run(show, finalising) >= NOTABLE_STARTUP)
        rks_report_finding(
            show->report,
            &(rks_finding){.id = "finalisation",
                           .level = RKS_LEVEL_INFO,
                           .advice = "It matters only if real runs are as short as this one. "
                                     "Tracers often write their data there."},
            "MPI_Finalize took %s of all time (%s) after the last rank had come. It is kept out of "
            "the other findings.",
            rks_percent(share_of_run(show, finalising)).text, rks_summed(show, finalising).text);
}

void rks_show_findings(rks_show *show)
{
    /* The report sorts them by cost. The last two depend on those before them. */
    static void (*const rules[])(rks_show *) = {
        rks_read_core_use, rks_tell_causes,       rks_tell_gpus,     rks_tell_transfer, rks_tell_io,
        rks_tell_runtime,  tell_tracer,           tell_unrecorded,   tell_unexplained,  tell_order,
        tell_startup,      rks_tell_shared_cores, rks_tell_hot_spot,
    };
    for (size_t i = 0; i < RKS_COUNT(rules); i++)
        rules[i](show);
}
