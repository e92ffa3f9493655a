#include "analysis/fleet/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400 };
/* A start outside 2000 to 2100 comes from a wrong clock, and would stretch the time axis. */
#define EARLIEST 946684800
#define LATEST 4102444800

rks_io_cause rks_fleet_cause_of(const char *id)
{
    rks_io_cause cause = *id ? 0 : RKS_IO_CAUSES;
    while (cause < RKS_IO_CAUSES && strcmp(rks_io_causes[cause].id, id) != 0)
        cause++;
    return cause;
}

static double find_start(rks_fleet_selection *chosen, const char *extreme)
{
    sqlite3_stmt *row = rks_fleet_query(
        chosen, "SELECT %s(start_time) FROM jobs WHERE start_time BETWEEN %lld AND %lld AND %s",
        extreme, (long long)EARLIEST, (long long)LATEST, chosen->jobs);
    double start = rks_fleet_next(&chosen->store, row) ? rks_fleet_number(row, 0) : NAN;
    return start >= EARLIEST && start <= LATEST ? start : NAN;
}

static void lay_out_periods(rks_fleet_tally *tally)
{
    static const struct unit {
        const char *name;
        double most_days;
        int days, months, label_length;
    } units[] = {{"day", 45, 1, 0, 10},
                 {"week", 200, 7, 0, 10},
                 {"month", 4 * 366, 0, 1, 7},
                 {"year", INFINITY, 0, 12, 4}};
    const struct unit *unit = units;
    while (tally->last_start - tally->first_start > unit->most_days * DAY)
        unit++;
    tally->period_unit = unit->name;
    if (isnan(tally->last_start - tally->first_start)) return;
    time_t first = (time_t)tally->first_start;
    struct tm origin;
    tzset();
    localtime_r(&first, &origin);
    if (unit->days == 7) origin.tm_mday -= (origin.tm_wday + 6) % 7;
    if (unit->months) origin.tm_mday = 1;
    if (unit->months == 12) origin.tm_mon = 0;
    for (int i = 0; i < RKS_FLEET_MOST_PERIODS; i++) {
        struct tm day = {.tm_year = origin.tm_year,
                         .tm_mon = origin.tm_mon + i * unit->months,
                         .tm_mday = origin.tm_mday + i * unit->days,
                         .tm_isdst = -1};
        time_t begin = mktime(&day);
        if ((double)begin > tally->last_start) break;
        rks_fleet_period *period = &tally->periods[tally->period_count++];
        period->begin = begin;
        strftime(period->label, sizeof period->label, "%Y-%m-%d", &day);
        period->label[unit->label_length] = '\0';
    }
}

static rks_fleet_period *period_at(rks_fleet_tally *tally, double start)
{
    if (!(start >= tally->first_start && start <= tally->last_start)) return NULL;
    size_t low = 0;
    for (size_t high = tally->period_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *((double)tally->periods[middle].begin <= start ? &low : &high) = middle;
    }
    return &tally->periods[low];
}

static void add_sums(rks_fleet_sums *sums, const rks_fleet_sums *more)
{
    sums->logs += more->logs;
    sums->run_hours += more->run_hours;
    sums->io_hours += more->io_hours;
    sums->lost_hours += more->lost_hours;
    sums->bytes += more->bytes;
}

/* Here and below, NULL means that memory is short. */
static rks_fleet_group *find_user(rks_fleet_groups *users, int64_t uid)
{
    uint32_t index = rks_map_get(&users->by_uid, (uint64_t)uid);
    if (index != RKS_NONE) return &users->list.items[index];
    index = (uint32_t)users->list.count;
    return rks_map_put(&users->by_uid, (uint64_t)uid, index) &&
                   rks_array_push(&users->list, (rks_fleet_group){.uid = uid})
               ? &users->list.items[index]
               : NULL;
}

static rks_fleet_group *find_named(rks_fleet_groups *groups, const char *name)
{
    uint32_t index = rks_names_add(&groups->names, name, strlen(name));
    if (index == RKS_NONE) return NULL;
    return index < groups->list.count ||
                   rks_array_push(&groups->list,
                                  (rks_fleet_group){groups->names.texts.items[index]})
               ? &groups->list.items[index]
               : NULL;
}

static double *find_period_hours(rks_fleet_groups *groups, size_t group, size_t period)
{
    uint64_t key = (uint64_t)group * RKS_FLEET_MOST_PERIODS + period;
    uint32_t index = rks_map_get(&groups->by_period, key);
    if (index != RKS_NONE) return &groups->period_hours.items[index];
    index = (uint32_t)groups->period_hours.count;
    return rks_map_put(&groups->by_period, key, index) && rks_array_push(&groups->period_hours, 0)
               ? &groups->period_hours.items[index]
               : NULL;
}

