/* The worker processes that `rankscope record` tells apart within a rank. */
#include "analysis/io/show.h"

#include <stdlib.h>

enum { LISTED_PROCESSES = 100, TERMINAL_ROWS = 8 };

static int busiest_first(const void *left, const void *right)
{
    const rks_supplement_process *a = left;
    const rks_supplement_process *b = right;
    if (a->wall.likely_s != b->wall.likely_s) return a->wall.likely_s > b->wall.likely_s ? -1 : 1;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static void put_process(const rks_supplement_process *process, rks_node *table, rks_node *list)
{
    const char *program = process->program;
    for (const char *at = program; *at; at++)
        if (*at == '/') program = at + 1;
    /* A forked process may be noticed only after its first call. */
    double lived = RKS_MAX(process->end_s - process->start_s, process->wall.likely_s);
    rks_node *node = rks_put_object(list, NULL);
    rks_put_text(node, "program", program);
    rks_cell_text(table, program);
    const struct {
        const char *key;
        double value;
    } figures[] = {{"rank", (double)process->rank},
                   {"pid", (double)process->pid},
                   {"threads", (double)process->threads},
                   {"duration_s", lived},
                   {"io_s", process->wall.likely_s},
                   {"bytes_read", (double)process->bytes[RKS_IO_READ]},
                   {"bytes_written", (double)process->bytes[RKS_IO_WRITE]}};
    for (size_t i = 0; i < RKS_COUNT(figures); i++) {
        rks_put_number(node, figures[i].key, figures[i].value);
        rks_cell(table, figures[i].value);
    }
}

void rks_io_show_processes(rks_io_page *page)
{
    static const rks_column columns[] = {
        {"Program", RKS_UNIT_TEXT},  {"Rank", RKS_UNIT_ID},       {"Process", RKS_UNIT_ID},
        {"Threads", RKS_UNIT_COUNT}, {"Lived", RKS_UNIT_SECONDS}, {"In I/O", RKS_UNIT_SECONDS},
        {"Read", RKS_UNIT_BYTES},    {"Written", RKS_UNIT_BYTES}, {0}};
    const rks_io_job *job = page->job;
    const rks_io_log *end = job->logs + job->log_count;
    size_t count = 0;
    for (const rks_io_log *log = job->logs; log < end; log++)
        count += log->supplement.processes.count;
    rks_supplement_process *all = count ? rks_io_room(page, count, sizeof *all) : NULL;
    if (!all) return;
    bool has_workers = false;
    rks_supplement_process *next = all;
    for (const rks_io_log *log = job->logs; log < end; log++) {
        for (size_t i = 0; i < log->supplement.processes.count; i++, next++) {
            *next = log->supplement.processes.items[i];
            next->rank += log->first_rank;
            has_workers |= next->threads > 1 || (i && next->rank == next[-1].rank);
        }
    }
    qsort(all, count, sizeof *all, busiest_first);
    rks_node *section =
        has_workers ? rks_report_section(page->report, "processes", "The processes that did I/O")
                    : NULL;
    if (job->overlap_seconds > 0)
        rks_section_note(section, "Processes and threads that are in I/O at the same time count "
                                  "once in the job's I/O time.");
    rks_node *table = rks_section_table(section, "", columns, TERMINAL_ROWS);
    rks_node *list = rks_put_list(rks_report_data(page->report), "processes");
    for (size_t i = 0; i < count && i < LISTED_PROCESSES; i++)
        put_process(&all[i], table, list);
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, RKS_MIN((double)count, LISTED_PROCESSES),
                                        (double)count, "processes"});
}
