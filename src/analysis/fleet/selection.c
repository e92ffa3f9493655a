#include "analysis/fleet/selection.h"

#include "analysis/io/diagnosis.h"
#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In the order of their SQL parameters. */
enum { SINCE, UNTIL, USER, PROGRAM, FILE_SYSTEM, FINDING, MODULE, LIMIT };

static const struct filter {
    const char *option, *condition;
} filters[] = {
    [SINCE] = {"since", "start_time >= ?1"},
    [UNTIL] = {"until", "start_time < ?2"},
    [USER] = {"user", "(uid = ?3 OR uid IN (SELECT uid FROM users WHERE name = ?3))"},
    [PROGRAM] = {"program", "(program = ?4 OR program GLOB ?4)"},
    [FILE_SYSTEM] = {"file-system", "file_system IN (?5, rtrim(?5, '/'))"},
    [FINDING] = {"finding", "log IN (SELECT log FROM findings WHERE finding = ?6)"},
};

/* The local time at which a year, month or day begins, or at which it is over. */
static rks_status read_date(const rks_context *ctx, int which, rks_fleet_value *value,
                            rks_error *err)
{
    const char *text = rks_setting(ctx, filters[which].option);
    if (!text) return RKS_OK;
    long parts[3] = {0, 1, 1};
    size_t count = 0;
    const char *at = text + strspn(text, " ");
    while (count < 3 && isdigit((unsigned char)*at)) {
        char *end;
        parts[count++] = strtol(at, &end, 10);
        at = end + (*end == '-' || *end == '/');
    }
    bool fine = !at[strspn(at, " ")] && parts[0] >= 1970 && parts[0] <= 9999 && parts[1] <= 12 &&
                parts[2] <= 31;
    struct tm day = {.tm_isdst = -1};
    if (fine) {
        day.tm_year = (int)parts[0] - 1900;
        day.tm_mon = (int)parts[1] - 1;
        day.tm_mday = (int)parts[2];
        struct tm normal = day;
        timegm(&normal);
        fine = normal.tm_mday == day.tm_mday && normal.tm_mon == day.tm_mon;
    }
    if (!fine)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--%s %s: give a year, month or day, such as 2025, 2025-03 or 2025-03-14",
                        filters[which].option, text);
    if (which == UNTIL) ++*(count == 1 ? &day.tm_year : count == 2 ? &day.tm_mon : &day.tm_mday);
    *value = RKS_SQL_INT(mktime(&day));
    return RKS_OK;
}

static rks_status read_names(rks_fleet_selection *chosen, const rks_context *ctx, rks_error *err)
{
    const char *findings[RKS_IO_CAUSES + 1] = {0};
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++)
        findings[cause] = rks_io_causes[cause].id;
    int finding = RKS_IO_CAUSES;
    RKS_TRY(rks_setting_choice(ctx, "finding", findings, &finding, err));
    chosen->parameters[FINDING] = RKS_SQL_TEXT(findings[finding]);

    static const char *const modules[] = {"POSIX", "MPI-IO", "STDIO", "DFS", "DAOS", NULL};
    int module = 0;
    RKS_TRY(rks_setting_choice(ctx, "module", modules, &module, err));
    chosen->module = modules[module];
    chosen->parameters[MODULE] = RKS_SQL_TEXT(chosen->module);

    enum { JOBS_ONLY = 3 };
    static const char *const orders[] = {
        "total_bytes",   "time_by_slowest", "perf_by_slowest", "total_files", "bytes_read",
        "bytes_written", "reads",           "writes",          "total_jobs",  NULL};
    int order = 0;
    RKS_TRY(rks_setting_choice(ctx, "order-by", orders, &order, err));
    chosen->job_order = order <= JOBS_ONLY ? orders[order] : NULL;
    chosen->file_order = order != JOBS_ONLY ? orders[order] : NULL;
    return RKS_OK;
}

static rks_status join_filters(rks_fleet_selection *chosen, const rks_context *ctx, rks_error *err)
{
    chosen->jobs = chosen->logs = "1";
    chosen->description = "";
    for (size_t i = 0; i < RKS_COUNT(filters); i++) {
        const char *given = rks_setting(ctx, filters[i].option);
        chosen->parameters[i] = RKS_SQL_TEXT(given);
        if (!given) continue;
        chosen->jobs =
            rks_arena_printf(&chosen->arena, "%s AND %s", chosen->jobs, filters[i].condition);
        chosen->description =
            rks_arena_printf(&chosen->arena, "%s%s%s %s", chosen->description,
                             chosen->filtered ? ", " : "", filters[i].option, given);
        if (!chosen->jobs || !chosen->description) return rks_fail_memory(err);
        chosen->filtered = true;
    }
    if (chosen->filtered)
        chosen->logs = rks_arena_printf(&chosen->arena, "log IN (SELECT log FROM jobs WHERE %s)",
                                        chosen->jobs);
    return chosen->logs ? RKS_OK : rks_fail_memory(err);
}

