/* The sections on messages, collectives and files, and the communication matrix. */
#include "analysis/trace/show.h"

static const char *const collective_names[RKS_COLLECTIVE_OPS] = {
    "Barrier",
    "Bcast",
    "Gather",
    "Gatherv",
    "Scatter",
    "Scatterv",
    "Allgather",
    "Allgatherv",
    "Alltoall",
    "Alltoallv",
    "Alltoallw",
    "Allreduce",
    "Reduce",
    "Reduce_scatter",
    "Scan",
    "Exscan",
    "Reduce_scatter_block",
    "Create handle",
    "Destroy handle",
    "Allocate",
    "Deallocate",
    "Create and allocate",
    "Destroy and deallocate",
    "Other",
};

static void show_messages(rks_show *show, rks_node *section)
{
    const rks_totals *totals = &show->study->totals;
    const rks_match_totals *matching = &show->study->matching;
    uint64_t unmatched = totals->unmatched_sends + totals->unmatched_receives;
    rks_node *data = rks_put_object(show->data, "messages");
    rks_put_integer(data, "matched", (int64_t)totals->matched);
    rks_put_integer(data, "unmatched", (int64_t)unmatched);
    rks_put_integer(data, "bytes", (int64_t)totals->bytes);
    rks_put_integer(data, "unmatched_sends", (int64_t)totals->unmatched_sends);
    rks_put_integer(data, "unmatched_receives", (int64_t)totals->unmatched_receives);
    rks_put_integer(data, "cancelled", (int64_t)matching->cancelled);
    rks_put_integer(data, "never_completed", (int64_t)matching->never_completed);
    rks_put_integer(data, "one_sided", (int64_t)totals->one_sided);
    rks_put_integer(data, "one_sided_bytes", (int64_t)totals->one_sided_bytes);

    rks_node *facts = rks_section_facts(section);
    rks_fact(facts, "Matched messages", RKS_UNIT_COUNT, (double)totals->matched);
    rks_fact(facts, "Unmatched", RKS_UNIT_COUNT, (double)unmatched);
    rks_fact(facts, "Sent", RKS_UNIT_BYTES, (double)totals->bytes);
    if (matching->cancelled)
        rks_fact(facts, "Cancelled", RKS_UNIT_COUNT, (double)matching->cancelled);
    if (matching->never_completed)
        rks_fact(facts, "Receives never completed", RKS_UNIT_COUNT,
                 (double)matching->never_completed);
    if (totals->one_sided)
        rks_fact_text(facts, "One-sided", "%s transfers, %s",
                      rks_count((double)totals->one_sided).text,
                      rks_bytes((double)totals->one_sided_bytes).text);
    rks_fact(facts, "Clock violations", RKS_UNIT_COUNT, (double)totals->violations);
    if (matching->ordered_by_time)
        rks_section_note(section, "Threads of one rank share a peer and tag. MPI gives their "
                                  "messages no order, so they were paired by time.");
}

static void show_sizes(rks_show *show, rks_node *section)
{
    const rks_totals *totals = &show->study->totals;
    rks_node *list = rks_put_list(show->data, "message_sizes");
    int first = 0;
    int end = RKS_SIZE_CLASSES;
    while (first < end && !totals->sizes[first])
        first++;
    while (end > first && !totals->sizes[end - 1])
        end--;
    if (first == end) return;
    rks_node *chart = rks_section_chart(section, "Message sizes", RKS_CHART_COLUMNS,
                                        (rks_column){"Size, from", RKS_UNIT_TEXT},
                                        (rks_column){"Messages", RKS_UNIT_COUNT});
    for (int digits = first; digits < end; digits++) {
        double least = digits ? (double)((uint64_t)1 << (digits - 1)) : 0;
        show->values[digits - first] = (double)totals->sizes[digits];
        rks_chart_label(chart, rks_bytes(least).text);
        if (!totals->sizes[digits]) continue;
        rks_node *node = rks_put_object(list, NULL);
        rks_put_number(node, "least_bytes", least);
        rks_put_integer(node, "messages", (int64_t)totals->sizes[digits]);
        rks_put_integer(node, "bytes", (int64_t)totals->size_bytes[digits]);
    }
    rks_chart_series(chart, "Messages", NULL, show->values, (size_t)(end - first));
}

static void rank_collectives(rks_show *show)
{
    show->ranked = 0;
    for (int op = 0; op < RKS_COLLECTIVE_OPS; op++)
        if (show->study->totals.collectives[op].calls)
            rks_ranking_add(show, op, (double)show->study->totals.collectives[op].ticks);
    rks_ranking_sort(show, SIZE_MAX);
}

static void show_collectives(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {
        {"Collective", RKS_UNIT_TEXT}, {"Operations", RKS_UNIT_COUNT}, {"Calls", RKS_UNIT_COUNT},
        {"Sent", RKS_UNIT_BYTES},      {"Time", RKS_UNIT_SECONDS},     {0}};
    rks_node *list = rks_put_list(show->data, "collectives");
    rks_node *table = NULL;
    RKS_EACH_RANKED (entry, show) {
        const struct rks_collective_sums *sums = &show->study->totals.collectives[entry->index];
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "name", collective_names[entry->index]);
        rks_put_integer(node, "operations", (int64_t)sums->operations);
        rks_put_integer(node, "calls", (int64_t)sums->calls);
        rks_put_integer(node, "bytes_sent", (int64_t)sums->bytes_sent);
        rks_put_number(node, "time_s", rks_in_seconds(show, entry->value));
        if (!table) table = rks_section_table(section, "Collectives", columns, 5);
        rks_cell_text(table, collective_names[entry->index]);
        rks_cell(table, (double)sums->operations);
        rks_cell(table, (double)sums->calls);
        rks_cell(table, (double)sums->bytes_sent);
        rks_cell(table, rks_in_seconds(show, entry->value));
    }
}

