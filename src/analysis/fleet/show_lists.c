/* Single jobs, files and bad logs. */
#include "analysis/fleet/show.h"

#include "base/text.h"

typedef struct listing {
    const char *key;
    const rks_fleet_field *fields;
    size_t count;
    int seconds_column, bytes_column; /* to be summed under the table; or 0 */
} listing;

static void list(rks_fleet_showing *show, rks_node *section, listing what, sqlite3_stmt *rows)
{
    rks_fleet_store *store = &show->chosen.store;
    rks_fleet_sheet sheet = rks_fleet_sheet_begin(show->report, section, what.key, what.fields,
                                                  what.count, show->terminal_rows);
    double seconds = 0, bytes = 0, count = 0;
    for (; rks_fleet_next(store, rows); count++) {
        for (int column = 0; column < (int)what.count; column++)
            rks_fleet_put_column(&sheet, store, rows, column);
        if (!what.bytes_column) continue;
        seconds += rks_fleet_number(rows, what.seconds_column);
        bytes += rks_fleet_number(rows, what.bytes_column);
    }
    if (what.bytes_column && count > 1)
        rks_section_note(section, "The first %s together: %s in %s, which is %s/s.",
                         rks_count(count).text, rks_bytes(bytes).text, rks_seconds(seconds).text,
                         rks_bytes(rks_io_ratio(bytes, seconds)).text);
}

void rks_fleet_show_worst_jobs(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {
        {"job_id", "Job"},
        {"user", "User"},
        {"program", "Program"},
        {"processes", "Processes", RKS_UNIT_COUNT},
        {"start_time", NULL, RKS_UNIT_NUMBER},
        {"run_seconds", "Run time", RKS_UNIT_SECONDS},
        {"io_seconds", NULL, RKS_UNIT_SECONDS},
        {"lost_seconds", NULL, RKS_UNIT_SECONDS},
        {"lost_hours", RKS_FLEET_LOST, RKS_UNIT_NUMBER},
        {"main_finding", "Main finding"},
        {"path", "Log"},
    };
    if (show->tally.all.lost_hours <= 0) {
        rks_put_list(rks_report_data(show->report), "jobs");
        return;
    }
    sqlite3_stmt *rows = rks_fleet_query(
        &show->chosen,
        "SELECT job_id, " RKS_FLEET_USER(
            "jobs") ", program, processes, start_time, run_seconds, "
                    "io_seconds, lost_seconds, lost / 3600, main_finding, path FROM "
                    "(SELECT log, lost_seconds * processes AS lost FROM jobs WHERE " RKS_FLEET_LOSS
                    " > "
                    "0 AND %s "
                    "ORDER BY lost DESC, log" RKS_FLEET_LIMIT ") "
                    "CROSS JOIN jobs USING (log) CROSS JOIN logs USING (log) ORDER BY lost DESC, "
                    "log",
        show->chosen.jobs);
    rks_node *section = rks_report_section(show->report, "jobs", "Jobs that lose most");
    list(show, section, (listing){"jobs", fields, RKS_COUNT(fields)}, rows);
}

static rks_node *ordered_section(rks_fleet_showing *show, const char *key, const char *noun,
                                 const char *order)
{
    char title[80];
    snprintf(title, sizeof title, "%s by %s (%s)", noun, order ? order : "total_bytes",
             show->chosen.module);
    return rks_report_section(show->report, key, title);
}

void rks_fleet_show_job_stats(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {
        {"log_file"},
        {"job_id", "Job"},
        {"uid", NULL, RKS_UNIT_ID},
        {"nprocs", "Processes", RKS_UNIT_COUNT},
        {"start_time", NULL, RKS_UNIT_NUMBER},
        {"end_time", NULL, RKS_UNIT_NUMBER},
        {"run_time", "Run time", RKS_UNIT_SECONDS},
        {"perf_by_slowest", "Rate", RKS_UNIT_BYTES_PER_SECOND},
        {"time_by_slowest", "I/O time", RKS_UNIT_SECONDS},
        {"total_bytes", "Data", RKS_UNIT_BYTES},
        {"total_files", "Files", RKS_UNIT_COUNT},
        {"partial_flag", "Partial", .is_flag = true},
        {"command", "Command"},
    };
    list(show, ordered_section(show, "job_stats", "Jobs", show->chosen.job_order),
         (listing){"job_stats", fields, RKS_COUNT(fields), .seconds_column = 8, .bytes_column = 9},
         rks_fleet_job_stats(&show->chosen));
}

void rks_fleet_show_file_stats(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {
        {"file", "File"},
        {"perf_by_slowest", "Rate", RKS_UNIT_BYTES_PER_SECOND},
        {"time_by_slowest", "I/O time", RKS_UNIT_SECONDS},
        {"total_bytes", NULL, RKS_UNIT_BYTES},
        {"bytes_read", "Read", RKS_UNIT_BYTES},
        {"bytes_written", "Written", RKS_UNIT_BYTES},
        {"reads", "Reads", RKS_UNIT_COUNT},
        {"writes", "Writes", RKS_UNIT_COUNT},
        {"total_jobs", "Logs", RKS_UNIT_COUNT},
    };
    rks_node *section = ordered_section(show, "file_stats", "Files", show->chosen.file_order);
    list(show, section,
         (listing){"file_stats", fields, RKS_COUNT(fields), .seconds_column = 2, .bytes_column = 3},
         rks_fleet_file_stats(&show->chosen));
    if (show->tally.files_left_out > 0)
        rks_section_note(section,
                         "Left out, as the quickest files of logs with very many: %s. 'fleet add "
                         "--most-files' keeps more.",
                         rks_count(show->tally.files_left_out).text);
}

void rks_fleet_show_problems(rks_fleet_showing *show)
{
    static const rks_fleet_field fields[] = {
        {"path", "Log"}, {"state", "State"}, {"problem", "Problem"}};
    sqlite3_stmt *row =
        rks_fleet_query(&show->chosen, "SELECT total(state = 'bad'), total(state = 'damaged') "
                                       "FROM logs WHERE problem IS NOT NULL");
    if (!rks_fleet_next(&show->chosen.store, row)) return;
    double bad = rks_fleet_number(row, 0), damaged = rks_fleet_number(row, 1);
    rks_put_number(rks_report_data(show->report), "bad_logs", bad);
    rks_put_number(rks_report_data(show->report), "damaged_logs", damaged);
    if (bad + damaged == 0) {
        rks_put_list(rks_report_data(show->report), "problems");
        return;
    }
    rks_node *section = rks_report_section(show->report, "problems", "Logs with problems");
    rks_section_note(
        section,
        "In the whole store: %s bad, which count nowhere, and %s damaged, whose intact "
        "part counts. --csv problems lists all.",
        rks_count(bad).text, rks_count(damaged).text);
    list(show, section, (listing){"problems", fields, RKS_COUNT(fields)},
         rks_fleet_problems(&show->chosen));
}
