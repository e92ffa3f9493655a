/* The sections on where the waiting shows, and on what it leaves of the efficiency. */
#include "analysis/trace/show.h"
#include <math.h>

enum { CHART_POINTS = 512 };

static void show_kinds(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Wait state", RKS_UNIT_TEXT},
                                         {"Time", RKS_UNIT_SECONDS},
                                         {"Waits", RKS_UNIT_COUNT},
                                         {"Because", RKS_UNIT_TEXT},
                                         {0}};
    const rks_study *study = show->study;
    rks_node *waits = rks_put_object(show->data, "waits_s");
    rks_node *table = rks_section_table(section, "By kind", columns, RKS_WAIT_KINDS);
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++) {
        double seconds = rks_wait_seconds(study, kind);
        rks_put_number(waits, rks_wait_kinds[kind].key, seconds);
        if (seconds == 0) continue;
        rks_cell_text(table, rks_wait_kinds[kind].name);
        rks_cell(table, seconds);
        rks_cell(table, isnan(seconds) ? NAN : (double)study->totals.wait_counts[kind]);
        rks_cell_text(table, rks_wait_kinds[kind].meaning);
    }
    double wrong_order = rks_in_seconds(show, (double)study->totals.wrong_order);
    rks_put_number(show->data, "wrong_order_s",
                   study->unknown[RKS_WAIT_LATE_SENDER] ? NAN : wrong_order);
    rks_put_number(show->data, "waiting_s", rks_in_seconds(show, (double)study->waiting));
    if (wrong_order > 0)
        rks_section_note(section,
                         "In %s of Late Sender time, an older message was there to be received.",
                         rks_seconds(wrong_order).text);
}

static void show_paths(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {
        {"Call path", RKS_UNIT_TEXT}, {"Wait state", RKS_UNIT_TEXT},  {"Time", RKS_UNIT_SECONDS},
        {"Most on", RKS_UNIT_TEXT},   {"Its time", RKS_UNIT_SECONDS}, {0}};
    const rks_study *study = show->study;
    rks_rank_waits(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "waits_by_path");
    rks_node *table = show->ranked ? rks_section_table(section, "By call path", columns, 5) : NULL;
    RKS_EACH_RANKED (entry, show) {
        const rks_spread *spread = &study->path_waits[entry->index];
        const rks_term *kind = rks_ranked_wait_kind(show, entry);
        rks_phrase path = rks_path_phrase(show, entry->index / 2);
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "path", path.text);
        rks_put_text(node, "kind", kind->key);
        rks_put_number(node, "time_s", rks_in_seconds(show, entry->value));
        rks_cell_text(table, path.text);
        rks_cell_text(table, kind->name);
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell_text(table, rks_location_phrase(show, spread->most_location).text);
        rks_cell(table, rks_in_seconds(show, (double)spread->most));
    }
}

static void show_ranks(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Rank", RKS_UNIT_ID},
                                         {"Made others wait", RKS_UNIT_SECONDS},
                                         {"Waited", RKS_UNIT_SECONDS},
                                         {"Outside MPI", RKS_UNIT_SECONDS},
                                         {"On critical path", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_defs *defs = show->defs;
    rks_node *by_rank = rks_put_object(show->data, "by_rank");
    rks_node *waited = rks_put_list(by_rank, "waiting_s");
    rks_node *cost = rks_put_list(by_rank, "cost_s");
    show->ranked = 0;
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        const rks_rank_sums *sums = &show->ranks[rank];
        bool chosen = show->study->scope.ranks[rank];
        rks_put_number(waited, NULL, chosen ? rks_in_seconds(show, sums->waiting) : NAN);
        rks_put_number(cost, NULL, rks_in_seconds(show, sums->cost));
        if (chosen) rks_ranking_add(show, rank, sums->cost);
    }
    if (!show->study->waiting || show->ranked < 2) return;
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *table = rks_section_table(section, "By rank", columns, 4);
    RKS_EACH_RANKED (entry, show) {
        uint32_t main_thread = defs->ranks[entry->index].locations[0];
        rks_cell(table, entry->index);
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell(table, rks_in_seconds(show, show->ranks[entry->index].waiting));
        rks_cell(table, rks_in_seconds(show, (double)show->study->locations[main_thread].useful));
        rks_cell(table, rks_in_seconds(show, show->ranks[entry->index].critical));
    }
}

