/* The parts of `fleet report`. Failures stay in the store and the report until its end. */
#ifndef RKS_ANALYSIS_FLEET_SHOW_H
#define RKS_ANALYSIS_FLEET_SHOW_H

#include "analysis/fleet/sheet.h"
#include "analysis/fleet/tally.h"

typedef struct rks_fleet_showing {
    rks_report *report;
    rks_fleet_selection chosen;
    rks_fleet_tally tally;
    size_t terminal_rows;
} rks_fleet_showing;

/* Every chart and table of time uses process-hours: seconds on the slowest rank times processes. */
#define RKS_FLEET_LOST "Lost hours"

void rks_fleet_show_findings(rks_fleet_showing *show);
void rks_fleet_show_groups(rks_fleet_showing *show, rks_fleet_grouping by);
void rks_fleet_show_periods(rks_fleet_showing *show);

void rks_fleet_show_worst_jobs(rks_fleet_showing *show);
void rks_fleet_show_job_stats(rks_fleet_showing *show);
void rks_fleet_show_file_stats(rks_fleet_showing *show);
void rks_fleet_show_problems(rks_fleet_showing *show);

#endif
