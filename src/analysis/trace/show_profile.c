/* The sections on where the time went: regions, counters, the call tree and the flame graph. */
#include "analysis/trace/show.h"
#include <math.h>
#include <stdlib.h>

enum { CHART_BARS = 12, TREE_ROWS = 1000, FLAME_FRAMES = 4000, DEEPEST_INDENT = 40 };
enum { REGION_BYTES = 160, REGION_LIST_BYTES = 1600 << 10 };

/* A ratio of two counters that has a name of its own. */
static const struct {
    const char *title;
    const char *key;
    const char *part;
    const char *whole;
    double factor;
} derived[] = {
    {"Instructions/cycle", "ipc", "PAPI_TOT_INS", "PAPI_TOT_CYC", 1},
    {"Instructions/cycle", "ipc", "instructions", "cycles", 1},
    {"Instructions/cycle", "ipc", "instructions", "cpu-cycles", 1},
    {"L2 misses/1000 cycles", "l2_misses_per_kcycle", "PAPI_L2_TCM", "PAPI_TOT_CYC", 1000},
    {"L3 misses/1000 cycles", "l3_misses_per_kcycle", "PAPI_L3_TCM", "PAPI_TOT_CYC", 1000},
    {"Operations/cycle", "flops_per_cycle", "PAPI_DP_OPS", "PAPI_TOT_CYC", 1},
};

static const char *counter_name(const rks_show *show, uint32_t counter)
{
    return show->defs->metric_members[show->study->profile.counters.members[counter]].name;
}

static uint32_t find_counter(const rks_show *show, const char *name)
{
    for (uint32_t counter = 0; counter < show->study->profile.counters.count; counter++)
        if (strcmp(counter_name(show, counter), name) == 0) return counter;
    return RKS_NONE;
}

static bool has_derived(const rks_show *show, size_t index)
{
    return find_counter(show, derived[index].part) != RKS_NONE &&
           find_counter(show, derived[index].whole) != RKS_NONE;
}

static double derive(const rks_show *show, size_t index, const double *counts)
{
    double whole = counts[find_counter(show, derived[index].whole)];
    double part = counts[find_counter(show, derived[index].part)];
    return whole > 0 ? derived[index].factor * part / whole : NAN;
}

/* Fills `values` with each region's counters, and ranks the regions by exclusive time. */
static void rank_regions(rks_show *show)
{
    const rks_profile *profile = &show->study->profile;
    size_t width = profile->counters.count;
    memset(show->values, 0, profile->region_count * width * sizeof *show->values);
    for (size_t path = 0; path < show->path_count; path++)
        for (size_t counter = 0; counter < width; counter++)
            show->values[show->paths[path].region * width + counter] +=
                (double)(int64_t)profile->counts[path * width + counter] *
                profile->counters.scales[counter];
    show->ranked = 0;
    for (uint32_t region = 0; region < profile->region_count; region++)
        if (profile->regions[region].calls || profile->regions[region].inclusive)
            rks_ranking_add(show, region, (double)profile->exclusive[region].total);
    rks_ranking_sort(show, SIZE_MAX);
}

static const double *counts_of(const rks_show *show, uint32_t region)
{
    return show->values + (size_t)region * show->study->profile.counters.count;
}

static void put_counters(const rks_show *show, rks_node *node, const rks_ranked *entry)
{
    const double *counts = counts_of(show, entry->index);
    rks_node *totals = rks_put_object(node, "counters");
    rks_node *rates = rks_put_object(node, "counters_per_s");
    for (uint32_t counter = 0; counter < show->study->profile.counters.count; counter++) {
        rks_put_number(totals, counter_name(show, counter), counts[counter]);
        rks_put_number(rates, counter_name(show, counter),
                       entry->value > 0 ? counts[counter] / rks_in_seconds(show, entry->value)
                                        : NAN);
    }
    for (size_t i = 0; i < RKS_COUNT(derived); i++)
        if (has_derived(show, i)) rks_put_number(node, derived[i].key, derive(show, i, counts));
}

