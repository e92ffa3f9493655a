#include "analysis/trace/analysis.h"
#include "analysis/trace/hang.h"
#include "analysis/trace/show.h"
#include "base/team.h"

static void put_ledger(rks_show *show)
{
    uint64_t total = 0;
    for (rks_account account = 0; account < RKS_ACCOUNTS; account++)
        total += show->study->ledger[account];
    rks_put_number(show->data, "total_s", rks_in_seconds(show, (double)total));
    rks_node *ledger = rks_put_object(show->data, "time_s");
    for (rks_account account = 0; account < RKS_ACCOUNTS; account++)
        rks_put_number(ledger, rks_account_keys[account],
                       rks_in_seconds(show, (double)show->study->ledger[account]));
}

static void show_headline(rks_show *show)
{
    const rks_study *study = show->study;
    double duration = rks_in_seconds(show, (double)(study->end - study->begin));
    rks_report_title(show->report, "%s", study->name);
    rks_put_integer(show->data, "events", (int64_t)study->totals.events);
    rks_put_integer(show->data, "ranks", study->scope.rank_count);
    rks_put_integer(show->data, "locations", study->scope.location_count);
    rks_put_number(show->data, "duration_s", duration);
    rks_put_number(show->data, "begin_s", rks_study_moment(study, study->begin));
    rks_put_number(show->data, "end_s", rks_study_moment(study, study->end));

    rks_node *facts = rks_report_headline(show->report);
    rks_fact(facts, "Duration", RKS_UNIT_SECONDS, duration);
    if (study->scope.has_window)
        rks_fact_text(facts, "Window", "%s to %s", rks_moment_phrase(show, study->begin).text,
                      rks_moment_phrase(show, study->end).text);
    if (study->scope.has_ranks)
        rks_fact_text(facts, "Ranks", "%s of %s", rks_count(study->scope.rank_count).text,
                      rks_count(show->defs->rank_count).text);
    else
        rks_fact(facts, "Ranks", RKS_UNIT_COUNT, study->scope.rank_count);
    if (study->scope.location_count > study->scope.rank_count)
        rks_fact(facts, "Locations", RKS_UNIT_COUNT, study->scope.location_count);
    rks_fact(facts, "Events", RKS_UNIT_COUNT, (double)study->totals.events);
    if (rks_much_is_unknown(study) && study->waiting)
        rks_fact_text(facts, "Waiting", "at least %s",
                      rks_summed(show, (double)study->waiting).text);
    else if (rks_much_is_unknown(study))
        rks_fact_text(facts, "Waiting", "unknown");
    else if (rks_has_waiting_to_show(study))
        rks_fact_text(facts, "Waiting", "%s (%s of the work)",
                      rks_summed(show, (double)study->waiting).text,
                      rks_percent(rks_share((double)study->waiting, rks_worked(study))).text);
    if (rks_is_parallel(study))
        rks_fact(facts, "Parallel efficiency", RKS_UNIT_RATIO,
                 study->efficiency.factors[RKS_FACTOR_PARALLEL]);
}

rks_status rks_show_study(rks_context *ctx, const rks_study *study, rks_report *report,
                          rks_error *err)
{
    static void (*const parts[])(rks_show *) = {
        show_headline,          put_ledger,          rks_show_caveats,  rks_show_findings,
        rks_show_gpus,          rks_show_steps,      rks_show_causes,   rks_show_waits,
        rks_show_critical_path, rks_show_efficiency, rks_show_profile,  rks_show_communication,
        rks_show_files,         rks_show_gauges,     rks_show_coverage,
    };
    rks_show show;
    rks_status st = rks_show_open(&show, ctx, study, report, err);
    if (st == RKS_OK) st = rks_report_hang(show.defs, report, err);
    if (st == RKS_OK) st = rks_report_dropped(show.defs, report, err);
    for (size_t i = 0; st == RKS_OK && i < RKS_COUNT(parts); i++)
        parts[i](&show);
    rks_show_release(&show);
    return st;
}

rks_status rks_analysis_report(rks_context *ctx, rks_trace *trace, rks_report *report,
                               rks_error *err)
{
    rks_study *study;
    RKS_TRY(rks_study_run(ctx, trace, RKS_STUDY_FULL, NULL, &study, err));
    rks_status st = rks_team_rank(ctx) == 0 ? rks_show_study(ctx, study, report, err) : RKS_OK;
    rks_study_close(study);
    return st;
}
