/* What the trace cannot tell, and how far the figures can be trusted. */
#include "analysis/trace/hang.h"
#include "analysis/trace/show.h"
#include "trace/gpu.h"
#include "trace/last_state.h"
#include <stdlib.h>
#include <string.h>

static void report_damage(rks_show *show)
{
    uint32_t damaged = 0;
    uint32_t first = 0;
    for (uint32_t location = show->defs->location_count; location-- > 0;) {
        if (!show->study->locations[location].damaged) continue;
        damaged++;
        first = location;
    }
    if (!damaged) return;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "damaged",
                       .level = RKS_LEVEL_WARN,
                       .leads = true,
                       .advice = "If the job was killed or the disk filled up, choose the part "
                                 "before the damage with --end, or record the run again."},
        "The events of %s of %s locations are damaged or missing, so the figures are incomplete.",
        rks_count(damaged).text, rks_count(show->defs->location_count).text);
    rks_finding_evidence(finding, "The first is %s.", rks_location_phrase(show, first).text);
    rks_finding_evidence(finding,
                         "Calls, times and waits are lower bounds. Waiting for a lost event cannot "
                         "be seen, and may be blamed on the rank that passed it on.");
    rks_finding_evidence(finding, "Efficiency leaves out ranks whose main thread is damaged.");
}

static double worst_violation(const rks_study *study)
{
    return rks_defs_seconds(study->defs, (double)study->worst_violation);
}

static bool clocks_are_apart(const rks_study *study)
{
    rks_order_check order = {study->totals.dependencies, study->totals.violations,
                             study->worst_violation};
    return rks_clocks_are_apart(&order, study->defs->ticks_per_second);
}

void rks_warn_of_clocks(rks_context *ctx, const rks_study *study)
{
    if (clocks_are_apart(study) && !study->alignment)
        rks_warn(ctx, "%s: the ranks' clocks disagree by up to %s, which distorts waiting times",
                 study->name, rks_seconds(worst_violation(study)).text);
}

static void report_alignment(rks_show *show, const rks_alignment *done)
{
    double spread = rks_in_seconds(show, (double)done->spread);
    double uncertainty =
        rks_in_seconds(show, (double)RKS_MAX(done->uncertainty, show->study->worst_violation));
    rks_put_number(show->data, "clock_spread_s", spread);
    rks_put_number(show->data, "clock_drift_ppm", done->largest_drift * 1e6);
    rks_put_number(show->data, "clock_uncertainty_s", done->unknown_ranks ? NAN : uncertainty);
    rks_node *facts = rks_report_headline(show->report);
    if (done->unknown_ranks)
        rks_fact_text(facts, "Clocks", "were %s apart; aligned, but %s only roughly",
                      rks_seconds(spread).text, rks_count(done->unknown_ranks).text);
    else if (done->moved_ranks)
        rks_fact_text(facts, "Clocks", "were %s apart%s; aligned to about %s",
                      rks_seconds(spread).text, done->largest_drift > 0 ? " and drifted" : "",
                      rks_seconds(uncertainty).text);
}

static void report_clocks(rks_show *show)
{
    const rks_study *study = show->study;
    const rks_totals *totals = &study->totals;
    double worst = worst_violation(study);
    rks_put_integer(show->data, "clock_violations", (int64_t)totals->violations);
    rks_put_number(show->data, "worst_clock_violation_s", worst);
    rks_put_bool(show->data, "clocks_aligned", study->alignment != NULL);
    if (study->alignment) report_alignment(show, study->alignment);
    /* What is left within the uncertainty of an alignment is in the headline already. */
    if (!totals->violations ||
        (study->alignment && study->worst_violation <= 2 * study->alignment->uncertainty))
        return;

    bool serious = clocks_are_apart(study);
    const char *advice = "Nothing to do, but do not trust waits that are as short as this.";
    if (serious)
        advice = study->keeps_clocks && !study->alignment
                     ? "Give --align-clocks, and not --raw-clocks. Until then, do not trust "
                       "waits of this size, their causes or the critical path."
                     : "No offset or drift explains all of this, so records may be missing. Do not "
                       "trust waits that are shorter than this.";
    rks_node *finding =
        rks_report_finding(show->report,
                           &(rks_finding){.id = "clocks",
                                          .level = serious ? RKS_LEVEL_WARN : RKS_LEVEL_INFO,
                                          .leads = serious,
                                          .advice = advice},
                           "The ranks' clocks disagree by up to %s.", rks_seconds(worst).text);
    rks_finding_evidence(
        finding, "%s of %s receives and collectives end before what they depend on begins.",
        rks_count((double)totals->violations).text, rks_count((double)totals->dependencies).text);
    rks_warn_of_clocks(show->ctx, study);
}