static void show_map(rks_show *show, rks_node *section)
{
    const rks_study *study = show->study;
    const rks_bins *times = &study->map_times;
    for (size_t cell = 0; cell < study->map_ranks.cells * times->cells; cell++)
        show->values[cell] = rks_in_seconds(show, (double)study->wait_map[cell]);
    double from = rks_study_moment(study, times->first);
    rks_heatmap_axis x = {{"Time", RKS_UNIT_SECONDS},
                          times->cells,
                          from,
                          from + rks_in_seconds(show, (double)times->step * (double)times->cells)};
    rks_section_heatmap(section, "Waiting over time", x, rks_rank_axis(&study->map_ranks, "Rank"),
                        (rks_column){"Waiting", RKS_UNIT_SECONDS}, show->values);
}

void rks_show_waits(rks_show *show)
{
    const rks_study *study = show->study;
    rks_node *section = NULL;
    if (study->waiting || study->totals.waits[RKS_WAIT_FINALIZE] || rks_waits_are_partial(study))
        section = rks_report_section(show->report, "waits", "Waiting");
    show_kinds(show, section);
    if (study->waiting) show_map(show, section);
    show_paths(show, section);
    show_ranks(show, section);
}

static void chart_ranks(rks_show *show, rks_node *section)
{
    const rks_study *study = show->study;
    const rks_bins *chosen = &study->map_ranks;
    rks_bins bins = rks_bins_over(chosen->first, chosen->cells * chosen->step, CHART_POINTS);
    double ranks[CHART_POINTS];
    double useful[CHART_POINTS] = {0};
    double in_mpi[CHART_POINTS] = {0};
    size_t points = 0;
    for (uint64_t first = bins.first; first < bins.first + bins.cells * bins.step;
         first += bins.step) {
        double count = 0;
        for (uint64_t rank = first; rank < RKS_MIN(first + bins.step, show->defs->rank_count);
             rank++) {
            const rks_location_sums *sums = &study->locations[show->defs->ranks[rank].locations[0]];
            if (!study->scope.ranks[rank] || !sums->has_events) continue;
            useful[points] += (double)sums->useful;
            in_mpi[points] += (double)sums->in_mpi;
            count++;
        }
        if (count == 0) continue;
        useful[points] = rks_in_seconds(show, useful[points] / count);
        in_mpi[points] = rks_in_seconds(show, in_mpi[points] / count);
        ranks[points++] = (double)first;
    }
    rks_node *chart = rks_section_chart(section, "Time per rank", RKS_CHART_LINES,
                                        (rks_column){"Rank", RKS_UNIT_ID},
                                        (rks_column){"Time", RKS_UNIT_SECONDS});
    rks_chart_series(chart, "Outside MPI", ranks, useful, points);
    rks_chart_series(chart, "In MPI", ranks, in_mpi, points);
}

void rks_show_efficiency(rks_show *show)
{
    const rks_efficiency *e = &show->study->efficiency;
    rks_node *data = rks_put_object(show->data, "efficiency");
    rks_node *section = NULL;
    if (e->ranks > 1) section = rks_report_section(show->report, "efficiency", "Efficiency");
    rks_section_note(
        section, "POP's factors for the main threads of %s ranks, from %s to %s%s.",
        rks_count(e->ranks).text, rks_moment_phrase(show, e->begin).text,
        rks_moment_phrase(show, e->end).text,
        show->startup + show->finalisation > 0 ? ": after MPI_Init, before MPI_Finalize" : "");
    rks_node *facts = rks_section_facts(section);
    for (int factor = 0; factor < RKS_FACTORS; factor++) {
        rks_put_number(data, rks_factors[factor].key, e->factors[factor]);
        rks_fact(facts, rks_factors[factor].name, RKS_UNIT_RATIO, e->factors[factor]);
    }
    rks_put_number(data, "begin_s", rks_study_moment(show->study, e->begin));
    rks_put_number(data, "end_s", rks_study_moment(show->study, e->end));
    if (section) chart_ranks(show, section);
}
