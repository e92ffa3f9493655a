/* Who loses time, to what, and when. */
#include "analysis/fleet/show.h"

#include "base/text.h"

enum { TOLD_FINDINGS = 3, CHARTED_FINDINGS = 32 };
/* Of all process-hours. */
static const double HIGH_SHARE = 0.05, WARN_SHARE = 0.005;

/* In full, since the tables shorten paths in a terminal. */
static void name_worst_log(rks_fleet_showing *show, const char *id, rks_node *finding)
{
    rks_fleet_store *store = &show->chosen.store;
    sqlite3_stmt *row = rks_fleet_query(
        &show->chosen,
        "SELECT path FROM logs WHERE log = (SELECT log FROM findings WHERE finding = '%s' AND %s "
        "ORDER BY process_seconds DESC, log LIMIT 1)",
        id, show->chosen.logs);
    while (rks_fleet_next(store, row))
        rks_finding_evidence(finding, "The worst: %s", rks_fleet_text(store, row, 0));
}

static void tell(rks_fleet_showing *show, const rks_io_cause_info *cause, double logs, double hours)
{
    const rks_fleet_sums *all = &show->tally.all;
    double share = rks_io_ratio(hours, all->run_hours);
    char advice[200];
    snprintf(advice, sizeof advice,
             "Add --finding %s to see whose jobs these are. 'rankscope report LOG' then says what "
             "to change in each.",
             cause->id);
    rks_finding finding = {cause->id,
                           share >= HIGH_SHARE   ? RKS_LEVEL_HIGH
                           : share >= WARN_SHARE ? RKS_LEVEL_WARN
                                                 : RKS_LEVEL_INFO,
                           0, advice};
    if (rks_setting(show->chosen.store.ctx, "finding"))
        finding.advice = "'rankscope report LOG' says what to change in each of the jobs below.";
    rks_node *told = rks_report_finding(
        show->report, &finding, "%s: %s process-hour%s lost, %s of all, in %s of %s logs.",
        cause->title, hours < 1 ? "under 1" : rks_count(hours).text, hours < 1.5 ? "" : "s",
        rks_percent(share).text, rks_count(logs).text, rks_count(all->logs).text);
    name_worst_log(show, cause->id, told);
    rks_finding_evidence(told, "Cost (%s): %s, times the job's processes.", cause->basis,
                         cause->formula);
}

void rks_fleet_show_findings(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {
        {"title", "Finding"},
        {"id", "Id"},
        {"logs", "Logs", RKS_UNIT_COUNT},
        {"share_of_logs", "Share", RKS_UNIT_RATIO},
        {"high", NULL, RKS_UNIT_COUNT},
        {"lost_hours", RKS_FLEET_LOST, RKS_UNIT_NUMBER},
        {"owner", "Lies with"},
    };
    rks_fleet_store *store = &show->chosen.store;
    sqlite3_stmt *rows = rks_fleet_findings(&show->chosen);
    if (!rks_fleet_next(store, rows)) {
        rks_put_list(rks_report_data(show->report), "by_finding");
        rks_report_finding(show->report, &(rks_finding){"nothing_lost", RKS_LEVEL_OK, 0, ""},
                           "No job has a finding.");
        return;
    }
    rks_node *section = rks_report_section(show->report, "findings", "How common each finding is");
    rks_node *chart = rks_section_chart(section, "", RKS_CHART_BARS, (rks_column){"Finding"},
                                        (rks_column){"Process-hours lost", RKS_UNIT_NUMBER});
    rks_fleet_sheet sheet = rks_fleet_sheet_begin(show->report, section, "by_finding", fields,
                                                  RKS_COUNT(fields), CHARTED_FINDINGS);
    double lost[CHARTED_FINDINGS];
    size_t count = 0;
    do {
        const char *id = rks_fleet_text(store, rows, 0);
        rks_io_cause cause = rks_fleet_cause_of(id);
        const rks_io_cause_info *known = cause < RKS_IO_CAUSES ? &rks_io_causes[cause] : NULL;
        double logs = rks_fleet_number(rows, 1);
        lost[count] = rks_fleet_number(rows, 3);
        if (known && count < TOLD_FINDINGS && lost[count] > 0) tell(show, known, logs, lost[count]);
        rks_chart_label(chart, known ? known->title : id);
        rks_fleet_put_text(&sheet, known ? known->title : id);
        rks_fleet_put_text(&sheet, id);
        rks_fleet_put(&sheet, logs);
        rks_fleet_put(&sheet, rks_io_ratio(logs, show->tally.all.logs));
        rks_fleet_put_column(&sheet, store, rows, 2);
        rks_fleet_put(&sheet, lost[count]);
        rks_fleet_put_text(&sheet, known ? known->owner : "");
    } while (++count < CHARTED_FINDINGS && rks_fleet_next(store, rows));
    rks_chart_series(chart, "Process-hours lost", NULL, lost, count);
    if (lost[0] == 0)
        rks_report_finding(show->report, &(rks_finding){"nothing_lost", RKS_LEVEL_OK, 0, ""},
                           "I/O is a small part of every job that has a finding.");
}

