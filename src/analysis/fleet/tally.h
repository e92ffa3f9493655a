/* Sums over the chosen jobs by user, program, file system and period, from one pass over them. */
#ifndef RKS_ANALYSIS_FLEET_TALLY_H
#define RKS_ANALYSIS_FLEET_TALLY_H

#include "analysis/fleet/selection.h"
#include "analysis/io/diagnosis.h"
#include "base/map.h"

/* Hours are process-hours. */
typedef struct rks_fleet_sums {
    double logs, run_hours, io_hours, lost_hours, bytes;
} rks_fleet_sums;

typedef struct rks_fleet_group {
    const char *name; /* NULL for a user */
    int64_t uid;
    rks_fleet_sums sums;
    double hours_by_cause[RKS_IO_CAUSES]; /* each job's loss, under its main finding */
} rks_fleet_group;

typedef enum rks_fleet_grouping {
    RKS_FLEET_BY_USER,
    RKS_FLEET_BY_PROGRAM,
    RKS_FLEET_BY_FILE_SYSTEM,
    RKS_FLEET_GROUPINGS,
} rks_fleet_grouping;

typedef struct rks_fleet_groups {
    RKS_ARRAY(rks_fleet_group) list; /* in the end, those that lose most come first */
    rks_names names;
    rks_map by_uid;
    RKS_ARRAY(double) period_hours; /* what a group lost in a period */
    rks_map by_period;
} rks_fleet_groups;

typedef struct rks_fleet_period {
    int64_t begin;
    char label[16];
    rks_fleet_sums sums;
    struct rks_fleet_leader {
        const char *name;
        int64_t uid;
        double lost_hours;
    } worst[RKS_FLEET_GROUPINGS];
} rks_fleet_period;

enum { RKS_FLEET_MOST_PERIODS = 128 };

/* Starts as {0}. */
typedef struct rks_fleet_tally {
    rks_fleet_sums all;
    double slow_logs, partial_logs, undated_logs, files_left_out;
    double first_start, last_start; /* NaN without dated jobs */
    rks_fleet_groups groups[RKS_FLEET_GROUPINGS];
    const char *period_unit; /* "day", "week", "month" or "year" */
    rks_fleet_period periods[RKS_FLEET_MOST_PERIODS];
    size_t period_count;
} rks_fleet_tally;

/* Release `*tally` also after a failure. */
rks_status rks_fleet_count(rks_fleet_selection *chosen, rks_fleet_tally *tally, rks_error *err);
void rks_fleet_tally_release(rks_fleet_tally *tally);

/* RKS_IO_CAUSES for an id that this release does not know. */
rks_io_cause rks_fleet_cause_of(const char *id);

#endif