/* The list ends where it would make the page too large. */
static void put_regions(rks_show *show)
{
    size_t bytes = 0;
    size_t listed = 0;
    const rks_profile *profile = &show->study->profile;
    rks_node *list = rks_put_list(show->data, "regions");
    RKS_EACH_RANKED (entry, show) {
        const rks_region *region = rks_region_at(show->defs, entry->index);
        const rks_region_sums *sums = &profile->regions[entry->index];
        const rks_spread *spread = &profile->exclusive[entry->index];
        bytes += strlen(region->name) + strlen(region->file) +
                 REGION_BYTES * (1 + profile->counters.count / 2);
        if (bytes > REGION_LIST_BYTES) break;
        listed++;
        rks_node *node = rks_put_object(list, NULL);
        rks_put_text(node, "name", region->name);
        rks_put_integer(node, "calls", (int64_t)sums->calls);
        rks_put_number(node, "inclusive_s", rks_in_seconds(show, (double)sums->inclusive));
        rks_put_number(node, "exclusive_s", rks_in_seconds(show, entry->value));
        rks_put_integer(node, "locations", (int64_t)spread->locations);
        rks_put_number(node, "least_s", rks_in_seconds(show, (double)spread->least));
        rks_put_number(node, "most_s", rks_in_seconds(show, (double)spread->most));
        rks_put_source(node, region);
        if (profile->counters.count) put_counters(show, node, entry);
    }
    rks_put_integer(show->data, "regions_omitted", (int64_t)(show->ranked - listed));
}

static void drop_apart_regions(rks_show *show)
{
    size_t kept = 0;
    RKS_EACH_RANKED (entry, show)
        if (!(rks_region_traits(show->defs, entry->index) &
              (RKS_TRAIT_INIT | RKS_TRAIT_FINALIZE | RKS_TRAIT_OFF)))
            show->ranking[kept++] = *entry;
    show->ranked_before_cut = kept;
    show->ranked = RKS_MIN(kept, RKS_TABLE_ROWS);
}

/* Samples do not tell how often a function was called. */
static double shown_calls(const rks_show *show, uint64_t calls)
{
    return calls == 0 && show->defs->context_count > 0 ? NAN : (double)calls;
}

static void show_regions(rks_show *show, rks_node *section)
{
    rks_column columns[] = {{"Region", RKS_UNIT_TEXT},
                            {"Calls", RKS_UNIT_COUNT},
                            {"Inclusive", RKS_UNIT_SECONDS},
                            {"Exclusive", RKS_UNIT_SECONDS},
                            {"Share", RKS_UNIT_RATIO},
                            {"Least", RKS_UNIT_SECONDS},
                            {"Most", RKS_UNIT_SECONDS},
                            {"Most on", RKS_UNIT_TEXT},
                            {0}};
    const size_t first_spread_column = 5;
    bool several = show->study->scope.location_count > 1;
    if (!several) columns[first_spread_column] = (rks_column){0};
    const rks_profile *profile = &show->study->profile;
    rks_node *chart = rks_section_chart(section, "Exclusive time", RKS_CHART_BARS,
                                        (rks_column){"Region", RKS_UNIT_TEXT},
                                        (rks_column){"Exclusive", RKS_UNIT_SECONDS});
    rks_node *table = rks_section_table(section, "Regions", columns, 8);
    double bars[CHART_BARS];
    size_t bar_count = 0;
    RKS_EACH_RANKED (entry, show) {
        rks_phrase name = rks_name_phrase(rks_region_at(show->defs, entry->index)->name);
        const rks_spread *spread = &profile->exclusive[entry->index];
        if (bar_count < CHART_BARS) {
            rks_chart_label(chart, name.text);
            bars[bar_count++] = rks_in_seconds(show, entry->value);
        }
        rks_cell_text(table, name.text);
        rks_cell(table, shown_calls(show, profile->regions[entry->index].calls));
        rks_cell(table, rks_in_seconds(show, (double)profile->regions[entry->index].inclusive));
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell(table, rks_share(entry->value, show->worked));
        if (!several) continue;
        rks_cell(table, rks_in_seconds(show, (double)spread->least));
        rks_cell(table, rks_in_seconds(show, (double)spread->most));
        rks_cell_text(table,
                      spread->total ? rks_location_phrase(show, spread->most_location).text : "");
    }
    rks_chart_series(chart, "Exclusive", NULL, bars, bar_count);
    rks_note_ranking_cut(show, section, "regions");
}