#define SUM_FIELDS                                                                                 \
    {"logs", "Logs", RKS_UNIT_COUNT}, {"run_hours", "Hours", RKS_UNIT_NUMBER},                     \
        {"io_hours", "In I/O", RKS_UNIT_NUMBER}, {"lost_hours", RKS_FLEET_LOST, RKS_UNIT_NUMBER},  \
        {"lost_share", "Lost", RKS_UNIT_RATIO},                                                    \
    {                                                                                              \
        "bytes", NULL, RKS_UNIT_BYTES                                                              \
    }

static void put_sums(rks_fleet_sheet *sheet, const rks_fleet_sums *sums)
{
    const double values[] = {sums->logs,
                             sums->run_hours,
                             sums->io_hours,
                             sums->lost_hours,
                             rks_io_ratio(sums->lost_hours, sums->run_hours),
                             sums->bytes};
    for (size_t i = 0; i < RKS_COUNT(values); i++)
        rks_fleet_put(sheet, values[i]);
}

static sqlite3_stmt *prepare_user_names(rks_fleet_store *store)
{
    return rks_fleet_prepare(store,
                             "SELECT " RKS_FLEET_USER("one") " FROM (SELECT ? AS uid) AS one");
}

static void put_name(rks_fleet_sheet *sheet, rks_fleet_store *store, sqlite3_stmt *user_names,
                     const char *name, int64_t uid)
{
    if (!name && rks_fleet_run(store, user_names, RKS_SQL_INT(uid)))
        name = rks_fleet_text(store, user_names, 0);
    rks_fleet_put_text(sheet, name && *name ? name : "(unknown)");
}

static const char *main_finding(const rks_fleet_group *group)
{
    rks_io_cause worst = 0;
    for (rks_io_cause cause = 1; cause < RKS_IO_CAUSES; cause++)
        if (group->hours_by_cause[cause] > group->hours_by_cause[worst]) worst = cause;
    return group->hours_by_cause[worst] > 0 ? rks_io_causes[worst].id : "";
}

void rks_fleet_show_groups(rks_fleet_showing *show, rks_fleet_grouping by)
{
    static const struct {
        const char *key, *title, *noun;
    } kinds[] = {{"users", "Users who lose most", "User"},
                 {"programs", "Programs that lose most", "Program"},
                 {"file_systems", "File systems, by the jobs that mainly use them", "File system"}};
    const rks_fleet_field fields[] = {
        {"name", kinds[by].noun}, SUM_FIELDS, {"main_finding", "Main finding"}};
    const rks_fleet_groups *groups = &show->tally.groups[by];
    rks_fleet_store *store = &show->chosen.store;
    sqlite3_stmt *user_names = prepare_user_names(store);
    rks_node *section = rks_report_section(show->report, kinds[by].key, kinds[by].title);
    rks_fleet_sheet sheet = rks_fleet_sheet_begin(show->report, section, kinds[by].key, fields,
                                                  RKS_COUNT(fields), show->terminal_rows);
    for (size_t i = 0; i < RKS_MIN(groups->list.count, (size_t)show->chosen.limit); i++) {
        const rks_fleet_group *group = &groups->list.items[i];
        put_name(&sheet, store, user_names, group->name, group->uid);
        if (!group->name) rks_put_integer(sheet.object, "uid", group->uid);
        put_sums(&sheet, &group->sums);
        rks_fleet_put_text(&sheet, main_finding(group));
    }
}

void rks_fleet_show_periods(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {{"period", "From"},
                                             SUM_FIELDS,
                                             {"worst_user", "Worst user"},
                                             {"worst_program", "Worst program"}};
    const rks_fleet_tally *tally = &show->tally;
    rks_fleet_store *store = &show->chosen.store;
    sqlite3_stmt *user_names = prepare_user_names(store);
    char title[40];
    snprintf(title, sizeof title, "Over time, by %s", tally->period_unit);
    rks_put_text(rks_report_data(show->report), "period_unit", tally->period_unit);
    rks_node *section = rks_report_section(show->report, "periods", title);
    if (tally->period_count > 1) {
        rks_node *chart = rks_section_chart(section, "", RKS_CHART_COLUMNS, (rks_column){"From"},
                                            (rks_column){"Process-hours lost", RKS_UNIT_NUMBER});
        double lost[RKS_FLEET_MOST_PERIODS];
        for (size_t i = 0; i < tally->period_count; i++) {
            rks_chart_label(chart, tally->periods[i].label);
            lost[i] = tally->periods[i].sums.lost_hours;
        }
        rks_chart_series(chart, "Process-hours lost", NULL, lost, tally->period_count);
    }
    rks_fleet_sheet sheet = rks_fleet_sheet_begin(show->report, section, "periods", fields,
                                                  RKS_COUNT(fields), RKS_FLEET_MOST_PERIODS);
    for (size_t i = 0; i < tally->period_count; i++) {
        const rks_fleet_period *period = &tally->periods[i];
        if (period->sums.logs == 0) continue;
        rks_fleet_put_text(&sheet, period->label);
        put_sums(&sheet, &period->sums);
        for (int by = RKS_FLEET_BY_USER; by <= RKS_FLEET_BY_PROGRAM; by++) {
            const struct rks_fleet_leader *worst = &period->worst[by];
            if (worst->lost_hours > 0)
                put_name(&sheet, store, user_names, worst->name, worst->uid);
            else
                rks_fleet_put_text(&sheet, "");
        }
    }
    if (tally->undated_logs > 0)
        rks_section_note(section, "Logs left out for lack of a believable start time: %s.",
                         rks_count(tally->undated_logs).text);
}
