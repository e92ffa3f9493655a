/* The sections on who made others wait, and on the critical path. */
#include "analysis/trace/show.h"
#include <math.h>

static double per_second(const rks_show *show, double per_tick)
{
    return per_tick * (double)show->defs->ticks_per_second;
}

static rks_phrase function_of(const rks_show *show, const rks_delay *delay)
{
    return rks_name_phrase(rks_path_region(show, rks_culprit_path(show->study, delay->path))->name);
}

static void put_delay(const rks_show *show, rks_node *node, const rks_delay *delay)
{
    const rks_location *location = &show->defs->locations[delay->location];
    rks_put_integer(node, "rank", location->rank);
    rks_put_integer(node, "thread", location->thread);
    rks_put_text(node, "region", function_of(show, delay).text);
    rks_put_text(node, "path", rks_path_phrase(show, delay->path).text);
    rks_put_source(node, rks_path_source(show, delay->path));
    rks_put_number(node, "began_s", rks_study_moment(show->study, delay->begin));
    rks_put_number(node, "late_s", rks_in_seconds(show, delay->lateness));
    rks_put_number(node, "cost_s", rks_in_seconds(show, delay->cost));
    rks_put_number(node, "short_term_s", rks_in_seconds(show, delay->direct_cost));
    rks_put_number(node, "long_term_s", rks_in_seconds(show, delay->cost - delay->direct_cost));
    rks_put_bool(node, "tracer", show->study->profile.path_traits[delay->path] & RKS_TRAIT_TRACER);
    if (delay->wave.ranks) rks_put_integer(node, "ranks_reached", (int64_t)delay->wave.ranks);
}

static void show_delays(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Who", RKS_UNIT_TEXT},
                                         {"Region", RKS_UNIT_TEXT},
                                         {"At", RKS_UNIT_TEXT},
                                         {"Late by", RKS_UNIT_SECONDS},
                                         {"Cost", RKS_UNIT_SECONDS},
                                         {"Passed on", RKS_UNIT_RATIO},
                                         {0}};
    const rks_study *study = show->study;
    rks_node *list = rks_put_list(show->data, "delays");
    rks_node *table = study->delay_count ? rks_section_table(section,
                                                             study->delay_count == RKS_MOST_DELAYS
                                                                 ? "The costliest single late calls"
                                                                 : "Single late calls",
                                                             columns, 5)
                                         : NULL;
    for (const rks_delay *delay = study->delays; delay < study->delays + study->delay_count;
         delay++) {
        put_delay(show, rks_put_object(list, NULL), delay);
        rks_cell_text(table, rks_location_phrase(show, delay->location).text);
        rks_cell_text(table, function_of(show, delay).text);
        rks_cell_text(table, rks_moment_phrase(show, delay->begin).text);
        rks_cell(table, rks_in_seconds(show, delay->lateness));
        rks_cell(table, rks_in_seconds(show, delay->cost));
        rks_cell(table, 1 - rks_share(delay->direct_cost, delay->cost));
    }
}

static void show_waves(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {
        {"Origin", RKS_UNIT_TEXT},    {"At", RKS_UNIT_TEXT},
        {"Ranks/s", RKS_UNIT_NUMBER}, {"Per hop", RKS_UNIT_SECONDS},
        {"Hops", RKS_UNIT_COUNT},     {"Ranks reached", RKS_UNIT_COUNT},
        {"Until", RKS_UNIT_TEXT},     {0}};
    const rks_study *study = show->study;
    rks_node *list = rks_put_list(show->data, "idle_waves");
    rks_node *table = NULL;
    for (const rks_delay *delay = study->delays; delay < study->delays + study->delay_count;
         delay++) {
        const rks_wave *wave = &delay->wave;
        if (wave->hops_per_tick <= 0) continue;
        rks_node *node = rks_put_object(list, NULL);
        put_delay(show, node, delay);
        rks_put_number(node, "ranks_per_s", per_second(show, wave->ranks_per_tick));
        rks_put_number(node, "hops_per_s", per_second(show, wave->hops_per_tick));
        rks_put_integer(node, "hops", (int64_t)wave->hops);
        rks_put_number(node, "ended_s", rks_study_moment(study, wave->end));
        rks_put_bool(node, "through_collective", wave->collective);

        if (!table) table = rks_section_table(section, "Idle waves", columns, 5);
        rks_cell_text(table, rks_location_phrase(show, delay->location).text);
        rks_cell_text(table, rks_moment_phrase(show, delay->begin).text);
        rks_cell(table, per_second(show, wave->ranks_per_tick));
        rks_cell(table, 1 / per_second(show, wave->hops_per_tick));
        rks_cell(table, (double)wave->hops);
        rks_cell(table, (double)wave->ranks);
        rks_cell_text(table, rks_moment_phrase(show, wave->end).text);
    }
}

