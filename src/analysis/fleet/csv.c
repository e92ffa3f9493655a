/* `fleet report --csv`: one query, streamed. */
#include <rankscope/fleet.h>

#include "analysis/fleet/selection.h"
#include "base/text.h"
#include <math.h>
#include <string.h>

static sqlite3_stmt *list_jobs(rks_fleet_selection *chosen)
{
    return rks_fleet_query(
        chosen,
        "SELECT job_id, uid, " RKS_FLEET_USER(
            "jobs") " AS user, program, processes, start_time, "
                    "run_seconds, io_seconds, lost_seconds, " RKS_FLEET_LOSS
                    " * processes / 3600 AS "
                    "lost_hours, "
                    "main_finding, bytes_read, bytes_written, file_system, partial, path "
                    "FROM jobs CROSS JOIN logs USING (log) WHERE %s ORDER BY lost_hours DESC, "
                    "log" RKS_FLEET_LIMIT,
        chosen->jobs);
}

static sqlite3_stmt *list_groups(rks_fleet_selection *chosen, const char *columns)
{
    return rks_fleet_query(
        chosen,
        "SELECT %s, count(*) AS logs, total(run_seconds * processes) / 3600 AS run_hours, "
        "total(io_seconds * processes) / 3600 AS io_hours, "
        "total(" RKS_FLEET_LOSS " * processes) / 3600 AS lost_hours, "
        "total(bytes_read + bytes_written) AS bytes FROM jobs WHERE %s "
        "GROUP BY 1 ORDER BY lost_hours DESC, 1" RKS_FLEET_LIMIT,
        columns, chosen->jobs);
}

static rks_status start(rks_fleet_selection *chosen, const char *table, sqlite3_stmt **rows,
                        rks_error *err)
{
    bool by_job = strcasecmp(table, "job_stats") == 0;
    bool by_file = strcasecmp(table, "file_stats") == 0;
    if ((by_job && !chosen->job_order) || (by_file && !chosen->file_order))
        return rks_fail(err, RKS_ERR_USAGE, "--order-by %s: %s has no such column",
                        by_job ? chosen->file_order : chosen->job_order, table);
    if (!by_file && chosen->choices.filter_count)
        return rks_fail(err, RKS_ERR_USAGE,
                        "name filters choose the rows of file_stats; to leave files out of %s, "
                        "give them to 'fleet add'",
                        table);
    if (by_job)
        *rows = rks_fleet_job_stats(chosen);
    else if (by_file)
        *rows = rks_fleet_file_stats(chosen);
    else if (strcasecmp(table, "jobs") == 0)
        *rows = list_jobs(chosen);
    else if (strcasecmp(table, "findings") == 0)
        *rows = rks_fleet_findings(chosen);
    else if (strcasecmp(table, "users") == 0)
        *rows = list_groups(chosen, "uid, " RKS_FLEET_USER("jobs") " AS user");
    else if (strcasecmp(table, "programs") == 0)
        *rows = list_groups(chosen, "program");
    else if (strcasecmp(table, "file_systems") == 0)
        *rows = list_groups(chosen, "file_system");
    else if (strcasecmp(table, "problems") == 0)
        *rows = rks_fleet_problems(chosen);
    else
        return rks_fail(err, RKS_ERR_USAGE,
                        "--csv %s: give jobs, findings, users, programs, file_systems, job_stats, "
                        "file_stats or problems",
                        table);
    return rks_fleet_check(&chosen->store, err);
}

static void print_cell(rks_fleet_store *store, sqlite3_stmt *row, int column, FILE *stream)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        fprintf(stream, "%lld", sqlite3_column_int64(row, column));
    } else if (type == SQLITE_FLOAT) {
        /* Unlike printf(), this writes a point in every locale. */
        char digits[40];
        double value = sqlite3_column_double(row, column);
        bool whole = value == floor(value) && fabs(value) < 1e18;
        fputs(sqlite3_snprintf(sizeof digits, digits, whole ? "%.0f" : "%.15g", value), stream);
    } else if (type != SQLITE_NULL) {
        rks_put_csv_text(stream, rks_fleet_text(store, row, column));
    }
}

static rks_status print_rows(rks_fleet_store *store, sqlite3_stmt *rows, FILE *stream,
                             rks_error *err)
{
    /* These queries sort, so a damaged store shows at the first step, before anything is printed.
     */
    bool more = rks_fleet_next(store, rows);
    RKS_TRY(rks_fleet_check(store, err));
    int columns = 0;
    for (; columns < sqlite3_column_count(rows); columns++) {
        const char *name = sqlite3_column_name(rows, columns);
        if (!name) return rks_fail_memory(err);
        /* PyDarshan has it in the terminal only. */
        if (strcmp(name, "command") == 0) break;
        fprintf(stream, "%s%s", columns ? "," : "", name);
    }
    putc('\n', stream);
    for (; more && !ferror(stream); more = rks_fleet_next(store, rows)) {
        for (int column = 0; column < columns; column++) {
            print_cell(store, rows, column, stream);
            putc(column + 1 < columns ? ',' : '\n', stream);
        }
    }
    if (fflush(stream) != 0 || ferror(stream)) return rks_fail_errno(err, "cannot write the table");
    return rks_fleet_check(store, err);
}

rks_status rks_fleet_print_csv(rks_context *ctx, const char *store, const char *table, FILE *stream,
                               rks_error *err)
{
    rks_fleet_selection chosen = {0};
    sqlite3_stmt *rows = NULL;
    rks_status status = rks_fleet_select(&chosen, ctx, store, -1, err);
    if (status == RKS_OK) status = start(&chosen, table, &rows, err);
    if (status == RKS_OK) status = print_rows(&chosen.store, rows, stream, err);
    rks_fleet_selection_release(&chosen);
    return status;
}
