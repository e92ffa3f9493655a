/* `fleet report`: the headline, and the order of the parts. */
#include <rankscope/fleet.h>

#include "analysis/fleet/show.h"
#include "base/text.h"
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { USUAL_ROWS = 20, USUAL_TERMINAL_ROWS = 10 };

static rks_figure day_of(double seconds)
{
    rks_figure day = {""};
    time_t moment = (time_t)seconds;
    struct tm parts;
    if (localtime_r(&moment, &parts)) strftime(day.text, sizeof day.text, "%Y-%m-%d", &parts);
    return day;
}

static void show_title(rks_fleet_showing *show, const char *store)
{
    const rks_fleet_tally *tally = &show->tally;
    char span[80] = "";
    if (tally->period_count)
        snprintf(span, sizeof span, ", %s to %s", day_of(tally->first_start).text,
                 day_of(tally->last_start).text);
    rks_report_title(show->report, "I/O of the jobs in %s%s%s%s", store, span,
                     show->chosen.filtered ? "; " : "", show->chosen.description);
}

static void show_totals(rks_fleet_showing *show)
{
    const rks_fleet_tally *tally = &show->tally;
    const rks_fleet_sums *all = &tally->all;
    const struct {
        const char *key, *label;
        rks_unit unit;
        double value;
    } rows[] = {
        {"logs", "Logs", RKS_UNIT_COUNT, all->logs},
        {"users", "Users", RKS_UNIT_COUNT, (double)tally->groups[RKS_FLEET_BY_USER].list.count},
        {"programs", NULL, RKS_UNIT_COUNT, (double)tally->groups[RKS_FLEET_BY_PROGRAM].list.count},
        {"run_hours", "Process-hours", RKS_UNIT_NUMBER, all->run_hours},
        {"io_hours", NULL, RKS_UNIT_NUMBER, all->io_hours},
        {"io_share", "Of those, in I/O", RKS_UNIT_RATIO,
         rks_io_ratio(all->io_hours, all->run_hours)},
        {"lost_hours", "Process-hours lost", RKS_UNIT_NUMBER, all->lost_hours},
        {"logs_where_io_matters", "Logs where I/O matters", RKS_UNIT_COUNT, tally->slow_logs},
        {"bytes", "Data moved", RKS_UNIT_BYTES, all->bytes},
        {"partial_logs", tally->partial_logs > 0 ? "Logs with partial data" : NULL, RKS_UNIT_COUNT,
         tally->partial_logs},
        {"first_start", NULL, RKS_UNIT_NUMBER, tally->first_start},
        {"last_start", NULL, RKS_UNIT_NUMBER, tally->last_start},
    };
    rks_node *totals = rks_put_object(rks_report_data(show->report), "totals");
    rks_node *headline = rks_report_headline(show->report);
    for (size_t i = 0; i < RKS_COUNT(rows); i++) {
        rks_put_number(totals, rows[i].key, rows[i].value);
        if (rows[i].label && (i == 0 || all->logs > 0))
            rks_fact(headline, rows[i].label, rows[i].unit, rows[i].value);
    }
}

static void show_nothing(rks_fleet_showing *show)
{
    static const char *const lists[] = {"by_finding", "users",   "programs",  "file_systems",
                                        "jobs",       "periods", "job_stats", "file_stats"};
    for (size_t i = 0; i < RKS_COUNT(lists); i++)
        rks_put_list(rks_report_data(show->report), lists[i]);
    bool filtered = show->chosen.filtered;
    rks_finding finding = {"no_logs", RKS_LEVEL_INFO, 0,
                           filtered ? "Widen them. --csv users and --csv programs list the names."
                                    : "Add some with 'rankscope fleet add STORE FOLDER'."};
    rks_report_finding(show->report, &finding, "%s",
                       filtered ? "No log matches the filters." : "The store has no usable log.");
}

static void show_outdated(rks_fleet_showing *show)
{
    int64_t count = rks_fleet_outdated_jobs(&show->chosen.store);
    rks_put_integer(rks_report_data(show->report), "outdated_logs", count);
    if (count == 0) return;
    rks_finding finding = {"outdated_logs", RKS_LEVEL_INFO, 0,
                           "Have those that still exist judged anew, in place.",
                           "rankscope fleet add STORE --rejudge"};
    rks_report_finding(
        show->report, &finding,
        "An earlier release judged %s of the store's logs, so their own reports may differ.",
        rks_count((double)count).text);
}

static void show_parts(rks_fleet_showing *show)
{
    rks_fleet_show_findings(show);
    for (rks_fleet_grouping by = 0; by < RKS_FLEET_GROUPINGS; by++)
        rks_fleet_show_groups(show, by);
    rks_fleet_show_worst_jobs(show);
    rks_fleet_show_periods(show);
    rks_fleet_show_job_stats(show);
    rks_fleet_show_file_stats(show);
}

static rks_status fill(rks_fleet_showing *show, rks_context *ctx, const char *store, rks_error *err)
{
    rks_fleet_selection *chosen = &show->chosen;
    RKS_TRY(rks_fleet_select(chosen, ctx, store, USUAL_ROWS, err));
    RKS_TRY(rks_fleet_count(chosen, &show->tally, err));
    RKS_TRY(rks_report_open(&show->report, err));
    show->terminal_rows = rks_setting(ctx, "limit") ? (size_t)chosen->limit : USUAL_TERMINAL_ROWS;
    show_title(show, store);
    show_totals(show);
    (show->tally.all.logs > 0 ? show_parts : show_nothing)(show);
    show_outdated(show);
    rks_fleet_show_problems(show);
    RKS_TRY(rks_fleet_check(&chosen->store, err));
    return rks_report_finish(show->report, "fleet", true, err);
}

rks_status rks_fleet_report(rks_context *ctx, const char *store, rks_report **out, rks_error *err)
{
    rks_fleet_showing show = {0};
    rks_status status = fill(&show, ctx, store, err);
    rks_fleet_tally_release(&show.tally);
    rks_fleet_selection_release(&show.chosen);
    if (status != RKS_OK) rks_report_close(show.report);
    *out = status == RKS_OK ? show.report : NULL;
    return status;
}