static void report_absent_ranks(rks_show *show)
{
    const char *all = rks_defs_property(show->defs, RKS_PROPERTY_JOB_RANKS);
    uint32_t present = 0;
    for (uint32_t rank = 0; rank < show->defs->rank_count; rank++)
        present += !show->defs->ranks[rank].is_absent;
    if (!*all) return;
    rks_put_integer(show->data, "job_ranks", strtol(all, NULL, 10));
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "absent_ranks",
                       .level = RKS_LEVEL_INFO,
                       .advice =
                           "Record every rank, and name the folder that holds all their files."},
        "The trace has %u of %s ranks.", present, all);
    rks_finding_evidence(
        finding, "%s",
        present == 1 ? "One rank cannot tell whether it waited for others."
                     : "Waits are lower bounds, the last rank seen may itself have been waiting, "
                       "and the rest of a collective is transfer or an absent rank.");
}

/* What the reader repaired or assumed. */
static void report_notes(rks_show *show)
{
    const char *notes = rks_defs_property(show->defs, RKS_PROPERTY_NOTES);
    if (!*notes) return;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){.id = "input_notes",
                       .level = RKS_LEVEL_INFO,
                       .advice = "Bear this in mind where it touches a finding."},
        "Reading the input left these notes.");
    for (size_t length; *notes; notes += length + (notes[length] != '\0')) {
        length = strcspn(notes, "\n");
        rks_finding_evidence(finding, "%.*s", (int)length, notes);
    }
}

static void report_unknown(rks_show *show)
{
    const rks_study *study = show->study;
    if (!rks_much_is_unknown(study) || !rks_untold(study) || rks_report_has_hang(show->report))
        return;
    rks_wait_kind most = 0;
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++)
        if (study->totals.waits[kind].unknown > study->totals.waits[most].unknown) most = kind;
    double share = rks_share(rks_untold(study), rks_worked(study));
    bool is_of_groups = study->has_group_calls;
    if (is_of_groups && share < RKS_INFO_SHARE) return;
    bool serious = share >= RKS_HIGH_SHARE && !is_of_groups;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){
            .id = "waits_unknown",
            .level = serious ? RKS_LEVEL_WARN : RKS_LEVEL_INFO,
            .leads = serious,
            .advice =
                is_of_groups
                    ? "The waiting found is a lower bound. To see the rest, open the files of all "
                      "ranks together, recorded over the same steps with record_shapes=True."
                    : "The waiting found is a lower bound. To see the rest, record the "
                      "run with 'rankscope record --trace', and give each thread a core of its "
                      "own."},
        "For %s (%s of the work) the trace cannot tell waiting from transfer.",
        rks_summed(show, rks_untold(study)).text, rks_percent(share).text);
    rks_finding_evidence(finding, "Most of it is in calls that can have the wait state %s.",
                         rks_wait_states[most].name);
    if (study->matching.blind_ranks)
        rks_finding_evidence(finding,
                             "%s ranks post non-blocking receives but never record their end, as "
                             "under EZTrace. Their waits are inferred from the times of the sends.",
                             rks_count((double)study->matching.blind_ranks).text);
}

static void report_unmatched(rks_show *show)
{
    const rks_totals *totals = &show->study->totals;
    bool explained = show->study->matching.blind_ranks ||
                     *rks_defs_property(show->defs, RKS_PROPERTY_UNFINISHED);
    if (explained || totals->unmatched_sends + totals->unmatched_receives == 0) return;
    rks_report_finding(show->report,
                       &(rks_finding){.id = "unmatched",
                                      .level = RKS_LEVEL_INFO,
                                      .advice = "Unless the trace is cut or measurement was off, "
                                                "look for messages that are never received."},
                       "%s sends and %s receives have no partner in the trace.",
                       rks_count((double)totals->unmatched_sends).text,
                       rks_count((double)totals->unmatched_receives).text);
}

void rks_show_caveats(rks_show *show)
{
    report_damage(show);
    report_clocks(show);
    report_absent_ranks(show);
    report_notes(show);
    report_unknown(show);
    report_unmatched(show);
}

void rks_show_coverage(rks_show *show)
{
    static const rks_column columns[] = {
        {"Event kind", RKS_UNIT_TEXT}, {"Events", RKS_UNIT_COUNT}, {0}};
    const rks_totals *totals = &show->study->totals;
    show->ranked = 0;
    for (int kind = 0; kind < RKS_EVENT_LIMIT; kind++)
        if (totals->unanalysed[kind]) rks_ranking_add(show, kind, (double)totals->unanalysed[kind]);
    rks_ranking_sort(show, SIZE_MAX);
    rks_node *data = rks_put_object(show->data, "not_analysed");
    if (!show->ranked && !totals->partial_collectives) return;

    rks_node *section = rks_report_section(show->report, "coverage", "Not analysed");
    if (totals->partial_collectives)
        rks_section_note(section, "%s collectives lack members, or their members disagree.",
                         rks_count((double)totals->partial_collectives).text);
    if (!show->ranked) return;
    rks_node *table = rks_section_table(section, "Event kinds", columns, show->ranked);
    RKS_EACH_RANKED (entry, show) {
        const char *name = rks_event_layouts[entry->index].name;
        rks_put_integer(data, name, (int64_t)totals->unanalysed[entry->index]);
        rks_cell_text(table, name);
        rks_cell(table, entry->value);
    }
}
