/* An open store and the part of it that the user's filters choose. */
#ifndef RKS_ANALYSIS_FLEET_SELECTION_H
#define RKS_ANALYSIS_FLEET_SELECTION_H

#include "analysis/fleet/store.h"
#include "analysis/io/choices.h"
#include "base/arena.h"

enum { RKS_FLEET_PARAMETERS = 8 };

/* Starts as {0}. */
typedef struct rks_fleet_selection {
    rks_fleet_store store;
    rks_arena arena;
    rks_io_choices choices;
    bool filtered;
    const char *description; /* of the filters, for people */
    const char *module;
    const char *job_order, *file_order; /* NULL if --order-by names a column of the other table */
    int64_t limit;
    /* Conditions in SQL: on a row of `jobs`, and on a column `log`. */
    const char *jobs, *logs;
    rks_fleet_value parameters[RKS_FLEET_PARAMETERS];
} rks_fleet_selection;

/* `limit` holds without --limit; -1 is none. Release the selection also after a failure. */
rks_status rks_fleet_select(rks_fleet_selection *chosen, const rks_context *ctx, const char *path,
                            int64_t limit, rks_error *err);
void rks_fleet_selection_release(rks_fleet_selection *chosen);

/* Starts a query. Besides the two conditions it can use these, and keeps(NAME) for name filters.
 * What users typed reaches SQL only as parameters. */
#define RKS_FLEET_MODULE "?7"
/* A job's loss in seconds. One whose own report says that I/O is not its problem loses nothing. */
#define RKS_FLEET_LOSS "(lost_seconds * (NOT negligible))"
#define RKS_FLEET_LIMIT " LIMIT ?8"
sqlite3_stmt *rks_fleet_query(rks_fleet_selection *chosen, const char *format, ...)
    RKS_PRINTF(2, 3);

/* The name of the user in the column `uid` of `table`, or else the number. */
#define RKS_FLEET_USER(table)                                                                      \
    "coalesce((SELECT name FROM users WHERE users.uid = " table ".uid), " table ".uid)"

/* PyDarshan's tables, with its columns. job_stats has the command line as one more. */
sqlite3_stmt *rks_fleet_job_stats(rks_fleet_selection *chosen);
sqlite3_stmt *rks_fleet_file_stats(rks_fleet_selection *chosen);
/* Every finding with its logs, those rated high, and its lost hours; the costliest first. */
sqlite3_stmt *rks_fleet_findings(rks_fleet_selection *chosen);
/* Path, state and problem of the bad and damaged logs, whatever the filters. */
sqlite3_stmt *rks_fleet_problems(rks_fleet_selection *chosen);

#endif
