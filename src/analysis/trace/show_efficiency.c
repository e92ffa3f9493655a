/* The section on POP's efficiencies. */
#include "analysis/trace/show.h"

enum { CHART_POINTS = 512 };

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
            useful[points] += (double)sums->ledger[RKS_USEFUL];
            in_mpi[points] += (double)sums->in_mpi;
            count++;
        }
        if (count == 0) continue;
        useful[points] = rks_in_seconds(show, useful[points] / count);
        in_mpi[points] = rks_in_seconds(show, in_mpi[points] / count);
        ranks[points++] = (double)first;
    }
    rks_node *chart = rks_section_chart(section, "Time of each rank's main thread", RKS_CHART_LINES,
                                        (rks_column){"Rank", RKS_UNIT_ID},
                                        (rks_column){"Time", RKS_UNIT_SECONDS});
    rks_chart_series(chart, "Useful", ranks, useful, points);
    rks_chart_series(chart, "In MPI", ranks, in_mpi, points);
}

static void put_factors(rks_node *data, const double *factors)
{
    for (int factor = 0; factor < RKS_FACTORS; factor++)
        rks_put_number(data, rks_factors[factor].key, factors[factor]);
}

static void show_hybrid(const rks_efficiency *e, rks_node *data, rks_node *section)
{
    static const rks_column columns[] = {{"Factor", RKS_UNIT_TEXT},
                                         {"All threads", RKS_UNIT_RATIO},
                                         {"MPI", RKS_UNIT_RATIO},
                                         {"OpenMP", RKS_UNIT_RATIO},
                                         {0}};
    put_factors(rks_put_object(data, "mpi"), e->mpi);
    put_factors(rks_put_object(data, "openmp"), e->openmp);
    rks_node *table = rks_section_table(section, "MPI times OpenMP", columns, RKS_FACTORS);
    for (int factor = 0; factor < RKS_FACTORS; factor++) {
        rks_cell_text(table, rks_factors[factor].name);
        rks_cell(table, e->factors[factor]);
        rks_cell(table, e->mpi[factor]);
        rks_cell(table, e->openmp[factor]);
    }
}

void rks_show_efficiency(rks_show *show)
{
    const rks_efficiency *e = &show->study->efficiency;
    rks_node *data = rks_put_object(show->data, "efficiency");
    rks_node *section = NULL;
    if (rks_is_parallel(show->study))
        section = rks_report_section(show->report, "efficiency", "Efficiency");
    rks_section_note(
        section, "POP's factors for the useful time of %s, from %s to %s%s.",
        show->study->gpu.devices.count ? "the GPUs" : "all threads",
        rks_moment_phrase(show, e->begin).text, rks_moment_phrase(show, e->end).text,
        show->startup + show->finalisation > 0 ? ": after MPI_Init, before MPI_Finalize" : "");
    put_factors(data, e->factors);
    rks_put_number(data, "threads", e->threads);
    rks_put_number(data, "begin_s", rks_study_moment(show->study, e->begin));
    rks_put_number(data, "end_s", rks_study_moment(show->study, e->end));
    rks_node *facts = e->is_hybrid ? NULL : rks_section_facts(section);
    for (int factor = 0; factor < RKS_FACTORS; factor++)
        rks_fact(facts, rks_factors[factor].name, RKS_UNIT_RATIO, e->factors[factor]);
    if (e->is_hybrid) show_hybrid(e, data, section);
    if (section && e->ranks > 1) chart_ranks(show, section);
}
