/* POP's multiplicative efficiencies, over the main threads between MPI_Init and MPI_Finalize. */
#include "analysis/trace/steps.h"
#include <math.h>

const rks_term rks_factors[RKS_FACTORS] = {
    {"parallel", "Parallel"},
    {"load_balance", "Load balance"},
    {"communication", "Communication"},
    {"serialisation", "Serialisation (at most)"},
    {"transfer", "Transfer (at least)"},
};

void rks_rate_efficiency(rks_study *study)
{
    const rks_defs *defs = study->defs;
    rks_efficiency *e = &study->efficiency;
    *e = (rks_efficiency){.begin = UINT64_MAX, .factors = {NAN, NAN, NAN, NAN, NAN}};
    for (uint32_t rank = 0; rank < defs->rank_count; rank++) {
        const rks_location_sums *sums = &study->locations[defs->ranks[rank].locations[0]];
        if (!study->scope.ranks[rank] || !sums->has_events || sums->damaged ||
            (defs->mpi_rank_count && rank >= defs->mpi_rank_count))
            continue;
        e->ranks++;
        e->begin = RKS_MIN(e->begin, sums->work_begin);
        e->end = RKS_MAX(e->end, sums->work_end);
        e->useful_sum += (double)sums->useful;
        e->useful_most = fmax(e->useful_most, (double)sums->useful);
    }
    e->begin = RKS_MIN(RKS_MAX(e->begin, study->begin), study->end);
    e->end = RKS_MAX(RKS_MIN(e->end, study->end), e->begin);
    e->elapsed = fmax((double)(e->end - e->begin) - (double)study->critical_tracer, e->useful_most);
    if (!e->ranks || e->elapsed <= 0) return;

    double mean = e->useful_sum / e->ranks;
    e->factors[RKS_FACTOR_PARALLEL] = mean / e->elapsed;
    e->factors[RKS_FACTOR_COMMUNICATION] = e->useful_most / e->elapsed;
    if (e->useful_most <= 0) return;
    e->factors[RKS_FACTOR_LOAD_BALANCE] = mean / e->useful_most;
    if (study->unknown[RKS_WAIT_LATE_SENDER]) return;
    /* With instant transfers the run would take at least the computation on its critical path. */
    double ideal = fmin(fmax((double)study->critical_useful, e->useful_most), e->elapsed);
    e->factors[RKS_FACTOR_SERIALISATION] = e->useful_most / ideal;
    e->factors[RKS_FACTOR_TRANSFER] = ideal / e->elapsed;
}