/* Returns the cost of all paths. */
static double show_path_costs(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Call path", RKS_UNIT_TEXT},
                                         {"Cost", RKS_UNIT_SECONDS},
                                         {"Of waiting", RKS_UNIT_RATIO},
                                         {"Passed on", RKS_UNIT_RATIO},
                                         {"Most by", RKS_UNIT_TEXT},
                                         {"Its part", RKS_UNIT_RATIO},
                                         {0}};
    const rks_study *study = show->study;
    double explained = 0;
    show->ranked = 0;
    for (size_t index = 0; index < study->path_costs.count; index++) {
        double cost = (double)study->path_costs.items[index].spread.total / study->cost_scale;
        explained += cost;
        if (cost > 0) rks_ranking_add(show, index, cost);
    }
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "delay_costs");
    rks_node *table = show->ranked ? rks_section_table(section, "By call path", columns, 5) : NULL;
    RKS_EACH_RANKED (entry, show) {
        const rks_path_cost *cost = &study->path_costs.items[entry->index];
        const rks_spread *all = &cost->spread;
        double direct = fmin((double)cost->direct / study->cost_scale, entry->value);
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "region", rks_name_phrase(rks_path_region(show, cost->path)->name).text);
        rks_put_text(node, "path", rks_path_phrase(show, cost->path).text);
        rks_put_number(node, "cost_s", rks_in_seconds(show, entry->value));
        rks_put_number(node, "short_term_s", rks_in_seconds(show, direct));
        rks_put_number(node, "long_term_s", rks_in_seconds(show, entry->value - direct));
        rks_cell_text(table, rks_path_phrase(show, cost->path).text);
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell(table, rks_share(entry->value, (double)study->waiting));
        rks_cell(table, 1 - direct / entry->value);
        rks_cell_text(table, rks_location_phrase(show, all->most_location).text);
        rks_cell(table, (double)all->most / (double)all->total);
    }
    if (table) rks_note_ranking_cut(show, section, "call paths");
    return explained;
}

void rks_show_causes(rks_show *show)
{
    const rks_study *study = show->study;
    rks_node *section = NULL;
    if (study->waiting) {
        section = rks_report_section(show->report, "causes", "Root causes");
        rks_section_note(section,
                         "Each wait is traced back, through the ranks that passed it on, to the "
                         "delay that began it. Of %s of waiting, %s is unexplained.%s",
                         rks_summed(show, (double)study->waiting).text,
                         rks_percent(study->unexplained / (double)study->waiting).text,
                         rks_much_is_unknown(study) ? " Unknown waits are not traced, and their "
                                                      "time may show up here as a cause."
                                                    : "");
    }
    double explained = show_path_costs(show, section);
    show_delays(show, section);
    show_waves(show, section);
    rks_put_number(show->data, "explained_s", rks_in_seconds(show, explained));
    rks_put_number(show->data, "unexplained_s", rks_in_seconds(show, study->unexplained));
}

