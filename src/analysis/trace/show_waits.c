/* The sections on where the waiting shows, and on what each rank and node did. */
#include "analysis/trace/show.h"
#include <math.h>
#include <stdlib.h>

enum { MOST_EXACT_RANKS = 10000 };

static void show_kinds(rks_show *show, rks_node *section)
{
    enum { UNKNOWN_COLUMN = 4 };
    rks_column columns[] = {{"Wait state", RKS_UNIT_TEXT},
                            {"Time", RKS_UNIT_SECONDS},
                            {"Waits", RKS_UNIT_COUNT},
                            {"Inferred", RKS_UNIT_RATIO},
                            {"Unknown", RKS_UNIT_SECONDS},
                            {"Because", RKS_UNIT_TEXT},
                            {0}};
    const rks_study *study = show->study;
    bool has_unknown = rks_untold(study) >= RKS_INFO_SHARE * rks_worked(study);
    if (!has_unknown)
        memmove(columns + UNKNOWN_COLUMN, columns + UNKNOWN_COLUMN + 1, 2 * sizeof *columns);
    rks_node *waits = rks_put_object(show->data, "waits_s");
    rks_node *inferred = rks_put_object(show->data, "inferred_waits_s");
    rks_node *unknown = rks_put_object(show->data, "unknown_waits_s");
    rks_node *table = rks_section_table(section, "By kind", columns, RKS_WAIT_KINDS);
    for (rks_wait_kind kind = 0; kind < RKS_WAIT_KINDS; kind++) {
        const rks_wait_state *state = &rks_wait_states[kind];
        const struct rks_wait_sums *sums = &study->totals.waits[kind];
        double seconds = rks_wait_seconds(study, kind);
        if (state->account != RKS_WAITING) continue;
        rks_put_number(waits, state->key, seconds);
        if (sums->inferred)
            rks_put_number(inferred, state->key, rks_in_seconds(show, (double)sums->inferred));
        if (sums->unknown)
            rks_put_number(unknown, state->key, rks_in_seconds(show, (double)sums->unknown));
        if (seconds == 0) continue;
        rks_cell_text(table, state->name);
        rks_cell(table, seconds);
        rks_cell(table, isnan(seconds) ? NAN : (double)sums->count);
        rks_cell(table, isnan(seconds) ? NAN : (double)sums->inferred / (double)sums->ticks);
        if (has_unknown) rks_cell(table, rks_in_seconds(show, (double)sums->unknown));
        rks_cell_text(table, state->meaning);
    }
    double wrong_order = rks_in_seconds(show, (double)study->totals.wrong_order);
    rks_put_number(show->data, "wrong_order_s",
                   isnan(rks_wait_seconds(study, RKS_WAIT_LATE_SENDER)) ? NAN : wrong_order);
    rks_put_number(show->data, "waiting_s",
                   rks_waits_are_hidden(study) ? NAN
                                               : rks_in_seconds(show, (double)study->waiting));
}

static void show_paths(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {
        {"Call path", RKS_UNIT_TEXT}, {"Wait state", RKS_UNIT_TEXT},  {"Time", RKS_UNIT_SECONDS},
        {"Most on", RKS_UNIT_TEXT},   {"Its time", RKS_UNIT_SECONDS}, {0}};
    const rks_study *study = show->study;
    rks_rank_waits(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "waits_by_path");
    if (!show->ranked) return;
    rks_node *table = rks_section_table(section, "By call path", columns, 5);
    RKS_EACH_RANKED (entry, show) {
        const rks_path_wait *wait = &study->path_waits.items[entry->index];
        const rks_wait_state *state = &rks_wait_states[wait->kind];
        rks_phrase path = rks_path_phrase(show, wait->path);
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "path", path.text);
        rks_put_text(node, "kind", state->key);
        rks_put_number(node, "time_s", rks_in_seconds(show, entry->value));
        rks_cell_text(table, path.text);
        rks_cell_text(table, state->name);
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell_text(table, rks_location_phrase(show, wait->spread.most_location).text);
        rks_cell(table, rks_in_seconds(show, (double)wait->spread.most));
    }
    rks_note_ranking_cut(show, section, "call paths");
}

/* Four digits keep the page of a large job small. */
static double rounded_seconds(const rks_show *show, double ticks)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.4g", rks_in_seconds(show, ticks));
    return strtod(text, NULL);
}