static void show_counters(rks_show *show, rks_node *section, bool rates)
{
    rks_column columns[2 + RKS_MOST_COUNTERS + RKS_COUNT(derived)] = {{"Region", RKS_UNIT_TEXT}};
    uint32_t width = show->study->profile.counters.count;
    size_t count = 1;
    for (uint32_t counter = 0; counter < width; counter++)
        columns[count++] = (rks_column){counter_name(show, counter), RKS_UNIT_NUMBER};
    for (size_t i = 0; rates && i < RKS_COUNT(derived); i++)
        if (has_derived(show, i))
            columns[count++] = (rks_column){derived[i].title, RKS_UNIT_NUMBER};
    rks_node *table = rks_section_table(
        section, rates ? "Counters per second" : "Counters, exclusive", columns, rates ? 5 : 0);
    RKS_EACH_RANKED (entry, show) {
        const double *counts = counts_of(show, entry->index);
        double seconds = entry->value > 0 ? rks_in_seconds(show, entry->value) : NAN;
        rks_cell_text(table, rks_name_phrase(rks_region_at(show->defs, entry->index)->name).text);
        for (uint32_t counter = 0; counter < width; counter++)
            rks_cell(table, rates ? counts[counter] / seconds : counts[counter]);
        for (size_t i = 0; rates && i < RKS_COUNT(derived); i++)
            if (has_derived(show, i)) rks_cell(table, derive(show, i, counts));
    }
    rks_note_ranking_cut(show, section, "regions");
}

/* Depth first, with the larger of two siblings first. */
static int in_tree_order(const void *a, const void *b, void *user)
{
    const rks_show *show = user;
    const rks_call_path *paths = show->paths;
    uint32_t x = ((const rks_ranked *)a)->index;
    uint32_t y = ((const rks_ranked *)b)->index;
    int deeper = (paths[x].depth > paths[y].depth) - (paths[x].depth < paths[y].depth);
    while (paths[x].depth > paths[y].depth)
        x = paths[x].parent;
    while (paths[y].depth > paths[x].depth)
        y = paths[y].parent;
    if (x == y) return deeper;
    while (paths[x].parent != paths[y].parent) {
        x = paths[x].parent;
        y = paths[y].parent;
    }
    if (show->values[x] != show->values[y]) return show->values[x] > show->values[y] ? -1 : 1;
    return x < y ? -1 : 1;
}

/* The largest paths, depth first. No child is larger than its parent, so they form a tree. */
static void choose_paths(rks_show *show, bool with_apart, size_t most)
{
    double *inclusive = memset(show->values, 0, show->path_count * sizeof *inclusive);
    show->ranked = 0;
    for (uint32_t path = show->path_count; path-- > 1;) {
        if (!with_apart && rks_path_is_apart(show, path)) continue;
        inclusive[path] += (double)show->paths[path].exclusive;
        inclusive[show->paths[path].parent] += inclusive[path];
        if (inclusive[path] > 0) rks_ranking_add(show, path, inclusive[path]);
    }
    rks_ranking_sort(show, most);
    qsort_r(show->ranking, show->ranked, sizeof *show->ranking, in_tree_order, show);
}