static void keeps(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    const char *name = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_int(call, name && rks_io_keeps_name(sqlite3_user_data(call), name));
}

rks_status rks_fleet_select(rks_fleet_selection *chosen, const rks_context *ctx, const char *path,
                            int64_t limit, rks_error *err)
{
    RKS_TRY(join_filters(chosen, ctx, err));
    RKS_TRY(read_date(ctx, SINCE, &chosen->parameters[SINCE], err));
    RKS_TRY(read_date(ctx, UNTIL, &chosen->parameters[UNTIL], err));
    RKS_TRY(read_names(chosen, ctx, err));
    RKS_TRY(rks_setting_integer(ctx, "limit", 1, INT32_MAX, &limit, err));
    chosen->limit = limit;
    chosen->parameters[LIMIT] = RKS_SQL_INT(limit);
    RKS_TRY(rks_io_choices_read(ctx, &chosen->choices, err));
    RKS_TRY(rks_fleet_open(&chosen->store, ctx, path, false, err));
    rks_fleet_note(&chosen->store,
                   sqlite3_create_function(chosen->store.db, "keeps", 1, SQLITE_UTF8,
                                           &chosen->choices, keeps, NULL, NULL));
    return rks_fleet_check(&chosen->store, err);
}

void rks_fleet_selection_release(rks_fleet_selection *chosen)
{
    rks_fleet_close(&chosen->store);
    rks_io_choices_release(&chosen->choices);
    rks_arena_release(&chosen->arena);
}

sqlite3_stmt *rks_fleet_query(rks_fleet_selection *chosen, const char *format, ...)
{
    char *sql;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&sql, format, values);
    va_end(values);
    if (length < 0) {
        rks_fleet_note(&chosen->store, SQLITE_NOMEM);
        return NULL;
    }
    sqlite3_stmt *rows = rks_fleet_prepare(&chosen->store, sql);
    free(sql);
    rks_fleet_bind(&chosen->store, rows, chosen->parameters, RKS_FLEET_PARAMETERS);
    return rows;
}

#define RATE "coalesce(total_bytes / time_by_slowest, 0) AS perf_by_slowest"

sqlite3_stmt *rks_fleet_job_stats(rks_fleet_selection *chosen)
{
    const char *order = chosen->job_order ? chosen->job_order : "total_bytes";
    return rks_fleet_query(
        chosen,
        "SELECT substr(path, length(rtrim(path, replace(path, '/', ''))) + 1) AS log_file, job_id, "
        "uid, processes AS nprocs, start_time, "
        "start_time + CAST(run_seconds AS INTEGER) AS end_time, run_seconds AS run_time, "
        "perf_by_slowest, time_by_slowest, total_bytes, total_files, "
        "CASE WHEN top.partial THEN 'True' ELSE 'False' END AS partial_flag, command "
        "FROM (SELECT *, " RATE " FROM job_modules WHERE module = " RKS_FLEET_MODULE " AND %s "
        "ORDER BY %s DESC, log" RKS_FLEET_LIMIT ") AS top "
        "CROSS JOIN jobs USING (log) CROSS JOIN logs USING (log) ORDER BY %s DESC, log",
        chosen->logs, order, order);
}

sqlite3_stmt *rks_fleet_file_stats(rks_fleet_selection *chosen)
{
    static const char running[] = "* FROM file_totals";
    static const char summed[] =
        "file, total(time_by_slowest) AS time_by_slowest, total(bytes_read) AS bytes_read, "
        "total(bytes_written) AS bytes_written, total(reads) AS reads, total(writes) AS writes, "
        "count(*) AS total_jobs FROM job_files";
    return rks_fleet_query(
        chosen,
        "SELECT file, " RATE ", time_by_slowest, total_bytes, bytes_read, bytes_written, reads, "
        "writes, total_jobs FROM (SELECT *, bytes_read + bytes_written AS total_bytes FROM "
        "(SELECT %s WHERE module = " RKS_FLEET_MODULE " AND %s%s%s)) "
        "ORDER BY %s DESC, file" RKS_FLEET_LIMIT,
        chosen->filtered ? summed : running, chosen->logs,
        chosen->choices.filter_count ? " AND keeps(file)" : "",
        chosen->filtered ? " GROUP BY file" : "",
        chosen->file_order ? chosen->file_order : "total_bytes");
}

sqlite3_stmt *rks_fleet_problems(rks_fleet_selection *chosen)
{
    return rks_fleet_query(chosen,
                           "SELECT path, state, problem FROM logs WHERE problem IS NOT NULL "
                           "ORDER BY state, log" RKS_FLEET_LIMIT);
}

sqlite3_stmt *rks_fleet_findings(rks_fleet_selection *chosen)
{
    return rks_fleet_query(chosen,
                           "SELECT finding, count(*) AS logs, total(level = 'high') AS high, "
                           "total(process_seconds) / 3600 AS lost_hours FROM findings WHERE %s "
                           "GROUP BY finding ORDER BY lost_hours DESC, finding",
                           chosen->logs);
}