static void show_matrix(rks_show *show)
{
    static const rks_column columns[] = {{"From", RKS_UNIT_ID},
                                         {"To", RKS_UNIT_ID},
                                         {"Transfers", RKS_UNIT_COUNT},
                                         {"Bytes", RKS_UNIT_BYTES},
                                         {0}};
    const rks_bins *bins = &show->study->matrix_bins;
    size_t cells = bins->cells * bins->cells;
    const rks_study *study = show->study;
    rks_node *data = rks_put_object(show->data, "matrix");
    rks_put_integer(data, "ranks_per_cell", (int64_t)bins->step);
    rks_node *list = rks_put_list(data, "cells");
    for (size_t cell = 0; cell < cells; cell++) {
        const struct rks_matrix_cell *sums = &study->matrix[cell];
        show->values[cell] = (double)sums->bytes;
        if (!sums->transfers) continue;
        rks_node *row = rks_put_list(list, NULL);
        rks_put_integer(row, NULL, (int64_t)(bins->first + cell / bins->cells * bins->step));
        rks_put_integer(row, NULL, (int64_t)(bins->first + cell % bins->cells * bins->step));
        rks_put_integer(row, NULL, (int64_t)sums->transfers);
        rks_put_integer(row, NULL, (int64_t)sums->bytes);
    }
    if (!study->pair_count) return;

    rks_node *section = rks_report_section(show->report, "matrix", "Communication matrix");
    if (bins->step > 1)
        rks_section_note(section, "Each cell sums %s senders by as many receivers.",
                         rks_count((double)bins->step).text);
    rks_section_heatmap(section, "Bytes sent", rks_rank_axis(bins, "Receiver"),
                        rks_rank_axis(bins, "Sender"), (rks_column){"Bytes", RKS_UNIT_BYTES},
                        show->values);
    rks_node *table = rks_section_table(section, "Heaviest pairs", columns, 3);
    size_t shown = RKS_MIN(study->pair_count, RKS_HEAVIEST_PAIRS);
    for (const rks_pair *pair = study->pairs; pair < study->pairs + shown; pair++) {
        rks_cell(table, pair->from);
        rks_cell(table, pair->to);
        rks_cell(table, (double)pair->transfers);
        rks_cell(table, (double)pair->bytes);
    }
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)shown, (double)study->pair_count,
                                        "pairs", "select some ranks to see theirs"});
}

void rks_show_files(rks_show *show)
{
    static const rks_column columns[] = {{"File", RKS_UNIT_TEXT},    {"Operations", RKS_UNIT_COUNT},
                                         {"Read", RKS_UNIT_BYTES},   {"Written", RKS_UNIT_BYTES},
                                         {"Time", RKS_UNIT_SECONDS}, {0}};
    const rks_file_sums *files = show->study->files;
    uint32_t count = rks_defs_count(show->defs, RKS_TYPE_IO_FILE);
    show->ranked = 0;
    for (uint32_t file = 0; file <= count; file++)
        if (files[file].operations) rks_ranking_add(show, file, (double)files[file].ticks);
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "files");
    if (!show->ranked) return;
    rks_node *section = rks_report_section(show->report, "files", "File I/O");
    rks_node *table = rks_section_table(section, "By file", columns, 5);
    RKS_EACH_RANKED (entry, show) {
        const rks_file_sums *sums = &files[entry->index];
        const char *name = entry->index == count
                               ? "(no file)"
                               : rks_defs_name(show->defs, RKS_TYPE_IO_FILE, entry->index);
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "name", name);
        rks_put_integer(node, "operations", (int64_t)sums->operations);
        rks_put_integer(node, "bytes_read", (int64_t)sums->bytes_read);
        rks_put_integer(node, "bytes_written", (int64_t)sums->bytes_written);
        rks_put_number(node, "time_s", rks_in_seconds(show, entry->value));
        rks_cell_text(table, rks_name_phrase(name).text);
        rks_cell(table, (double)sums->operations);
        rks_cell(table, (double)sums->bytes_read);
        rks_cell(table, (double)sums->bytes_written);
        rks_cell(table, rks_in_seconds(show, entry->value));
    }
    rks_note_ranking_cut(show, section, "files");
}

void rks_show_communication(rks_show *show)
{
    const rks_totals *totals = &show->study->totals;
    rks_node *section = NULL;
    rank_collectives(show);
    if (show->ranked || totals->matched || totals->unmatched_sends || totals->unmatched_receives ||
        totals->one_sided)
        section = rks_report_section(show->report, "communication", "Communication");
    show_messages(show, section);
    show_sizes(show, section);
    show_collectives(show, section);
    show_matrix(show);
}