static void put_critical_rest(const rks_show *show, rks_node *list, const char *name, double ticks)
{
    if (ticks <= 0) return;
    rks_node *node = rks_put_object(list, NULL);
    rks_put_text(node, "region", name);
    rks_put_number(node, "time_s", rks_in_seconds(show, ticks));
}

/* Among how many a call path's time is shared. A rank's streams and threads do different work. */
static double runners(const rks_show *show)
{
    return show->study->gpu.devices.count ? show->study->scope.rank_count : show->calling_locations;
}

static void put_critical_regions(rks_show *show)
{
    const rks_study *study = show->study;
    uint32_t regions = study->profile.region_count;
    double *on_path = memset(show->values, 0, 2 * (size_t)regions * sizeof *on_path);
    double *busy = on_path + regions;
    for (uint32_t path = 0; path < show->path_count; path++) {
        on_path[show->paths[path].region] += (double)study->critical[path];
        busy[show->paths[path].region] += (double)study->busy[path];
    }
    show->ranked = 0;
    for (uint32_t region = 0; region < regions; region++)
        if (on_path[region] > 0) rks_ranking_add(show, region, on_path[region]);
    rks_ranking_sort(show, RKS_LIST_ITEMS);
    double cut = 0;
    for (size_t i = show->ranked; i < show->ranked_before_cut; i++)
        cut += show->ranking[i].value;

    rks_node *list = rks_put_list(show->data, "critical_path");
    RKS_EACH_RANKED (entry, show) {
        double mean = rks_share(busy[entry->index], runners(show));
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "region",
                     rks_name_phrase(rks_region_at(show->defs, entry->index)->name).text);
        rks_put_number(node, "time_s", rks_in_seconds(show, entry->value));
        rks_put_number(node, "imbalance_s", rks_in_seconds(show, fmax(entry->value - mean, 0)));
    }
    put_critical_rest(show, list, "(other regions)", cut);
    put_critical_rest(show, list, "(start-up)", (double)study->critical_startup);
    put_critical_rest(show, list, "(other ranks)", (double)study->critical_elsewhere);
}

void rks_show_critical_path(rks_show *show)
{
    static const rks_column columns[] = {{"Call path", RKS_UNIT_TEXT},
                                         {"On the path", RKS_UNIT_SECONDS},
                                         {"Share", RKS_UNIT_RATIO},
                                         {"Imbalance", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_study *study = show->study;
    put_critical_regions(show);
    if (!rks_has_waiting_to_show(study) && !study->gpu.devices.count) return;

    double apart = (double)study->critical_startup;
    show->ranked = 0;
    for (uint32_t path = 0; path < show->path_count; path++) {
        double ticks = (double)study->critical[path];
        if (rks_path_is_apart(show, path))
            apart += ticks;
        else if (ticks > 0)
            rks_ranking_add(show, path, ticks);
    }
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *section = rks_report_section(show->report, "critical_path", "Critical path");
    rks_section_note(section,
                     "The chain of work without waiting that sets the length of the run. Imbalance "
                     "is its time in a call path beyond the mean of all locations.");
    if (apart > 0)
        rks_section_note(section,
                         "Left out: %s of start-up, finalisation and time that was not recorded.",
                         rks_duration(show, apart).text);
    if (study->critical_elsewhere)
        rks_section_note(section, "Another %s of it lies on ranks that were not chosen.",
                         rks_duration(show, (double)study->critical_elsewhere).text);
    if (rks_much_is_unknown(study))
        rks_section_note(section, "It follows only the waits that the trace can tell.");
    rks_node *table = rks_section_table(section, "By call path", columns, 5);
    RKS_EACH_RANKED (entry, show) {
        double mean = rks_share((double)study->busy[entry->index], runners(show));
        rks_cell_text(table, rks_path_phrase(show, entry->index).text);
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell(table, rks_share(entry->value, (double)(study->end - study->begin) - apart));
        rks_cell(table, rks_in_seconds(show, fmax(entry->value - mean, 0)));
    }
    rks_note_ranking_cut(show, section, "call paths");
}