static void show_tree(rks_show *show)
{
    static const rks_column columns[] = {
        {"Call path", RKS_UNIT_TEXT},    {"Calls", RKS_UNIT_COUNT}, {"Inclusive", RKS_UNIT_SECONDS},
        {"Exclusive", RKS_UNIT_SECONDS}, {"Source", RKS_UNIT_TEXT}, {0}};
    rks_node *list = rks_put_list(show->data, "call_tree");
    rks_node *section = rks_report_section(show->report, "flame", "Call tree");
    bool only_apart = show->worked <= 0;
    rks_node *flame = rks_section_flame(section,
                                        only_apart || show->startup + show->finalisation <= 0
                                            ? "Inclusive time"
                                            : "Inclusive time, without MPI_Init and MPI_Finalize",
                                        RKS_UNIT_SECONDS);
    choose_paths(show, only_apart, FLAME_FRAMES);
    RKS_EACH_RANKED (entry, show) {
        const rks_region *region = rks_path_region(show, entry->index);
        rks_flame_frame(flame, show->paths[entry->index].depth - 1,
                        rks_name_phrase(region->name).text, rks_in_seconds(show, entry->value));
        rks_flame_group(flame, region->group);
    }
    rks_note_ranking_cut(show, section, "call paths");

    choose_paths(show, true, TREE_ROWS);
    rks_node *table =
        rks_section_table(section, "Call paths", columns, RKS_MIN(show->ranked, (size_t)12));
    RKS_EACH_RANKED (entry, show) {
        const rks_call_path *path = &show->paths[entry->index];
        const rks_region *region = rks_path_region(show, entry->index);
        rks_node *node = rks_put_object(list, NULL);
        rks_phrase name = rks_name_phrase(region->name);
        rks_put_text(node, "name", name.text);
        rks_put_integer(node, "depth", path->depth - 1);
        rks_put_integer(node, "calls", (int64_t)path->calls);
        rks_put_number(node, "inclusive_s", rks_in_seconds(show, entry->value));
        rks_put_number(node, "exclusive_s", rks_in_seconds(show, (double)path->exclusive));

        rks_phrase indented;
        char *at = indented.text;
        for (uint32_t level = 1; level < RKS_MIN(path->depth, DEEPEST_INDENT); level++)
            at = stpcpy(at, ". ");
        stpcpy(at, name.text);
        rks_cell_text(table, indented.text);
        rks_cell(table, shown_calls(show, path->calls));
        rks_cell(table, rks_in_seconds(show, entry->value));
        rks_cell(table, rks_in_seconds(show, (double)path->exclusive));
        rks_cell_text(table, rks_source_phrase(region).text);
    }
    rks_note_ranking_cut(show, section, "call paths");
}

void rks_show_profile(rks_show *show)
{
    const rks_study *study = show->study;
    rks_node *phases = rks_put_object(show->data, "phases_s");
    rks_put_number(phases, "startup", rks_in_seconds(show, show->startup));
    rks_put_number(phases, "work", rks_in_seconds(show, show->worked));
    rks_put_number(phases, "finalisation", rks_in_seconds(show, show->finalisation));
    rank_regions(show);
    put_regions(show);

    rks_node *section = rks_report_section(show->report, "profile", "Profile");
    if (show->startup + show->finalisation > 0) {
        rks_node *facts = rks_section_facts(section);
        rks_fact(facts, "Start-up (MPI_Init)", RKS_UNIT_SECONDS,
                 rks_in_seconds(show, show->startup));
        rks_fact(facts, "Work (all below)", RKS_UNIT_SECONDS, rks_in_seconds(show, show->worked));
        rks_fact(facts, "Finalisation (MPI_Finalize)", RKS_UNIT_SECONDS,
                 rks_in_seconds(show, show->finalisation));
    }
    if (study->scope.location_count > 1)
        rks_section_note(section, "Times are summed over all locations. Least and most are the "
                                  "exclusive time on one location that ran the region.");
    if (study->totals.samples)
        rks_section_note(section, "The times of sampled functions are estimates. Samples: %s.",
                         rks_count((double)study->totals.samples).text);
    drop_apart_regions(show);
    show_regions(show, section);
    if (study->profile.counters.count) {
        show_counters(show, section, false);
        show_counters(show, section, true);
    }
    show_tree(show);
}
