/* Many Darshan logs at once, kept in one SQLite file: the store. Options come from the context. */
#ifndef RANKSCOPE_FLEET_H
#define RANKSCOPE_FLEET_H

#include <rankscope/core.h>
#include <rankscope/report.h>

/* Adds logs and folders of logs to `store`, which is created if it is missing. A bad log gives a
 * warning and stops nothing. After a failure the store keeps the logs that were committed.
 * The caller owns `*summary`: see rks_report_close(). */
RKS_API RKS_NODISCARD rks_status rks_fleet_add(rks_context *ctx, const char *store,
                                               const char *const *paths, size_t count,
                                               rks_report **summary, rks_error *err);

/* Says which findings, users, programs and jobs lose most time. The caller owns `*out`. */
RKS_API RKS_NODISCARD rks_status rks_fleet_report(rks_context *ctx, const char *store,
                                                  rks_report **out, rks_error *err);

/* Prints `table` as CSV, under the options of rks_fleet_report(): "jobs", "findings", "users",
 * "programs", "file_systems", "job_stats", "file_stats" or "problems". */
RKS_API RKS_NODISCARD rks_status rks_fleet_print_csv(rks_context *ctx, const char *store,
                                                     const char *table, FILE *stream,
                                                     rks_error *err);

#endif
