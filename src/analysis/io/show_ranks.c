/* The ranks that took the time. */
#include "analysis/io/show.h"

#include <math.h>

enum { MOST_POINTS = 1024, TERMINAL_ROWS = 3 };

/* Each point is the slowest of its ranks, so that one slow rank shows among thousands. */
static void show_spread(const rks_io_job *job, rks_node *section)
{
    double ranks[MOST_POINTS];
    double seconds[MOST_POINTS] = {0};
    int64_t per_point = (job->processes + MOST_POINTS - 1) / MOST_POINTS;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const rks_io_rank *rank = &job->ranks.items[i];
        int64_t point = rank->number / per_point;
        if (point < 0 || point >= MOST_POINTS || rank->seconds <= seconds[point]) continue;
        seconds[point] = rank->seconds;
        ranks[point] = (double)rank->number;
    }
    size_t count = 0;
    for (size_t point = 0; point < MOST_POINTS; point++) {
        if (seconds[point] == 0) continue;
        ranks[count] = ranks[point];
        seconds[count++] = seconds[point];
    }
    if (count > 4)
        rks_chart_series(rks_section_chart(section, "I/O time of each rank", RKS_CHART_POINTS,
                                           (rks_column){"Rank", RKS_UNIT_ID},
                                           (rks_column){"Time", RKS_UNIT_SECONDS}),
                         "Time", ranks, seconds, count);
}

static void show_own(rks_io_page *page, rks_node *section, const rks_io_blame *slowest)
{
    const rks_io_job *job = page->job;
    bool hosts = job->hosts.texts.count > 0;
    const rks_column columns[] = {{"Rank", RKS_UNIT_ID},
                                  {"Time", RKS_UNIT_SECONDS},
                                  {"Data", RKS_UNIT_BYTES},
                                  {"Rate", RKS_UNIT_BYTES_PER_SECOND},
                                  {hosts ? "Node" : NULL, RKS_UNIT_TEXT},
                                  {0}};
    rks_node *table = rks_section_table(section, "The slowest, where the log tells ranks apart",
                                        columns, TERMINAL_ROWS);
    for (size_t i = 0; i < slowest->listed; i++) {
        const rks_io_rank *rank = &job->ranks.items[slowest->worst[i].which];
        rks_cell(table, (double)rank->number);
        rks_cell(table, rank->seconds);
        rks_cell(table, rank->bytes);
        rks_cell(table, rank->bytes / rank->seconds);
        if (hosts)
            rks_cell_text(table, rank->host == RKS_NONE ? "" : job->hosts.texts.items[rank->host]);
    }
    show_spread(job, section);
}

static void show_shared(const rks_io_job *job, rks_node *section, const rks_io_blame *slowest)
{
    static const rks_column columns[] = {
        {"File", RKS_UNIT_TEXT},         {"Layer", RKS_UNIT_TEXT},
        {"Slowest rank", RKS_UNIT_ID},   {"Its time", RKS_UNIT_SECONDS},
        {"Mean time", RKS_UNIT_SECONDS}, {"Its data", RKS_UNIT_BYTES},
        {"Mean data", RKS_UNIT_BYTES},   {0}};
    rks_node *table =
        rks_section_table(section, "On files that all ranks opened", columns, TERMINAL_ROWS);
    for (size_t i = 0; i < slowest->listed; i++) {
        const rks_io_share *share = &job->shares.items[slowest->worst[i].which];
        const rks_io_use *use = &job->uses.items[share->use];
        rks_cell_text(table, job->files.items[use->file].name);
        rks_cell_text(table, rks_io_layer_names[use->layer]);
        rks_cell(table, (double)share->number);
        rks_cell(table, rks_io_all(share->seconds));
        rks_cell(table, share->mean_seconds);
        rks_cell(table, share->bytes);
        rks_cell(table, share->mean_bytes);
    }
}

void rks_io_show_ranks(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    double least = 0.01 * job->io_seconds;
    rks_io_blame own = {0};
    rks_io_blame shared = {0};
    for (size_t i = 0; i < job->ranks.count; i++)
        if (job->ranks.items[i].seconds > least)
            rks_io_blame_add(&own, (int64_t)i, job->ranks.items[i].seconds);
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        if (share->rank == RKS_NONE && job->uses.items[share->use].layer >= RKS_IO_MPIIO &&
            rks_io_all(share->seconds) > least)
            rks_io_blame_add(&shared, (int64_t)i, rks_io_all(share->seconds));
    }
    if (job->processes < 2 || own.count + shared.count == 0) return;
    rks_node *section = rks_report_section(page->report, "ranks", "The ranks that took the time");
    if (shared.count) show_shared(job, section, &shared);
    if (own.count) show_own(page, section, &own);
}