static void show_ranks(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Rank", RKS_UNIT_ID},
                                         {"Made others wait", RKS_UNIT_SECONDS},
                                         {"Waited", RKS_UNIT_SECONDS},
                                         {"Useful", RKS_UNIT_SECONDS},
                                         {"On critical path", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_defs *defs = show->defs;
    double (*seconds)(const rks_show *, double) =
        defs->rank_count > MOST_EXACT_RANKS ? rounded_seconds : rks_in_seconds;
    rks_node *by_rank = rks_put_object(show->data, "by_rank");
    rks_node *waited = rks_put_list(by_rank, "waiting_s");
    rks_node *cost = rks_put_list(by_rank, "cost_s");
    show->ranked = 0;
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        const rks_rank_sums *sums = &show->ranks[rank];
        bool chosen = show->study->scope.ranks[rank] && !defs->ranks[rank].is_absent;
        rks_put_number(waited, NULL,
                       chosen && !rks_waits_are_hidden(show->study) ? seconds(show, sums->waiting)
                                                                    : NAN);
        rks_put_number(cost, NULL, seconds(show, sums->cost));
        if (chosen) rks_ranking_add(show, rank, sums->cost);
    }
    if (!section || show->ranked < 2) return;
    rks_ranking_sort(show, SIZE_MAX);
    rks_node *table = rks_section_table(section, "By rank", columns, 4);
    RKS_EACH_RANKED (entry, show) {
        const rks_rank_sums *sums = &show->ranks[entry->index];
        rks_cell(table, entry->index);
        rks_cell(table, rounded_seconds(show, sums->cost));
        rks_cell(table, rounded_seconds(show, sums->waiting));
        rks_cell(table, rounded_seconds(show, sums->useful));
        rks_cell(table, rounded_seconds(show, sums->critical));
    }
}

struct node_sums {
    double ranks;
    double useful;
    double waiting;
    double cost;
};

static void show_nodes(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Node", RKS_UNIT_TEXT},
                                         {"Ranks", RKS_UNIT_COUNT},
                                         {"Made others wait", RKS_UNIT_SECONDS},
                                         {"Useful, per rank", RKS_UNIT_SECONDS},
                                         {"Waited, per rank", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_defs *defs = show->defs;
    struct node_sums *nodes = memset(show->values, 0, defs->node_count * sizeof *nodes);
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        uint32_t node = rks_node_of(defs, rank);
        if (node == RKS_NONE || !show->study->scope.ranks[rank]) continue;
        nodes[node].ranks++;
        nodes[node].useful += show->ranks[rank].useful;
        nodes[node].waiting += show->ranks[rank].waiting;
        nodes[node].cost += show->ranks[rank].cost;
    }
    show->ranked = 0;
    for (uint32_t node = 0; node < defs->node_count; node++)
        if (nodes[node].ranks > 0) rks_ranking_add(show, node, nodes[node].cost);
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "by_node");
    rks_node *table = show->ranked > 1 ? rks_section_table(section, "By node", columns, 4) : NULL;
    RKS_EACH_RANKED (entry, show) {
        const struct node_sums *sums = &nodes[entry->index];
        rks_phrase name = rks_name_phrase(defs->nodes[entry->index].name);
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "node", name.text);
        rks_put_integer(node, "ranks", (int64_t)sums->ranks);
        rks_put_number(node, "useful_s", rks_in_seconds(show, sums->useful));
        rks_put_number(node, "waiting_s", rks_in_seconds(show, sums->waiting));
        rks_put_number(node, "cost_s", rks_in_seconds(show, sums->cost));
        rks_cell_text(table, name.text);
        rks_cell(table, sums->ranks);
        rks_cell(table, rks_in_seconds(show, sums->cost));
        rks_cell(table, rks_in_seconds(show, sums->useful / sums->ranks));
        rks_cell(table, rks_in_seconds(show, sums->waiting / sums->ranks));
    }
    if (table) rks_note_ranking_cut(show, section, "nodes");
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
    if (study->waiting || rks_much_is_unknown(study))
        section = rks_report_section(show->report, "waits", "Waiting");
    rks_section_note(
        section,
        "Times are %s-seconds. An inferred wait rests on the order and times of calls, "
        "where the trace has no record of whom it waited for.",
        rks_summed_unit(show));
    show_kinds(show, section);
    if (study->waiting) show_map(show, section);
    show_paths(show, section);
    show_ranks(show, section);
    show_nodes(show, section);
}