enum { UID, PROGRAM, FILE_SYSTEM, PROCESSES, START, RUN, IO, LOST, BYTES, CAUSE, MARKS };
enum { MARK_NEGLIGIBLE = 1, MARK_PARTIAL = 2, MARK_FILES_LEFT_OUT = 4 };
#define COLUMNS                                                                                    \
    "uid, program, file_system, processes, start_time, run_seconds, io_seconds, " RKS_FLEET_LOSS   \
    ", "                                                                                           \
    "bytes_read + bytes_written, main_finding, negligible + 2 * partial + 4 * files_left_out"

static bool count_job(rks_fleet_tally *tally, rks_fleet_store *store, sqlite3_stmt *row)
{
    double hours = sqlite3_column_double(row, PROCESSES) / 3600;
    const rks_fleet_sums job = {
        1, hours * sqlite3_column_double(row, RUN), hours * sqlite3_column_double(row, IO),
        hours * sqlite3_column_double(row, LOST), sqlite3_column_double(row, BYTES)};
    int64_t marks = sqlite3_column_int64(row, MARKS);
    int64_t left_out = marks / MARK_FILES_LEFT_OUT;
    rks_fleet_period *period = period_at(tally, sqlite3_column_double(row, START));
    add_sums(&tally->all, &job);
    if (period) add_sums(&period->sums, &job);
    tally->undated_logs += !period;
    tally->slow_logs += !(marks & MARK_NEGLIGIBLE);
    tally->partial_logs += (marks & MARK_PARTIAL) != 0;
    tally->files_left_out += (double)left_out;

    rks_io_cause cause =
        job.lost_hours > 0 ? rks_fleet_cause_of(rks_fleet_text(store, row, CAUSE)) : RKS_IO_CAUSES;
    for (int by = 0; by < RKS_FLEET_GROUPINGS; by++) {
        rks_fleet_groups *groups = &tally->groups[by];
        rks_fleet_group *group = by == RKS_FLEET_BY_USER
                                     ? find_user(groups, sqlite3_column_int64(row, UID))
                                     : find_named(groups, rks_fleet_text(store, row, UID + by));
        if (!group) return false;
        add_sums(&group->sums, &job);
        if (cause < RKS_IO_CAUSES) group->hours_by_cause[cause] += job.lost_hours;
        if (!period || job.lost_hours <= 0) continue;
        double *lost = find_period_hours(groups, (size_t)(group - groups->list.items),
                                         (size_t)(period - tally->periods));
        if (!lost) return false;
        *lost += job.lost_hours;
        if (*lost > period->worst[by].lost_hours)
            period->worst[by] = (struct rks_fleet_leader){group->name, group->uid, *lost};
    }
    return true;
}

static int worst_first(const void *first, const void *second)
{
    const rks_fleet_group *a = first, *b = second;
    if (a->sums.lost_hours != b->sums.lost_hours)
        return a->sums.lost_hours > b->sums.lost_hours ? -1 : 1;
    if (a->sums.io_hours != b->sums.io_hours) return a->sums.io_hours > b->sums.io_hours ? -1 : 1;
    return a->name ? strcmp(a->name, b->name) : (a->uid > b->uid) - (a->uid < b->uid);
}

rks_status rks_fleet_count(rks_fleet_selection *chosen, rks_fleet_tally *tally, rks_error *err)
{
    tally->first_start = find_start(chosen, "min");
    tally->last_start = find_start(chosen, "max");
    lay_out_periods(tally);
    sqlite3_stmt *rows =
        rks_fleet_query(chosen, "SELECT " COLUMNS " FROM jobs WHERE %s", chosen->jobs);
    while (rks_fleet_next(&chosen->store, rows))
        if (!count_job(tally, &chosen->store, rows)) return rks_fail_memory(err);
    for (int by = 0; by < RKS_FLEET_GROUPINGS; by++) {
        rks_fleet_groups *groups = &tally->groups[by];
        if (groups->list.count)
            qsort(groups->list.items, groups->list.count, sizeof(rks_fleet_group), worst_first);
    }
    return rks_fleet_check(&chosen->store, err);
}

void rks_fleet_tally_release(rks_fleet_tally *tally)
{
    for (int by = 0; by < RKS_FLEET_GROUPINGS; by++) {
        rks_fleet_groups *groups = &tally->groups[by];
        free(groups->list.items);
        free(groups->period_hours.items);
        rks_names_release(&groups->names);
        rks_map_release(&groups->by_uid);
        rks_map_release(&groups->by_period);
    }
}
